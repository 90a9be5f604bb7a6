// Building one condition of a filter by clicking: a field, perhaps across links, a test and a value.
import { fill, h } from '../lib/dom.js';
import { clip, exactNumber, number, shortID, valueText } from '../lib/format.js';
import { form, openDialog, submitButton } from '../ui/form.js';
import { Region } from '../ui/states.js';
import { button, field as labelled, iconButton, select } from '../ui/widgets.js';
import { isNumeric, isOpen } from './controls.js';
import { resolveLink } from './links.js';
import { openPicker } from './picker.js';

/**
 * @typedef {import('../lib/dataset.js').Dataset} Dataset
 * @typedef {import('./draft.js').Type} Type
 * @typedef {import('./controls.js').Field & {isLink?: boolean}} Step
 */

/** The API's operators, and absent for exists with false. */
export const operatorWords = new Map([
  ['eq', 'is'], ['ne', 'is not'], ['gt', 'is above'], ['gte', 'is at least'], ['lt', 'is below'], ['lte', 'is at most'],
  ['contains', 'contains'], ['startsWith', 'starts with'], ['endsWith', 'ends with'], ['exists', 'has a value'], ['absent', 'has no value'],
]);

const [ordering, matching] = [['gt', 'gte', 'lt', 'lte'], ['contains', 'startsWith', 'endsWith']];
const mostLinks = 4;
const mostCounted = 12;
const longestCounted = 200;

const isDate = ({ type }) => /^date(Time|TimeStamp)?$/.test(type);
const choicesOf = (step) => step.values ?? (step.type === 'boolean' ? [true, false] : undefined);

/** @param {Step} step */
function operatorsOf(step) {
  const own = step.isLink ? [] : isNumeric(step) || isDate(step) ? ordering : choicesOf(step) ? [] : [...matching, ...ordering];
  return ['eq', 'ne', ...own, 'exists', 'absent'];
}

/** @param {Type[]} types @returns {Step[]} */
function stepsOf(types) {
  const steps = [...types.flatMap((type) => type.properties), ...types.flatMap((type) => type.links).map((link) => ({ ...link, isLink: true }))];
  return [...new Map(steps.map((step) => [step.name, step])).values()];
}

/**
 * @param {Dataset} dataset
 * @param {Type} type
 * @param {string} filter the conditions so far, under which values are counted
 * @param {(condition: object) => void} add
 */
export function openCondition(dataset, type, filter, add) {
  openDialog('Add a filter', (close) => {
    const [fields, test] = [h('div.row.path'), h('div.columns')];
    const counts = new Region(new AbortController().signal);
    /** @type {Step[]} */
    let path = [];
    let read = async () => ({});
    const pathText = () => path.map(({ name }) => name).join('.');
    const finish = (tested) => {
      close();
      add({ [pathText()]: tested });
    };

    /** Adds the choice of a field, after so many links. @param {Type[]} types @param {number} depth */
    function offer(types, depth) {
      const steps = stepsOf(types);
      const group = (label, isLink) => h('optgroup', { label }, steps.filter((step) => Boolean(step.isLink) === isLink).map(({ name }) => h('option', { value: name }, name)));
      const control = h('select', { name: `field-${depth}`, 'aria-label': depth ? `Field of ${path.at(-1).name}` : 'Field', required: depth === 0, onchange: choose },
        h('option', { value: '' }, depth ? 'The object itself' : 'Choose…'), group('Properties', false), group('Links', true));
      async function choose() {
        const step = steps.find(({ name }) => name === control.value);
        const chosen = (path = [...path.slice(0, depth), ...step ? [step] : []]);
        while (control.nextSibling) control.nextSibling.remove();
        showTest();
        if (!step?.isLink || depth >= mostLinks) return;
        const known = (await dataset.outline()).types.filter(({ name }) => step.type.split(' or ').includes(name));
        const targets = await Promise.all(known.map(({ name }) => dataset.fields(name)));
        if (targets.length > 0 && chosen === path) offer(targets, depth + 1);
      }
      fields.append(...depth ? ['›'] : [], control);
    }

    function showTest() {
      if (path.length === 0) return [fill(test), counts.set(null)];
      const inputs = testInputs(dataset, path.at(-1));
      read = inputs.read;
      return [fill(test, inputs.elements), counts.show((signal) => countsView(dataset, type, { filter, path: pathText() }, finish, signal),
        (error) => h('p.muted', `Its values could not be counted: ${error.message}`))];
    }

    offer([type], 0);
    return form({ dataset, submit: async () => finish(await read()) },
      [h('div.field', h('span.label', 'Field'), fields), test, counts.element], [button('Cancel', close), submitButton('Add')]);
  });
}

/** @param {Dataset} dataset @param {Step} step */
function testInputs(dataset, step) {
  const choices = choicesOf(step);
  const named = { name: 'operand', 'aria-label': 'Value', required: true };
  const input = choices ? select(['', ...choices.map(valueText)], '', named)
    : h('input', { ...named, type: step.isLink ? 'text' : isDate(step) ? 'date' : isNumeric(step) ? 'number' : 'text', step: 'any' });
  const value = h('div.field', h('span.label', 'Value'), h('div.parts', input,
    step.isLink && !choices && iconButton('search', `Choose ${step.name}`, () => openPicker(dataset, step, { pick: (id) => { input.value = id; } }))));
  const operator = select(operatorsOf(step).map((name) => [name, operatorWords.get(name)]), 'eq', { name: 'operator', onchange: () => {
    value.hidden = input.disabled = ['exists', 'absent'].includes(operator.value);
  } });
  async function operand() {
    if (choices) return operandOf(choices.find((choice) => valueText(choice) === input.value));
    if (step.isLink) return resolveLink(dataset, step, input.value.trim());
    return isNumeric(step) || (isOpen(step) && !matching.includes(operator.value)) ? exactNumber(input.value) : input.value;
  }
  const read = async () => (input.disabled ? { exists: operator.value === 'exists' } : { [operator.value]: await operand() });
  return { elements: [labelled('Test', operator), value], read };
}

const operandOf = (value) => value.id ?? value;

/**
 * The commonest values of a field, each of which is a condition at one click.
 * @param {Dataset} dataset
 * @param {Type} type
 * @param {{filter: string, path: string}} asked
 * @param {(test: object) => void} use
 * @param {AbortSignal} signal
 */
async function countsView(dataset, type, { filter, path }, use, signal) {
  const { groups, truncated } = await dataset.get(['aggregates', type.name], { filter, group_by: path, order_by: '-count', limit: mostCounted }, signal);
  const entry = ({ key, values }) => {
    const [value] = Object.values(key);
    return h('button', { type: 'button', onclick: () => use(value === null ? { eq: null } : { eq: operandOf(value) }) },
      h('bdi.grow', value === null ? h('span.muted', 'No value') : clip(value.id ? shortID(value.id) : valueText(value), 80)), h('span.count', number(values.count)));
  };
  // The server cuts a long text, which would then match nothing.
  const offered = groups.filter(({ key }) => valueText(Object.values(key)[0]).length <= longestCounted);
  return offered.length > 0 && h('div.stack.tight', h('h3.eyebrow', truncated ? 'Or choose one of the commonest values' : 'Or choose a value'), h('div.choices', offered.map(entry)));
}
