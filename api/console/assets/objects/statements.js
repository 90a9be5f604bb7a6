// The statements from and to a node, as RDF has them.
import { openProof } from '../history/proof.js';
import { h } from '../lib/dom.js';
import { number } from '../lib/format.js';
import { inferredGraph } from '../lib/terms.js';
import { termView } from '../ui/term.js';
import { button, stepwise } from '../ui/widgets.js';

/**
 * @typedef {import('../lib/dataset.js').Dataset} Dataset
 * @typedef {{subject: string, predicate: string, object: string, graph?: string, protected?: boolean}} Statement
 * @typedef {{predicate: string, inverse?: boolean, count: number}} Omission
 * @typedef {{dataset: Dataset, prefixes: import('../lib/terms.js').Prefixes, term: string}} About
 */

/** @param {Dataset} dataset @param {string} term @param {AbortSignal} [signal] @returns {Promise<{about: About, statements: Statement[], omitted: Omission[]}>} */
export async function readStatements(dataset, term, signal) {
  const [prefixes, { statements, omitted = [] }] = await Promise.all([dataset.prefixes(), dataset.get(['node', 'statements'], { term }, signal)]);
  return { about: { dataset, prefixes, term }, statements, omitted };
}

/** @param {Statement} statement */
export const isInferred = ({ graph }) => graph === inferredGraph;

/** @param {About} about @param {Statement} statement */
export function statementView({ dataset, prefixes, term: node }, statement) {
  const { subject, predicate, object, graph } = statement;
  const term = (text) => termView(dataset, prefixes, text);
  return h('span.grow', subject === node ? [term(predicate), ' ', term(object)] : [term(subject), ' ', term(predicate), h('span.muted', ' this')],
    graph && !isInferred(statement) && h('small.muted', ` in ${prefixes.shortenAll(graph)}`));
}

/** @param {About} about @param {Omission[]} omitted */
export const omissionsView = ({ prefixes }, omitted) => omitted.slice(0, 20).map(({ predicate, inverse, count }) =>
  h('p.muted', `${number(count)} more ${inverse ? 'lead here by' : 'have'} ${prefixes.shortenAll(predicate)}. A query can list them.`));

/** @param {About} about @param {Statement[]} statements @param {Omission[]} [omitted] */
export function statementsView(about, statements, omitted = []) {
  if (statements.length + omitted.length === 0) return h('p.muted.padded', 'None that you may see.');
  const entry = (statement) => h('li.row', statementView(about, statement),
    isInferred(statement) && button('Why?', () => openProof(about.dataset, statement), { kind: 'link', title: 'This is inferred. Show its proof' }));
  return [stepwise(statements, 15, (shown) => h('ul.statements.padded', shown.map(entry))), omitted.length > 0 && h('div.padded', omissionsView(about, omitted))];
}
