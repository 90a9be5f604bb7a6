// The objects in one editor, which are written in one commit, so that they can need each other.
import { h } from '../lib/dom.js';
import { listOf, valueText } from '../lib/format.js';
import { Fault } from '../lib/http.js';
import { Draft } from './draft.js';

/** @typedef {import('./draft.js').Edit} Edit */

export class Batch {
  /** @type {Draft[]} */
  drafts = [];
  element = h('div.stack');

  /** @param {import('../lib/dataset.js').Dataset} dataset */
  constructor(dataset) {
    this.dataset = dataset;
  }

  /** @param {import('./draft.js').Type} type @param {import('./draft.js').Existing} [object] @param {Map<string, string>} [fixed] */
  add(type, object, fixed) {
    const draft = new Draft(this, type, object, fixed);
    this.drafts.push(draft);
    this.element.append(draft.element);
    return draft;
  }

  /**
   * Adds a new object for another's link to lead to.
   * @param {string} typeName
   * @param {Draft} from
   * @param {import('./controls.js').Field} link
   */
  async addLinked(typeName, from, link) {
    const draft = this.add(await this.dataset.fields(typeName));
    draft.editors.find(({ field }) => field.name === link.inverse_of || field.inverse_of === link.name)?.linkTo(from);
    draft.element.querySelector('input').focus();
    return draft;
  }

  /** @param {Draft} draft */
  remove(draft) {
    this.drafts = this.drafts.filter((other) => other !== draft);
    draft.element.remove();
    draft.events.dispatchEvent(new Event('remove'));
  }

  /** @returns {Promise<Edit[]>} those of the drafts in order, and then those of other objects that are to link to them */
  async edits() {
    for (const draft of this.drafts) draft.clearProblems();
    const twin = this.drafts.find((draft, i) => this.drafts.findIndex((other) => other.id === draft.id) < i);
    if (twin) {
      twin.idProblem.add('another object here has this ID');
      throw new Fault({ message: `two of these objects have the ID ${twin.id}` });
    }
    const edits = await Promise.all(this.drafts.map((draft) => draft.edit()));
    for (const draft of this.drafts) {
      for (const editor of draft.editors.filter(({ field }) => field.inverse_of)) {
        for (const source of await editor.values()) await this.#addLink(edits, valueText(source), editor.field.inverse_of, draft.id);
      }
    }
    return edits;
  }

  /**
   * Makes one object link to another as well. A link is written whole, so its other values are read first.
   * @param {Edit[]} edits
   * @param {string} source
   * @param {string} link
   * @param {string} target
   */
  async #addLink(edits, source, link, target) {
    let edit = edits.find(({ id }) => id === source);
    if (!edit) {
      const node = await this.dataset.get(['node'], { id: source });
      if (!node.type) throw new Fault({ message: `${source} is not an object, so its ${link} cannot be set here` });
      const { type, id, version } = await this.dataset.get(['objects', node.type, node.id]);
      edit = edits.find((other) => other.id === id) ?? edits[edits.push({ op: 'patch', type, id, version, properties: {}, links: {} }) - 1];
    }
    const values = Object.hasOwn(edit.links, link) ? edit.links[link] : edit.op === 'put' ? [] : await this.#valuesOf(edit, link);
    edit.links[link] = values.some((value) => valueText(value) === target) ? values : [...values, target];
  }

  /** @param {Edit} edit @param {string} link */
  async #valuesOf({ type, id }, link) {
    const { links, truncated } = await this.dataset.get(['objects', type, id], { fields: link });
    if (!truncated?.includes(link)) return listOf(links[link]);
    const values = [];
    let cursor;
    do {
      const page = await this.dataset.get(['objects', type, id, 'links', link], { cursor, limit: 1000 });
      values.push(...page.objects.map((object) => object.id));
      cursor = page.next_cursor;
    } while (cursor);
    return values;
  }
}
