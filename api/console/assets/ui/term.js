// RDF terms and objects' values on the page. An IRI links to its node in the console and never to
// the IRI itself, whatever its scheme.
import { fill, h } from '../lib/dom.js';
import { clip, listOf, shortID, valueText } from '../lib/format.js';
import { parseTerm } from '../lib/terms.js';
import { button, typeDot } from './widgets.js';

export function termView(dataset, prefixes, text) {
  if (text === '') return h('span.faint', { title: 'Unbound' }, '–');
  const { kind, value, language, datatype } = parseTerm(text);
  switch (kind) {
    case 'iri':
      return h('a.term', { href: dataset.hrefOf({ id: text }), title: value }, prefixes.shorten(value));
    case 'blank':
      return h('a.term', { href: dataset.hrefOf({ id: text }) }, value);
    case 'literal':
      return literal(value, language ? `@${language}` : datatype && prefixes.shorten(datatype));
    default:
      return h('span.term', value);
  }
}

// A longer text is cut until its reader asks for the rest, so that one value cannot fill the screen.
const longestShown = 160;

/** @param {string} text @param {string} [note] */
function literal(text, note) {
  const shown = h('bdi', text === '' ? h('span.faint', '""') : clip(text, longestShown));
  const more = text.length > longestShown && button('more', () => {
    fill(shown, text);
    more.remove();
  }, { kind: 'link', title: 'Show the whole text' });
  return h('span.literal', shown, more, note && h('span.note', note));
}

export const objectLink = (dataset, object) => h('a.object-link', { href: dataset.hrefOf(object), title: object.id },
  object.type && typeDot(object.type), h('bdi', shortID(object.id)));

/** Shows the values of a field: none, one or several. */
export function valuesView(dataset, values) {
  if (listOf(values).length === 0) return h('span.faint', '–');
  return h('span.values', listOf(values).map((value) => (typeof value?.id === 'string'
    ? objectLink(dataset, value)
    : literal(valueText(value), value?.language ? `@${value.language}` : value?.datatype))));
}
