// The queue of action requests.
import { fill, h } from '../lib/dom.js';
import { valueText, words } from '../lib/format.js';
import { keepCurrent } from '../lib/live.js';
import { refresh } from '../lib/route.js';
import { noOntology } from '../ontology/screen.js';
import { pager } from '../ui/paging.js';
import { empty, failure } from '../ui/states.js';
import { card, linkButton, pageHeader, tabs, time } from '../ui/widgets.js';
import { commentBox } from './decision.js';
import { requestBadge } from './parts.js';
import { requestView } from './request.js';

const queues = new Map([
  ['needs_approval', ['Waiting', 'Nothing is waiting', 'A request shows here when its contract or the policy asks for a second person.']],
  ['outcome_unknown', ['Outcome unknown', 'Every outcome is known', 'A request shows here while an outside service has not said what it did.']],
  ['shadow', ['Shadow', 'No shadow requests', 'An action in the shadow stage is decided and recorded here, but never run.']],
  ['mine', ['Mine', 'You have proposed nothing', 'Propose an action from an object’s page.']],
  ['all', ['All', 'No requests yet', 'Propose an action from an object’s page.']],
]);

export async function approvalsScreen(page) {
  const { dataset, session, parts: [id], params, signal } = page;
  if (!dataset.info.ontology) return [pageHeader('Approvals'), noOntology(page)];
  const state = queues.has(params.get('state')) ? params.get('state') : id ? 'all' : 'needs_approval';
  const filter = { all: {}, mine: { actor: session.actor } }[state] ?? { state };
  const read = async (cursor) => {
    const { requests, next_cursor: next } = await dataset.get(['requests'], { ...filter, cursor, limit: 25 }, signal);
    return { items: requests, next };
  };
  // Once a request is in view it stays there, so that no other takes its place under the reviewer's hand.
  let shown = id;
  const [queue, body] = [h('section.card'), h('div')];
  const split = h('div.split.queue', queue);
  async function showQueue(first) {
    const [, emptyTitle, emptyText] = queues.get(state);
    const opens = split.children.length === 1 && (shown ??= first.items[0]?.id);
    const list = h('nav.requests', { 'aria-label': 'Requests' });
    const more = pager(first, read, (requests) => list.append(...requests.map((request) => summary(dataset, request, state, request.id === shown))));
    fill(queue, first.items.length === 0 && h('p.muted.padded', `${emptyTitle}.`), list, more);
    if (!shown && !first.next) fill(body, card(null, empty('approvals', emptyTitle, emptyText, linkButton('Browse objects', dataset.href(['objects'])))));
    else if (!split.parentNode) fill(body, split);
    if (opens) await showRequest(page, shown, split.appendChild(h('div.region')), updateQueue);
  }
  const first = await read();
  const updateQueue = keepCurrent(signal, { first, read, show: showQueue });
  await showQueue(first);
  return [
    pageHeader('Approvals', 'Actions that were proposed, why they wait, and what they would change.'),
    tabs('Queues', [...queues].map(([name, [label]]) => [label, dataset.href(['approvals'], { state: name }), name === state])),
    body,
  ];
}

/** @param {string} id @param {HTMLElement} place @param {() => Promise<void>} updateQueue */
async function showRequest(page, id, place, updateQueue) {
  const read = async () => {
    const [request, verbs] = await Promise.all([['requests', id], ['requests', id, 'verbs']].map((route) => page.dataset.get(route, {}, page.signal)));
    return { ...request, verbs };
  };
  const comment = commentBox();
  try {
    const first = await read();
    const show = (request) => {
      const typing = document.activeElement === comment;
      fill(place, requestView(page, request, { comment, update: () => Promise.all([update(), updateQueue()]) }));
      if (typing) comment.focus();
    };
    const update = keepCurrent(page.signal, { first, read, show });
    show(first);
  } catch (error) {
    fill(place, card(null, failure(error, refresh)));
  }
}

function summary(dataset, request, state, current) {
  const evidence = Object.entries(request.evidence ?? {}).slice(0, 1).map(([name, value]) => `${words(name).toLowerCase()} ${valueText(value)}`);
  return h('a', { href: dataset.href(['approvals', request.id], { state }), 'aria-current': current && 'true' },
    h('span.row', h('strong.grow', words(request.action)), requestBadge(request)),
    h('span', [request.object.id, ...evidence].join(' · ')),
    h('small.muted', request.actor, ' · ', time(request.created),
      request.state === 'needs_approval' && request.approversNeeded > 1 && ` · ${request.approvals?.length ?? 0} of ${request.approversNeeded} approvals`));
}
