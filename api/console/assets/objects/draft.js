// One object in the editor: a new one, or one that exists and the changes to it.
import { h } from '../lib/dom.js';
import { listOf, plural } from '../lib/format.js';
import { iconButton, typeDot } from '../ui/widgets.js';
import { FieldEditor, labelView, ProblemNote } from './fields.js';

/**
 * @typedef {import('./controls.js').Field} Field
 * @typedef {{name: string, properties: Field[], links: Field[]}} Type
 * @typedef {{id: string, type: string, version?: number, properties: Record<string, unknown>, links: Record<string, unknown>}} Existing
 * @typedef {{op: string, type: string, id: string, version?: number, properties: Record<string, unknown>, links: Record<string, unknown[]>}} Edit
 */

// More empty fields than this are folded away.
const mostEmpty = 10;

export class Draft {
  /** Tells the links that follow it of a rename and of its removal. */
  events = new EventTarget();
  /** @type {FieldEditor[]} */
  editors = [];
  #id = h('input', { name: 'object-id', 'aria-label': 'ID', required: true, spellcheck: 'false', oninput: () => this.events.dispatchEvent(new Event('rename')) });
  #idPlace = h('div.parts', this.#id);
  idProblem = new ProblemNote(this.#idPlace);

  /**
   * @param {import('./batch.js').Batch} batch
   * @param {Type} type
   * @param {Existing} [object]
   * @param {Map<string, string>} [fixed] says of some fields why they cannot be edited
   */
  constructor(batch, type, object, fixed = new Map()) {
    this.batch = batch;
    this.dataset = batch.dataset;
    this.type = type;
    this.object = object;
    for (const group of ['properties', 'links']) {
      const held = new Map(Object.entries(object?.[group] ?? {}));
      const undeclared = [...held.keys()].filter((name) => !type[group].some((f) => f.name === name) && !name.startsWith('^')).map((name) => ({ name, type: 'any', many: true }));
      // An inverse link is the other object's to change, but a new object may not be valid without one.
      const editable = [...type[group], ...undeclared].filter((f) => !fixed.has(f.name) && (!f.inverse_of || (!object && f.required)));
      this.editors.push(...editable.map((f) => new FieldEditor(this, f, listOf(held.get(f.name)), group === 'links')));
    }
    const [prominent, others] = [true, false].map((wanted) => this.editors.filter((editor) => editor.prominent === wanted).map((editor) => editor.element));
    const folded = others.length > mostEmpty ? others.splice(0) : [];
    const isFirst = batch.drafts.length === 0;
    this.element = h('section.draft.stack',
      !isFirst && h('header.row', typeDot(type.name), h('h3.grow', `New ${type.name}`), iconButton('close', `Do not create this ${type.name}`, () => batch.remove(this))),
      h('div.field-grid',
        !object && [labelView({ name: 'ID', type: 'Short, prefixed or an IRI', required: true }), h('div', this.#idPlace, this.idProblem.element), h('span')],
        prominent, others,
        [...fixed].map(([name, why]) => [h('span.label', name), h('p.muted', why), h('span')])),
      folded.length > 0 && h('details.folded', h('summary', plural(folded.length, 'empty field')), h('div.field-grid', folded)));
  }

  /** @returns {string} */
  get id() {
    return this.object?.id ?? this.#id.value.trim();
  }

  /** @returns {Promise<Edit>} with only the fields that the user has changed */
  async edit() {
    const changes = async (isLink) => Object.fromEntries(await Promise.all(this.editors
      .filter((editor) => editor.isLink === isLink && !editor.field.inverse_of && editor.changed).map(async (editor) => [editor.field.name, await editor.values()])));
    const [properties, links] = await Promise.all([changes(false), changes(true)]);
    return { op: this.object ? 'patch' : 'put', type: this.type.name, id: this.id, version: this.object ? this.object.version : 0, properties, links };
  }

  clearProblems() {
    for (const problem of [this.idProblem, ...this.editors.map((editor) => editor.problem)]) problem.clear();
  }
}
