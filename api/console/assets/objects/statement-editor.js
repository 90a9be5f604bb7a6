// Removing and adding the statements of a node, in one commit. It reaches what no field does, blank nodes too.
import { commitText } from '../history/commit.js';
import { h } from '../lib/dom.js';
import { Fault } from '../lib/http.js';
import { refresh } from '../lib/route.js';
import { form, openDialog, submitButton } from '../ui/form.js';
import { button, select, stepwise } from '../ui/widgets.js';
import { omissionsView, readStatements, statementView } from './statements.js';

/** @typedef {import('./statements.js').About} About */

const kinds = [
  ['string', 'Text'], ['language', 'Text in a language'], ['to', 'A link to'], ['from', 'A link from'], ['integer', 'Whole number'], ['decimal', 'Number'],
  ['boolean', 'true or false'], ['date', 'Date'], ['dateTime', 'Date and time'], ['other', 'Another datatype'],
];

/**
 * @param {import('../lib/dataset.js').Dataset} dataset
 * @param {string} term
 * @param {{predicate?: string, inverse?: boolean, reason?: unknown}} [start] the IRI of the predicate that is likely to be added, and why
 */
export async function openStatementEditor(dataset, term, start = {}) {
  const { about, statements, omitted } = await readStatements(dataset, term);
  const isLikely = ({ predicate, subject }) => 2 * Number(predicate === `<${start.predicate}>`) + Number(subject === term);
  const removable = statements.filter((statement) => !statement.protected).sort((a, b) => isLikely(b) - isLikely(a));
  const removed = new Set();
  const tick = (statement) => h('li', h('label.check', h('input', { type: 'checkbox', checked: removed.has(statement), onchange: () => removed.delete(statement) || removed.add(statement) }),
    statementView(about, statement)));
  const additions = [addition(about, start)];
  const rows = h('div.stack.tight', additions[0].element);
  const addRow = () => rows.append(additions[additions.push(addition(about, {})) - 1].element);
  async function submit(_, work) {
    const lines = [
      ...[...removed].map(({ subject, predicate, object, graph = '' }) => `D ${subject} ${predicate} ${object} ${graph} .`),
      ...additions.flatMap(({ triples }) => triples()).map((triple) => `A ${triple} .`),
    ];
    if (lines.length === 0) throw new Fault({ message: 'tick a statement to remove, or fill in one to add' });
    const result = await dataset.send('POST', ['patch'], { body: ['TX .', ...lines, 'TC .', ''].join('\n'), headers: { 'Content-Type': 'application/rdf-patch' } });
    work.announce('good', commitText(result), refresh);
  }
  const name = about.prefixes.shortenAll(term);
  openDialog(`Statements of ${name}`, (close) => form({ dataset, submit, label: `Your edit of ${name}` }, [
    start.reason,
    removable.length > 0 && h('div.stack.tight', h('h3.eyebrow', 'Tick to remove'), stepwise(removable, 12, (shown) => h('ul.statements.removals', shown.map(tick))), omissionsView(about, omitted)),
    h('div.stack.tight', h('h3.eyebrow', 'Add'), rows, h('div', button('Another', addRow, { kind: 'quiet', symbol: 'plus' }))),
  ], [button('Cancel', close), submitButton('Save')]));
}

/** @param {About} about @param {{predicate?: string, inverse?: boolean}} start */
function addition({ prefixes, term }, start) {
  const predicate = h('input.mono', { name: 'predicate', value: start.predicate && prefixes.shorten(start.predicate), placeholder: 'Predicate', 'aria-label': 'Predicate', spellcheck: 'false' });
  const value = h('input', { name: 'value', placeholder: 'Value', 'aria-label': 'Value' });
  const suffix = h('input.short', { name: 'suffix', 'aria-label': 'Language or datatype', hidden: true });
  const kind = select(kinds, start.inverse ? 'from' : 'string', { name: 'kind', 'aria-label': 'Kind of value', onchange: () => {
    suffix.placeholder = { language: 'en', other: 'xsd:gYear' }[kind.value] ?? '';
    suffix.hidden = !suffix.placeholder;
  } });
  function iri(text) {
    const expanded = prefixes.expand(text.trim());
    if (!expanded) throw new Fault({ message: `“${text}” is neither a prefixed name nor an IRI` });
    return `<${expanded}>`;
  }
  const node = () => (/^_:[\w.-]+$/.test(value.value) ? value.value : iri(value.value));
  function literal() {
    const quoted = JSON.stringify(value.value.toWellFormed()); // JSON's escapes are all N-Triples' too
    if (kind.value !== 'language') return `${quoted}^^${kind.value === 'other' ? iri(suffix.value) : `<http://www.w3.org/2001/XMLSchema#${kind.value}>`}`;
    if (!/^[a-z]+(-[a-z\d]+)*$/i.test(suffix.value)) throw new Fault({ message: 'give a language tag, such as en or pt-BR' });
    return `${quoted}@${suffix.value}`;
  }
  function triples() {
    if (value.value === '') return [];
    return [(kind.value === 'from' ? [node(), iri(predicate.value), term] : [term, iri(predicate.value), kind.value === 'to' ? node() : literal()]).join(' ')];
  }
  return { element: h('div.parts.addition', predicate, kind, value, suffix), triples };
}
