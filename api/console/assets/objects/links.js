// Links that are too long to come with their object, and finding the object that a typed name stands for.
import { h } from '../lib/dom.js';
import { listOf, number, shortID, valueText } from '../lib/format.js';
import { Fault } from '../lib/http.js';
import { fetchRows } from '../query/results.js';
import { pager } from '../ui/paging.js';
import { objectLink } from '../ui/term.js';

/** @typedef {import('../lib/dataset.js').Dataset} Dataset */
/** @typedef {{id: string, type?: string}} Reference */
/** @typedef {{items: Reference[], next?: string}} Page */
/** @typedef {{count: number, first: Page, read: (cursor?: string, limit?: number) => Promise<Page>}} LongLink */

/** The most references that come with an object. */
export const mostInline = 20;

export const labelOf = ({ properties = {} }) => listOf(properties['name'] ?? properties['label'] ?? properties['title']).map(valueText)[0];

/** @returns {string[]} the names of an object's links that it does not hold, as they are too long */
export const longLinksOf = (object) => (object.truncated ?? []).filter((name) => !Object.hasOwn(object.properties, name) && !Object.hasOwn(object.links, name));

/**
 * @param {Dataset} dataset
 * @param {AbortSignal} [signal]
 * @returns {Promise<Map<string, LongLink>>} by name
 */
export async function readLongLinks(dataset, type, object, signal) {
  /** @param {string} name @returns {Promise<[string, LongLink]>} */
  async function readOne(name) {
    const read = async (cursor, limit = mostInline) => {
      const page = await dataset.get(['objects', object.type, object.id, 'links', name], { cursor, limit }, signal);
      return { items: page.objects.map(({ id, type }) => ({ id, type })), next: page.next_cursor };
    };
    const counting = { filter: JSON.stringify({ id: object.id }), aggregates: `count_distinct(${name}) as count` };
    const [first, { groups }] = await Promise.all([read(), dataset.get(['aggregates', object.type], counting, signal)]);
    return [name, { count: groups[0].values.count, first, read }];
  }
  const isProperty = (name) => type.properties.some((property) => property.name === name);
  return new Map(await Promise.all(longLinksOf(object).filter((name) => !isProperty(name)).map(readOne)));
}

/** @param {Dataset} dataset @param {LongLink} link */
export function longLinkView(dataset, { count, first, read }) {
  const list = h('span.values');
  return [h('p.muted', `${number(count)} in all`), list, pager(first, read, (items) => list.append(...items.map((item) => objectLink(dataset, item))))];
}

/**
 * Resolves to the types that a link may lead to. For one that names none, they are all that have objects, the commonest first.
 * @param {Dataset} dataset
 * @param {{type: string}} link
 * @returns {Promise<{name: string}[]>}
 */
export async function targetsOf(dataset, link) {
  const { types } = await dataset.outline();
  const targets = types.filter((type) => link.type.split(' or ').includes(type.name));
  return targets.length > 0 ? targets : types.filter((type) => type.objects > 0).sort((a, b) => b.objects - a.objects);
}

/**
 * Resolves to some objects that a link may lead to, and that a text may name.
 * @param {Dataset} dataset
 * @param {{type: string}} link
 * @param {string} text
 * @returns {Promise<{id: string, label?: string}[]>}
 */
async function candidatesFor(dataset, link, text) {
  const searched = (await targetsOf(dataset, link)).slice(0, 10);
  const [byID, ...pages] = await Promise.all([endingIn(dataset, text), ...searched.map((type) => dataset.get(['objects', type.name], { text }))]);
  const found = [...byID, ...pages.flatMap((page) => page.objects)];
  return [...new Map(found.map((object) => [object.id, { id: object.id, label: labelOf(object) }])).values()];
}

/**
 * Resolves to the objects whose IRIs have a text as their last part, which no filter can ask for.
 * @param {Dataset} dataset
 * @param {string} text
 * @returns {Promise<Reference[]>}
 */
async function endingIn(dataset, text) {
  const ends = ['/', '#'].map((mark) => `STRENDS(STR(?s), ${JSON.stringify(mark + text)})`).join(' || ');
  const { rows } = await fetchRows(dataset, `SELECT DISTINCT ?s { { ?s a [] } UNION { GRAPH ?g { ?s a [] } } FILTER(${ends}) } LIMIT 10`);
  const nodes = await Promise.all(rows.map(([term]) => dataset.get(['node'], { id: term })));
  return nodes.filter((node) => node.type);
}

/**
 * Resolves to the ID of what the user has typed for a link: an ID, the name that the console shows, or any whole IRI.
 * @param {Dataset} dataset
 * @param {{name: string, type: string}} link
 * @param {string} text
 */
export async function resolveLink(dataset, link, text) {
  if (/^<.*>$|^(https?|urn|mailto):\S+$/.test(text)) return text;
  const node = await dataset.get(['node'], { id: text }).catch((error) => (error.retryable ? Promise.reject(error) : {}));
  if (node.type) return node.id;
  const found = (await candidatesFor(dataset, link, text)).filter(({ id, label }) => shortID(id) === text || label === text);
  if (found.length === 1) return found[0].id;
  throw new Fault({ message: found.length > 1
    ? `several objects are called “${text}”. Choose one of ${found.map(({ id }) => id).join(', ')}`
    : `no object is called “${text}”. Search for one, or give a whole IRI in <angle brackets>` });
}
