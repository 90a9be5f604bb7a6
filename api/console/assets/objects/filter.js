// A filter as a row of conditions. The address holds it as the API's JSON, of which any form can be shown.
import { fill, h } from '../lib/dom.js';
import { clip, shortID, valueText } from '../lib/format.js';
import { Fault, parse } from '../lib/http.js';
import { form, openDialog, submitButton } from '../ui/form.js';
import { button, field, iconButton } from '../ui/widgets.js';
import { openCondition, operatorWords } from './condition.js';
import { readJSON } from './schema-form.js';

const isRecord = (value) => value?.constructor === Object;

/** @param {string} text @returns {unknown[]} conditions that must all hold */
function conditionsOf(text) {
  try {
    const filter = parse(text || '{}');
    if (!isRecord(filter)) return [filter];
    return Object.entries(filter).flatMap(([name, value]) => (name === 'and' && Array.isArray(value) ? value : [{ [name]: value }]));
  } catch {
    return [text]; // The server says what is wrong with it.
  }
}

/** @param {unknown[]} conditions */
const textOf = (conditions) => (conditions.length === 0 ? '' : JSON.stringify(conditions.length === 1 ? conditions[0] : { and: conditions }));

function describe(condition) {
  const only = (record) => (isRecord(record) && Object.keys(record).length === 1 ? Object.entries(record)[0] : []);
  const [path, test] = only(condition);
  const [operator, operand] = isRecord(test) || Array.isArray(test) || test == null ? only(test) : ['eq', test];
  const isAbsent = operator === 'exists' ? !operand : operator === 'eq' && operand === null;
  const phrase = operatorWords.get(isAbsent ? 'absent' : operator);
  if (!path || !phrase) return h('code', clip(JSON.stringify(condition), 120));
  return [h('strong', path.replaceAll('.', ' › ')), ` ${phrase} `, operator !== 'exists' && !isAbsent && h('strong', h('bdi', clip(shortID(valueText(operand)), 60)))];
}

/**
 * @param {import('../lib/dataset.js').Dataset} dataset
 * @param {import('./draft.js').Type} type
 * @param {string} first
 * @param {(filter: string) => void} onChange
 */
export function filterBar(dataset, type, first, onChange) {
  const element = h('div.toolbar.top.filters');
  function change(text) {
    draw(text).querySelector('[data-add]').focus();
    onChange(text);
  }
  function draw(text) {
    const conditions = conditionsOf(text);
    const without = (i) => textOf(conditions.toSpliced(i, 1));
    return fill(element,
      conditions.map((condition, i) => h('span.tag', h('span', describe(condition)), iconButton('close', `Remove condition ${i + 1}`, () => change(without(i))))),
      button('Add a filter…', () => openCondition(dataset, type, text, (condition) => change(textOf([...conditions, condition]))), { kind: 'quiet', symbol: 'filter', 'data-add': true }),
      button('As JSON…', () => openJSON(text, change), { kind: 'quiet' }));
  }
  return draw(first);
}

/** @param {string} text @param {(text: string) => void} use */
function openJSON(text, use) {
  const input = h('textarea.mono', { name: 'filter', rows: 6, spellcheck: 'false' }, text);
  openDialog('The filter as JSON', (close) => form({ submit: async () => {
    if (input.value.trim() && !isRecord(readJSON('the filter', input.value))) throw new Fault({ message: 'a filter is a JSON object' });
    close();
    use(input.value.trim());
  } }, field('Filter', input, 'As the API takes it, with or, not and regex too.'), [button('Cancel', close), submitButton('Apply')]));
}
