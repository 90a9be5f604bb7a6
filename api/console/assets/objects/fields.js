// The inputs for one property or link of an object.
import { fill, h } from '../lib/dom.js';
import { clip, listOf, sentence, shortID, valueText } from '../lib/format.js';
import { Fault } from '../lib/http.js';
import { datatypeWords } from '../ontology/words.js';
import { opener } from '../ui/form.js';
import { iconButton } from '../ui/widgets.js';
import { valueControl } from './controls.js';
import { resolveLink } from './links.js';
import { openPicker } from './picker.js';

/** @typedef {import('./controls.js').Field} Field */
/** @typedef {import('./draft.js').Draft} Draft */

/** @param {Field} field @param {boolean} [isLink] */
export const labelView = (field, isLink) => h('div',
  h('span.label', field.name, field.required && h('span.required', { title: 'Required' }, ' *')),
  h('small.hint', sentence(isLink ? clip(field.type === 'any' ? 'a link' : field.type, 60) : datatypeWords(field.type) ?? field.type)));

/** The place under an input where its refusal is told. */
export class ProblemNote {
  static #count = 0;
  element = h('div.field-problem', { id: `problem-${ProblemNote.#count++}` });
  #controls;

  /** @param {HTMLElement} controls what holds the inputs */
  constructor(controls) {
    this.#controls = controls;
    controls.addEventListener('input', () => this.clear());
  }

  /** @param {string} text @param {HTMLElement} [control] the input that it is about; by default the first */
  add(text, control = this.#controls.querySelector('input, select, textarea')) {
    this.element.append(h('p', sentence(text)));
    this.element.closest('details')?.setAttribute('open', '');
    control.setAttribute('aria-invalid', 'true');
    control.setAttribute('aria-describedby', this.element.id);
  }

  clear() {
    fill(this.element);
    for (const control of this.#controls.querySelectorAll('[aria-invalid]')) control.removeAttribute('aria-invalid');
  }
}

export class FieldEditor {
  #rows = [];
  #list = h('div.stack.tight.value-list');
  #draft;
  problem = new ProblemNote(this.#list);

  /** @param {Draft} draft @param {Field} field @param {unknown[]} held @param {boolean} isLink */
  constructor(draft, field, held, isLink) {
    this.#draft = draft;
    this.field = field;
    this.isLink = isLink;
    this.prominent = held.length > 0 || Boolean(field.required);
    for (const value of held.length ? held : [undefined]) this.#add(value);
    this.element = [
      labelView(field, isLink),
      h('div', this.#list, this.problem.element, field.description && h('small.hint', clip(field.description, 160))),
      field.many ? iconButton('plus', `Add a value to ${field.name}`, () => this.#add().control.focus()) : h('span'),
    ];
  }

  get changed() {
    return this.#rows.some((row) => row.changed());
  }

  /** Resolves to the values to write. A text that names no object is refused at this field. */
  async values() {
    try {
      return await Promise.all(this.#rows.flatMap((row) => row.values()));
    } catch (error) {
      if (error.code) throw error;
      this.problem.add(error.message);
      throw new Fault({ message: `${this.field.name}: ${error.message}` });
    }
  }

  /** @param {string} text a literal's, or an IRI @returns {HTMLElement | undefined} the input that holds it */
  controlOf(text) {
    const lastPart = (id) => id.replace(/^.*[/#:]/s, '');
    return this.#rows.find(({ control }) => control.value === text || (this.isLink && lastPart(control.value) === lastPart(text)))?.control;
  }

  /** @param {Draft} other */
  linkTo(other) {
    if (this.field.values || !this.isLink) return;
    (this.#rows.find((row) => row.isEmpty()) ?? this.#add()).bind(other);
  }

  #add(value) {
    const row = this.isLink && !this.field.values ? linkControl(this.#draft, this.field, value) : valueControl(this.field, value);
    const clear = () => {
      row.control.value = '';
      row.control.dispatchEvent(new Event('input', { bubbles: true }));
      row.control.focus();
    };
    if (this.field.many && value !== undefined) row.element.append(iconButton('close', `Remove this value of ${this.field.name}`, clear));
    this.#rows.push(row);
    this.#list.append(row.element);
    return row;
  }
}

/**
 * The control for one value of a link. It holds an object's ID or name, or follows another draft, whose ID may yet change.
 * @param {Draft} draft
 * @param {Field} field
 */
function linkControl(draft, field, held) {
  const { dataset, batch } = draft;
  // The input shows the name that the rest of the console does, which need not be the ID.
  const first = held === undefined ? '' : shortID(valueText(held));
  /** @type {Draft | null} */
  let bound = null;
  /** @type {string | null} */
  let picked = null;
  const control = h('input', { name: field.name, 'aria-label': field.name, value: first, title: held?.id, spellcheck: 'false', oninput: () => {
    [bound, picked, control.placeholder, control.title] = [null, null, '', ''];
  } });
  const set = (text) => {
    control.value = text;
    control.dispatchEvent(new Event('input', { bubbles: true }));
  };
  /** @param {Draft} other */
  function bind(other) {
    set(other.id);
    bound = other;
    control.placeholder = `The new ${other.type.name}`;
    other.events.addEventListener('rename', () => bound === other && (control.value = other.id));
    other.events.addEventListener('remove', () => bound === other && set(''));
  }
  const choose = opener(() => openPicker(dataset, field, {
    pick: (id) => {
      set(shortID(id));
      control.title = picked = id;
    },
    create: async (type) => bind(await batch.addLinked(type, draft, field)),
  }));
  const changed = () => bound !== null || picked !== null || control.value !== first;
  function values() {
    const text = control.value.trim();
    if (!changed()) return listOf(held);
    if (text === '') return [];
    return [picked ?? (bound || batch.drafts.some((other) => other.id === text) ? text : resolveLink(dataset, field, text))];
  }
  return {
    element: h('div.parts', control, iconButton('search', `Choose ${field.name}`, choose)),
    control, changed, values, bind, isEmpty: () => !bound && control.value === '',
  };
}
