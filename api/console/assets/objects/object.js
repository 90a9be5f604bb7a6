// One object: what it says, what is wrong with it, and what can be done to it.
import { fill, h } from '../lib/dom.js';
import { shortID, words } from '../lib/format.js';
import { bracketed } from '../lib/terms.js';
import { mendButton, resultNotice } from '../quality/mend.js';
import { opener } from '../ui/form.js';
import { region } from '../ui/states.js';
import { valuesView } from '../ui/term.js';
import { badge, button, card, facts, notice, pageHeader, stepwise, typeDot } from '../ui/widgets.js';
import { openAction } from './action.js';
import { annotationsView } from './annotations.js';
import { openDeletion, openEditor } from './edit.js';
import { historyView } from './history.js';
import { labelOf, longLinkView, readLongLinks } from './links.js';
import { neighboursView } from './neighbours.js';
import { Places } from './place.js';
import { openStatementEditor } from './statement-editor.js';
import { isInferred, readStatements, statementsView } from './statements.js';

const firstResults = 2;

export async function objectScreen({ dataset, session, parts: [typeName, id], signal }) {
  const object = await dataset.get(['objects', typeName, id], {}, signal);
  const [type, { actions, fields }, node] = await Promise.all([dataset.fields(object.type), dataset.detail(object.type), dataset.get(['node'], { id: object.id }, signal)]);
  const longLinks = await readLongLinks(dataset, type, object, signal);
  // They come apart from the object, since a large dataset's report takes longer.
  const results = h('div.stack.problem', { 'aria-busy': 'true' });
  ownResults(dataset, session, node).then((notices) => fill(results, notices).removeAttribute('aria-busy'));
  return [
    h('nav.crumbs', { 'aria-label': 'Breadcrumb' }, h('a', { href: dataset.href(['objects']) }, 'Objects'), '/', h('a', { href: new Places({ dataset, session }).href(object.type) }, object.type)),
    pageHeader([typeDot(object.type), h('bdi', labelOf(object) || shortID(object.id))],
      h('span.row', object.version && badge(`Version ${object.version}`), h('code', node.term)),
      session.canWrite && button('Edit', opener(() => openEditor(dataset, type, object, longLinks)), { symbol: 'edit' }),
      session.canWrite && button('Delete…', () => openDeletion(dataset, object)),
      !session.readOnly && actions.map((action) => button(words(action.name), () => openAction(dataset, action, object), { kind: 'primary', symbol: 'bolt' }))),
    h('div.stack', results, h('div.object',
      h('div.stack', card('Properties', fieldsView(dataset, object, longLinks)),
        region(signal, (signal) => statementCards({ dataset, session, signal }, node.term, fields)),
        card('Tags and notes', region(signal, (signal) => annotationsView({ dataset, session, signal }, object)))),
      h('div.stack', card('Neighbours', neighboursView(dataset, type, object, longLinks)), card('History', region(signal, (signal) => historyView(dataset, node, signal)))))),
  ];
}

function fieldsView(dataset, object, longLinks) {
  const pairs = [...Object.entries(object.properties), ...Object.entries(object.links)].map(([name, values]) =>
    [name, [valuesView(dataset, values), object.truncated?.includes(name) && h('small.muted', ' and more')]]);
  for (const [name, link] of longLinks) pairs.push([name, longLinkView(dataset, link)]);
  return pairs.length ? h('div.padded', facts(pairs)) : h('p.muted.padded', 'Nothing is said about this object but its type.');
}

/**
 * @param {{dataset: import('../lib/dataset.js').Dataset, session: {canWrite: boolean}, signal: AbortSignal}} page
 * @param {string} term
 * @param {{predicate: string, inverse?: boolean}[]} fields
 */
async function statementCards({ dataset, session, signal }, term, fields) {
  const { about, statements, omitted } = await readStatements(dataset, term, signal);
  const isCovered = (predicate, inverse) => fields.some((field) => `<${field.predicate}>` === predicate && Boolean(field.inverse) === Boolean(inverse));
  const inferred = statements.filter(isInferred);
  const others = statements.filter((statement) => !isInferred(statement) && !isCovered(statement.predicate, statement.subject !== term));
  return h('div.stack',
    card('Other statements', statementsView(about, others, omitted.filter(({ predicate, inverse }) => !isCovered(predicate, inverse))),
      session.canWrite && button('Change…', opener(() => openStatementEditor(dataset, term)), { kind: 'quiet', 'aria-label': 'Change the statements' })),
    inferred.length > 0 && card('Inferred', statementsView(about, inferred)));
}

async function ownResults(dataset, session, node) {
  try {
    const [report, prefixes] = await Promise.all([dataset.violations(), dataset.prefixes()]);
    const own = report.results.filter((r) => bracketed(r.focusNode) === node.term);
    const view = (r) => resultNotice(dataset, prefixes, r, session.canWrite && mendButton(dataset, r));
    return own.length > 0 ? [stepwise(own, firstResults, (shown) => h('div.stack.tight', shown.map(view)))] : [];
  } catch (error) {
    return [notice('warn', 'Its validation results could not be read', h('p', error.message))];
  }
}
