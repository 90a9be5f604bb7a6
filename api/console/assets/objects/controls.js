// The control for one value of a property, chosen by its datatype.
import { h } from '../lib/dom.js';
import { exactNumber, listOf, valueText } from '../lib/format.js';
import { select } from '../ui/widgets.js';

/**
 * @typedef {{name: string, type: string, required?: boolean, many?: boolean, values?: unknown[], inverse_of?: string, description?: string}} Field
 * @typedef {{element: HTMLElement, control: HTMLInputElement, changed: () => boolean, values: () => unknown[]}} ValueControl
 */

const integerType = /^(.*[iI]nteger|(unsigned)?([iI]nt|[lL]ong|[sS]hort|[bB]yte))$/;

/** @param {Field} field */
export const isNumeric = ({ type }) => type.split(' or ').every((name) => integerType.test(name) || ['decimal', 'double', 'float'].includes(name));

/** @param {Field} field */
export const isOpen = ({ type }) => type === 'any' || type === 'literal';

/**
 * A value that is not touched goes back exactly as it came. One that its control could not hold, such as a
 * malformed date, is shown as text.
 * @param {Field} field
 * @param {any} held
 * @returns {ValueControl}
 */
export function valueControl(field, held) {
  const { parts, read } = partsOf(field, held);
  const state = () => JSON.stringify(parts.map((part) => part.value));
  const first = state();
  const changed = () => state() !== first;
  return { element: h('div.parts', parts), control: parts[0], changed, values: () => (!changed() ? listOf(held) : parts[0].value === '' ? [] : [read()]) };
}

/** @param {Field} field @returns {{parts: HTMLInputElement[], read: () => unknown}} */
function partsOf(field, held) {
  const text = held === undefined ? '' : valueText(held);
  const named = { name: field.name, 'aria-label': field.name };
  const single = (control) => ({ parts: [control], read: () => like(held, control.value, field) });
  /** Returns an input of a type, unless the browser drops the value as not being of it. */
  const typed = (type, value, attributes) => [h('input', { ...named, type, value, ...attributes })].find((input) => (input.value === '') === (value === ''));

  const choices = field.values ?? (field.type === 'boolean' && [true, false]);
  if (choices) {
    const control = select([...new Set(['', ...choices.map(valueText), text])], text, named);
    return { parts: [control], read: () => choices.find((choice) => valueText(choice) === control.value) ?? held };
  }
  if (field.type === 'dateTime' || field.type === 'dateTimeStamp') {
    const [, local, offset] = /^(.*?)(Z|[+-]\d\d:\d\d)?$/s.exec(text);
    const moment = typed('datetime-local', local, { step: local.includes('.') ? 'any' : 1 });
    const zone = h('input.short', { value: text ? offset : localZone(), pattern: 'Z|[+\\-]\\d\\d:\\d\\d', placeholder: 'Zone', title: 'Z, or an offset such as +09:00', 'aria-label': `Time zone of ${field.name}` });
    if (moment) return { parts: [moment, zone], read: () => withSeconds(moment.value) + zone.value };
  }
  const clock = field.type === 'time' && typed('time', text, { step: text.includes('.') ? 'any' : 1 });
  if (clock) return { parts: [clock], read: () => withSeconds(clock.value) };
  const special = field.type === 'date' ? typed('date', text) : isNumeric(field) && typed('number', text, { step: 'any' });
  if (special) return single(special);

  const control = text.includes('\n') || text.length > 120 ? h('textarea', named, text) : h('input', { ...named, value: text });
  if (!held?.language && !field.type.includes('langString') && !(isOpen(field) && typeof (held ?? '') === 'string')) return single(control);
  const language = h('input.short', {
    value: held?.language, pattern: '[a-zA-Z]+(-[a-zA-Z0-9]+)*', placeholder: 'Language', title: 'A language tag, such as en or pt-BR', 'aria-label': `Language of ${field.name}`,
  });
  return { parts: [control, language], read: () => (language.value ? { ...held?.language && held, value: control.value, language: language.value } : control.value) };
}

/** @param {string} time a browser leaves out seconds that are zero, and XSD does not */
const withSeconds = (time) => time.replace(/(^|T)(\d\d:\d\d)$/, '$1$2:00');

function localZone() {
  const east = -new Date().getTimezoneOffset();
  const two = (n) => String(Math.floor(n)).padStart(2, '0');
  return east === 0 ? 'Z' : `${east < 0 ? '-' : '+'}${two(Math.abs(east) / 60)}:${two(Math.abs(east) % 60)}`;
}

// The server reads text as the field's datatype, so only where the field has none must it follow the old value's.
function like(held, text, field) {
  if (!isOpen(field) || held === undefined) return text;
  if (held.id) return { id: text };
  if (held.datatype) return { ...held, value: text };
  return text === 'true' || text === 'false' ? text === 'true' : exactNumber(text);
}
