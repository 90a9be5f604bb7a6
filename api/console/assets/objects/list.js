// The objects of one type: searched, filtered, sorted, and in the columns that the reader chooses.
import { h } from '../lib/dom.js';
import { listOf, plural } from '../lib/format.js';
import { replaceAddress } from '../lib/route.js';
import { form, openDialog, submitButton } from '../ui/form.js';
import { pagedTable } from '../ui/paging.js';
import { empty, refusal, Region } from '../ui/states.js';
import { objectLink, valuesView } from '../ui/term.js';
import { button, checkbox, searchBox } from '../ui/widgets.js';
import { filterBar } from './filter.js';
import { longLinksOf, mostInline } from './links.js';

const pageSize = 50;
const mostRestored = 1000;
const mostColumns = 7;

export class ObjectList {
  #dataset;
  #type;
  #places;
  #signal;
  #results;
  /** @type {Record<string, string>} what the address holds */
  #asked;
  /** @type {string[]} */
  #columns = [];

  /**
   * @param {{dataset: import('../lib/dataset.js').Dataset, params: URLSearchParams, signal: AbortSignal}} page
   * @param {import('./draft.js').Type} type
   * @param {import('./place.js').Places} places
   */
  constructor({ dataset, params, signal }, type, places) {
    [this.#dataset, this.#type, this.#places, this.#signal, this.#results] = [dataset, type, places, signal, new Region(signal)];
    this.#asked = Object.fromEntries(['text', 'filter', 'order_by', 'columns'].map((name) => [name, params.get(name) ?? '']));
    const text = searchBox(`Search ${type.name}`, { name: 'text', value: this.#asked.text, oninput: this.#results.afterTyping(() => this.#ask({ text: text.querySelector('input').value.trim() })) });
    this.element = h('div.card',
      h('div.toolbar.top', h('div.grow', text), button('Columns…', () => this.#openColumns())),
      filterBar(dataset, type, this.#asked.filter, (filter) => this.#ask({ filter })), this.#results.element);
    const kept = places.of(type.name);
    this.#show(JSON.stringify(kept.params) === JSON.stringify(this.#asked) ? kept : {});
  }

  /** @param {Record<string, string>} change */
  #ask(change) {
    if (this.#signal.aborted) return;
    this.#asked = { ...this.#asked, ...change };
    replaceAddress(this.#dataset.href(['objects', this.#type.name], this.#asked));
    this.#show({});
  }

  /** @param {import('./place.js').Place} place */
  #show(place) {
    this.#places.keep(this.#type.name, { params: this.#asked, rows: place.rows, opened: undefined });
    this.#results.show((signal) => this.#table(place, signal), (error) => h('div.padded', refusal(error, this.#dataset)));
  }

  /** @param {import('./place.js').Place} place @param {AbortSignal} signal */
  async #table({ rows: restored = 0, opened }, signal) {
    const [dataset, type, { text, filter, order_by: order, columns: chosen }] = [this.#dataset, this.#type, this.#asked];
    let rows = 0;
    const read = async (cursor) => {
      const limit = cursor ? pageSize : Math.min(Math.max(restored, pageSize), mostRestored);
      const page = await dataset.get(['objects', type.name], { text, filter, order_by: text ? null : order, fields: chosen, cursor, limit }, signal);
      this.#places.keep(type.name, { rows: rows += page.objects.length });
      return { items: page.objects, next: page.next_cursor, hint: page.hint };
    };
    // A search by text ranks its matches, so it has neither another order nor a count.
    const [first, counted] = await Promise.all([read(), !text && dataset.get(['aggregates', type.name], { filter }, signal)]);
    if (first.items.length === 0) return empty('search', 'No objects match', first.hint ?? (text || filter ? 'Try fewer words, or a wider filter.' : 'This type has none that you may see.'));
    const columns = (this.#columns = chosen ? chosen.split(',') : usualColumns(first.items));
    const mixed = first.items.some((object) => object.type !== type.name);
    const row = (object) => {
      const link = objectLink(dataset, object);
      link.addEventListener('click', () => this.#places.keep(type.name, { opened: object.id }));
      if (object.id === opened) setTimeout(() => returnTo(link));
      return [link, ...mixed ? [object.type] : [], ...columns.map((name) => cell(dataset, object, name))];
    };
    return h('div.compact',
      h('p.muted.padded', counted ? plural(counted.groups[0].values.count, 'object') : first.next ? 'The best matches first' : `${plural(rows, 'match', 'matches')}, the best first`),
      pagedTable(['ID', ...mixed ? ['type'] : [], ...columns.map((name) => this.#heading(name))], first, read, row));
  }

  /** A property's heading sorts by it: rising, then falling, then not at all. @param {string} name */
  #heading(name) {
    const { text, order_by: order } = this.#asked;
    if (text || !this.#type.properties.some((property) => property.name === name)) return name;
    const [sign, state, next] = order === name ? [' ↑', ', rising', `-${name}`] : order === `-${name}` ? [' ↓', ', falling', ''] : ['', '', name];
    return h('button.sort', { type: 'button', 'aria-label': `Sort by ${name}${state}`, onclick: () => this.#ask({ order_by: next }) }, name, sign);
  }

  #openColumns() {
    const names = [...new Set([...this.#columns, ...[...this.#type.properties, ...this.#type.links].map(({ name }) => name)])];
    const boxes = names.map((name) => checkbox(name, { checked: this.#columns.includes(name) }));
    openDialog('Columns', (close) => form({ submit: async (verb) => {
      close();
      this.#ask({ columns: verb === 'usual' ? '' : names.filter((_, i) => boxes[i].control.checked).join(',') });
    } }, h('div.columns.ticks', boxes), [submitButton('Show these'), submitButton('The usual ones', { kind: undefined, value: 'usual' })]));
  }
}

/** @param {HTMLElement} link */
function returnTo(link) {
  link.scrollIntoView({ block: 'center', inline: 'nearest' });
  link.focus({ preventScroll: true });
}

/** @param {import('./draft.js').Existing[]} objects @returns {string[]} */
function usualColumns(objects) {
  const used = (object) => [...Object.keys(object.properties), ...Object.keys(object.links), ...longLinksOf(object)];
  const isName = (name) => /^(name|label|title)$/.test(name);
  return [...new Set(objects.flatMap(used))].sort((a, b) => Number(isName(b)) - Number(isName(a))).slice(0, mostColumns);
}

/** @param {import('./draft.js').Existing} object @param {string} name */
function cell(dataset, object, name) {
  if (longLinksOf(object).includes(name)) return h('a', { href: dataset.hrefOf(object) }, `Over ${mostInline}`);
  const values = listOf([object.properties, object.links].find((group) => Object.hasOwn(group, name))?.[name]);
  return [valuesView(dataset, values.slice(0, 1)), values.length > 1 && h('small.muted', ' and more')];
}
