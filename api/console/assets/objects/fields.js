// The inputs for an object's properties and links.
import { debounce, fill, h } from '../lib/dom.js';
import { exactNumber, listOf, valueText } from '../lib/format.js';
import { iconButton, select } from '../ui/widgets.js';
import { candidatesFor, resolveLink } from './links.js';

/** @typedef {{properties: Record<string, unknown>, links: Record<string, unknown>}} Values */

/**
 * Returns the inputs, and the function that resolves to the fields which the user has changed.
 * @param {import('../lib/dataset.js').Dataset} dataset
 * @param {Values} values
 * @param {(name: string) => string | false} [whyFixed] says why a field cannot be edited
 * @returns {{element: HTMLElement, changes: () => Promise<Values>}}
 */
export function fieldEditors(dataset, type, values, whyFixed = () => false) {
  const editorsOf = (group) => {
    const held = new Map(Object.entries(values[group]));
    const undeclared = [...held.keys()].filter((name) => !type[group].some((f) => f.name === name)).map((name) => ({ name, type: 'any', many: true }));
    return [...type[group], ...undeclared].filter((f) => !f.inverse_of)
      .map((f) => (whyFixed(f.name) ? fixedField(f, whyFixed(f.name)) : fieldEditor(dataset, f, listOf(held.get(f.name)), group === 'links')));
  };
  const [properties, links] = [editorsOf('properties'), editorsOf('links')];
  const changesOf = async (editors) => Object.fromEntries(await Promise.all(
    editors.filter((editor) => editor.changed()).map(async (editor) => [editor.name, await editor.values()])));
  return {
    element: h('div.field-grid', [...properties, ...links].sort((a, b) => Number(b.prominent) - Number(a.prominent)).map((editor) => editor.element)),
    changes: async () => ({ properties: await changesOf(properties), links: await changesOf(links) }),
  };
}

const labelView = (field) => h('div', h('span.label', field.name, field.required && h('span.required', { title: 'Required' }, ' *')), h('small.hint', field.type));

const fixedField = (field, why) => ({ changed: () => false, prominent: true, element: [labelView(field), h('p.muted', why), h('span')] });

let suggestionLists = 0;

/** Returns the list of objects from which the inputs of a link suggest, and the function that fills it. */
function suggestionsFor(dataset, field) {
  const list = h('datalist', { id: `objects-${suggestionLists++}` });
  let typed = '';
  const search = debounce(async () => {
    const text = typed;
    const found = await candidatesFor(dataset, field, text).catch(() => []); // Saving reports any failure.
    if (text === typed) fill(list, found.map(({ id, label }) => h('option', { value: id }, label)));
  });
  return { list, suggest: (event) => {
    typed = event.target.value.trim();
    search();
  } };
}

function fieldEditor(dataset, field, held, isLink) {
  const rows = [];
  const suggestions = isLink && !field.values ? suggestionsFor(dataset, field) : null;
  const list = h('div.stack.tight', { oninput: suggestions?.suggest }, suggestions?.list);
  const add = (value) => {
    const row = valueEditor(field, value, isLink && ((text) => resolveLink(dataset, field, text.trim())));
    if (suggestions) row.control.setAttribute('list', suggestions.list.id);
    rows.push(row);
    list.append(row.control);
    return row.control;
  };
  (held.length ? held : [undefined]).forEach(add);
  return {
    name: field.name,
    changed: () => rows.some((row) => row.changed()),
    values: () => Promise.all(rows.flatMap((row) => row.values())),
    prominent: held.length > 0 || Boolean(field.required),
    element: [
      labelView(field),
      list,
      field.many ? iconButton('plus', `Add a value to ${field.name}`, () => add().focus()) : h('span'),
    ],
  };
}

/** resolve, for a link, gives the ID that a text stands for. */
function valueEditor(field, held, resolve) {
  const text = held === undefined ? '' : valueText(held);
  const attributes = { name: field.name, 'aria-label': field.name };
  const choices = field.values?.map(valueText) ?? (field.type === 'boolean' && ['true', 'false']);
  const control = choices ? select([...new Set(['', ...choices, text])], text, attributes)
    : text.includes('\n') ? h('textarea', attributes, text) : h('input', { ...attributes, value: text, type: field.type === 'date' && /^(\d{4}-\d\d-\d\d)?$/.test(text) ? 'date' : 'text' });
  const first = control.value;
  const changed = () => control.value !== first;
  const typed = () => field.values?.find((choice) => valueText(choice) === control.value) ?? (resolve ? resolve(control.value) : like(held, control.value, field));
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
