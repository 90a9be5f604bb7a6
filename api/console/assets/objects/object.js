// One object: what it says, what is wrong with it, and what can be done to it.
import { h } from '../lib/dom.js';
import { shortID, words } from '../lib/format.js';
import { bracketed } from '../lib/terms.js';
import { pathText, severityOf } from '../ui/report.js';
import { region } from '../ui/states.js';
import { valuesView } from '../ui/term.js';
import { badge, button, card, facts, notice, pageHeader, typeDot } from '../ui/widgets.js';
import { openAction } from './action.js';
import { annotationsView } from './annotations.js';
import { openDeletion, openEditor } from './edit.js';
import { historyView } from './history.js';
import { labelOf, longLinkView, readLongLinks } from './links.js';
import { neighboursView } from './neighbours.js';

const mostResults = 5;

export async function objectScreen({ dataset, session, parts: [typeName, id], signal }) {
  const object = await dataset.get(['objects', typeName, id], {}, signal);
  const [type, { actions }, node] = await Promise.all([dataset.fields(object.type), dataset.detail(object.type), dataset.get(['node'], { id: object.id }, signal)]);
  const longLinks = await readLongLinks(dataset, type, object, signal);
  const results = h('div.stack.problem');
  ownResults(dataset, node).then((notices) => results.append(...notices));
  return [
    h('nav.crumbs', { 'aria-label': 'Breadcrumb' }, h('a', { href: dataset.href(['objects']) }, 'Objects'), '/', h('a', { href: dataset.href(['objects', object.type]) }, object.type)),
    pageHeader([typeDot(object.type), h('bdi', labelOf(object) || shortID(object.id))],
      h('span.row', object.version && badge(`Version ${object.version}`), h('code', node.term)),
      session.canWrite && button('Edit', () => openEditor(dataset, type, object, longLinks), { symbol: 'edit' }),
      session.canWrite && button('Delete…', () => openDeletion(dataset, object)),
      !session.readOnly && actions.map((action) => button(words(action.name), () => openAction(dataset, action, object), { kind: 'primary', symbol: 'bolt' }))),
    h('div.stack', results, h('div.object',
      h('div.stack', card('Properties', fieldsView(dataset, object, longLinks)), card('Tags and notes', region(signal, (signal) => annotationsView({ dataset, session, signal }, object)))),
      h('div.stack', card('Neighbours', neighboursView(dataset, type, object, longLinks)), card('History', region(signal, (signal) => historyView(dataset, node, signal)))))),
  ];
}

function fieldsView(dataset, object, longLinks) {
  const pairs = [...Object.entries(object.properties), ...Object.entries(object.links)].map(([name, values]) =>
    [name, [valuesView(dataset, values), object.truncated?.includes(name) && h('small.muted', ' and more')]]);
  for (const [name, link] of longLinks) pairs.push([name, longLinkView(dataset, link)]);
  return pairs.length ? h('div.padded', facts(pairs)) : h('p.muted.padded', 'Nothing is said about this object but its type.');
}

async function ownResults(dataset, node) {
  try {
    const [report, prefixes] = await Promise.all([dataset.violations(), dataset.prefixes()]);
    return report.results.filter((r) => bracketed(r.focusNode) === node.term).slice(0, mostResults).map((r) => {
      const { name, tone } = severityOf(r);
      return notice(tone, r.path ? `${name} on ${pathText(prefixes, r)}` : name, h('p', prefixes.shortenAll(r.message)));
    });
  } catch (error) {
    return [notice('warn', 'Its validation results could not be read', h('p', error.message))];
  }
}
