// The queue of action requests.
import { h } from '../lib/dom.js';
import { valueText, words } from '../lib/format.js';
import { refresh } from '../lib/route.js';
import { noOntology } from '../ontology/screen.js';
import { pager } from '../ui/paging.js';
import { empty, failure } from '../ui/states.js';
import { card, linkButton, pageHeader, tabs, time } from '../ui/widgets.js';
import { stateBadge } from './parts.js';
import { requestView } from './request.js';

const queues = new Map([
  ['needs_approval', ['Waiting', 'Nothing is waiting', 'A request shows here when its contract or the policy asks for a second person.']],
  ['outcome_unknown', ['Outcome unknown', 'Every outcome is known', 'A request shows here while an outside service has not said what it did.']],
  ['shadow', ['Shadow', 'No shadow requests', 'An action in the shadow stage is decided and recorded here, but never run.']],
  ['all', ['All', 'No requests yet', 'Propose an action from an object’s page.']],
]);

export async function approvalsScreen(page) {
  const { dataset, parts: [id], params, signal } = page;
  if (!dataset.info.ontology) return [pageHeader('Approvals'), noOntology(page)];
  const state = queues.has(params.get('state')) ? params.get('state') : id ? 'all' : 'needs_approval';
  const read = async (cursor) => {
    const { requests, next_cursor: next } = await dataset.get(['requests'], { state: state === 'all' ? null : state, cursor, limit: 25 }, signal);
    return { items: requests, next };
  };
  const first = await read();
  const [, emptyTitle, emptyText] = queues.get(state);
  const shown = id ?? first.items[0]?.id;
  const detail = shown && await dataset.get(['requests', shown], {}, signal).then((request) => requestView(page, request), (error) => card(null, failure(error, refresh)));
  const list = h('nav.requests', { 'aria-label': 'Requests' });
  const more = pager(first, read, (requests) => list.append(...requests.map((request) => summary(dataset, request, state, request.id === shown))));
  return [
    pageHeader('Approvals', 'Actions that were proposed, why they wait, and what they would change.'),
    tabs('Queues', [...queues].map(([name, [label]]) => [label, dataset.href(['approvals'], { state: name }), name === state])),
    shown || first.next
      ? h('div.split.queue', card(null, [first.items.length === 0 && h('p.muted.padded', `${emptyTitle}.`), list, more]), detail)
      : card(null, empty('approvals', emptyTitle, emptyText, linkButton('Browse objects', dataset.href(['objects'])))),
  ];
}

function summary(dataset, request, state, current) {
  const evidence = Object.entries(request.evidence ?? {}).slice(0, 1).map(([name, value]) => `${words(name).toLowerCase()} ${valueText(value)}`);
  return h('a', { href: dataset.href(['approvals', request.id], { state }), 'aria-current': current && 'true' },
    h('span.row', h('strong.grow', words(request.action)), stateBadge(request.state)),
    h('span', [request.object.id, ...evidence].join(' · ')),
    h('small.muted', request.actor, ' · ', time(request.created)));
}
