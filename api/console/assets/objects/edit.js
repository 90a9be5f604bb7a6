// Editing an object directly. Only the fields that the user changed are sent, and within those a
// value that was not touched goes back exactly as it came.
import { h } from '../lib/dom.js';
import { exactNumber, listOf, shortID, valueText } from '../lib/format.js';
import { refresh } from '../lib/route.js';
import { form, openDialog, submitButton } from '../ui/form.js';
import { button, iconButton, select, toast } from '../ui/widgets.js';

export function openEditor(dataset, type, object) {
  const editors = (group) => {
    const held = new Map(Object.entries(object[group]));
    const undeclared = [...held.keys()].filter((name) => !type[group].some((f) => f.name === name)).map((name) => ({ name, type: 'any', many: true }));
    const fields = [...type[group], ...undeclared].filter((f) => !f.inverse_of && !object.truncated?.includes(f.name));
    return fields.map((f) => fieldEditor(f, listOf(held.get(f.name)), group === 'links'));
  };
  const [properties, links] = [editors('properties'), editors('links')];
  const changes = (group) => Object.fromEntries(group.filter((editor) => editor.changed()).map((editor) => [editor.name, editor.values()]));
  openDialog(`Edit ${shortID(object.id)}`, (close) => form({
    dataset,
    async submit() {
      const headers = { 'If-Match': object.version ? `"${object.version}"` : '*' };
      const { write } = await dataset.send('PATCH', ['objects', object.type, object.id], { json: { properties: changes(properties), links: changes(links) }, headers });
      toast(write.changed ? 'Saved' : 'Nothing changed');
      refresh();
    },
  }, h('div.field-grid', [...properties, ...links].sort((a, b) => b.prominent - a.prominent).map((editor) => editor.element)), [button('Cancel', close), submitButton('Save')]));
}

function fieldEditor(field, held, isLink) {
  const rows = [];
  const list = h('div.stack.tight');
  const add = (value) => {
    const row = valueEditor(field, value, isLink);
    rows.push(row);
    list.append(row.control);
    return row.control;
  };
  (held.length ? held : [undefined]).forEach(add);
  return {
    name: field.name,
    changed: () => rows.some((row) => row.changed()),
    values: () => rows.flatMap((row) => row.values()),
    prominent: held.length > 0 || Boolean(field.required),
    element: [
      h('div', h('span.label', field.name, field.required && h('span.required', { title: 'Required' }, ' *')), h('small.hint', field.type)),
      list,
      field.many ? iconButton('plus', `Add a value to ${field.name}`, () => add().focus()) : h('span'),
    ],
  };
}

function valueEditor(field, held, isLink) {
  const text = held === undefined ? '' : valueText(held);
  const attributes = { name: field.name, 'aria-label': field.name };
  const choices = field.values?.map(valueText) ?? (field.type === 'boolean' && ['true', 'false']);
  const control = choices ? select([...new Set(['', ...choices, text])], text, attributes)
    : text.includes('\n') ? h('textarea', attributes, text) : h('input', { ...attributes, value: text });
  const first = control.value;
  const changed = () => control.value !== first;
  const typed = () => field.values?.find((choice) => valueText(choice) === control.value) ?? (isLink ? control.value : like(held, control.value, field));
  return { control, changed, values: () => (!changed() ? listOf(held) : control.value === '' ? [] : [typed()]) };
}

// Gives new text the language of the value that it replaces. The server reads it as the field's
// datatype, so only where the field has none must it follow the old value's.
function like(held, text, field) {
  if (held?.language) return { ...held, value: text };
  if (!['any', 'literal'].includes(field.type) || held === undefined || typeof held === 'string') return text;
  if (held.id) return { id: text };
  if (held.datatype) return { ...held, value: text };
  return text === 'true' || text === 'false' ? text === 'true' : exactNumber(text);
}
