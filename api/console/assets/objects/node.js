// Any node. One that is an object is shown as such, and any other by the statements about it.
import { h } from '../lib/dom.js';
import { Fault } from '../lib/http.js';
import { replaceAddress } from '../lib/route.js';
import { fetchRows, rowsTable } from '../query/results.js';
import { empty } from '../ui/states.js';
import { card, pageHeader } from '../ui/widgets.js';
import { objectScreen } from './object.js';

// Only a term of this form may be put into a query (the IRIREF of SPARQL's grammar).
const iriTerm = /^<[^<>"{}|^`\\\0- ]*>$/;

export async function nodeScreen(page) {
  const { dataset, params, signal } = page;
  const id = params.get('id') ?? '';
  const node = dataset.info.ontology ? await dataset.get(['node'], { id }, signal) : { term: id };
  signal.throwIfAborted();
  if (node.type) {
    replaceAddress(dataset.hrefOf(node));
    return objectScreen({ ...page, parts: [node.type, node.id] });
  }
  if (node.term.startsWith('_:')) return [pageHeader(node.term), card(null, empty('objects', 'A blank node without a type', 'A query cannot name it. Reach it from a node that links to it.'))];
  if (!iriTerm.test(node.term)) throw new Fault({ code: 'NOT_FOUND', message: 'that is not an IRI' });
  const prefixes = await dataset.prefixes();
  const statements = async (title, variables, pattern) => {
    const answer = await fetchRows(dataset, `SELECT DISTINCT ${variables} { { ${pattern} } UNION { GRAPH ?graph { ${pattern} } } }`, signal);
    return card(title, answer.rows.length ? rowsTable(dataset, prefixes, answer) : h('p.muted.padded', 'None that you may see.'));
  };
  return [
    pageHeader(h('bdi', prefixes.shortenAll(node.term)), h('code', node.term)),
    h('div.stack', await Promise.all([
      statements('Statements about it', '?predicate ?object', `${node.term} ?predicate ?object`),
      statements('Statements that point to it', '?subject ?predicate', `?subject ?predicate ${node.term}`),
    ])),
  ];
}
