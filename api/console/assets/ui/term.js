// RDF terms and objects' values on the page. An IRI links to its node in the console and never to
// the IRI itself, whatever its scheme.
import { h } from '../lib/dom.js';
import { listOf, shortID, valueText } from '../lib/format.js';
import { parseTerm } from '../lib/terms.js';
import { typeDot } from './widgets.js';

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

const literal = (text, note) => h('span.literal', h('bdi', text === '' ? h('span.faint', '""') : text), note && h('span.note', note));

export const objectLink = (dataset, object) => h('a.object-link', { href: dataset.hrefOf(object), title: object.id },
  object.type && typeDot(object.type), h('bdi', shortID(object.id)));

/** Shows the values of a field: none, one or several. */
export function valuesView(dataset, values) {
  if (listOf(values).length === 0) return h('span.faint', '–');
  return h('span.values', listOf(values).map((value) => (typeof value?.id === 'string'
    ? objectLink(dataset, value)
    : literal(valueText(value), value?.language ? `@${value.language}` : value?.datatype))));
}
