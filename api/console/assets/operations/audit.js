// The audit trail, newest first, and the check of its hash chain.
import { fill, h, save } from '../lib/dom.js';
import { plural, sentence, words } from '../lib/format.js';
import { request } from '../lib/http.js';
import { replaceAddress } from '../lib/route.js';
import { stateBadge } from '../approvals/parts.js';
import { form, openDialog, submitButton } from '../ui/form.js';
import { pagedTable } from '../ui/paging.js';
import { empty, Region } from '../ui/states.js';
import { objectLink } from '../ui/term.js';
import { button, field, notice, select, time } from '../ui/widgets.js';

const kinds = [
  'proposal', 'dry_run', 'refusal', 'duplicate', 'review', 'escalation', 'invalidation', 'execution', 'expiry', 'settlement', 'control',
  'erasure', 'source', 'fate', 'bundle',
];
const pageSize = 50;
// The API examines so many events for one answer, and gives so many.
const [mostExamined, mostListed] = [20_000, 1000];
// A page that has found something ends after this many events, so that it can be shown.
const patience = 100_000;

export async function auditView({ dataset, session, params, signal }) {
  const events = new Region(signal);
  const controls = [
    select([['', 'Every kind'], ...kinds.map((kind) => [kind, words(kind)])], params.get('kind'), { name: 'kind' }),
    ...['actor', 'object', 'request'].map((name) => h('input', { name, value: params.get(name) })),
    ...['since', 'until'].map((name) => h('input', { type: 'date', name, value: params.get(name) })),
  ];
  const asked = () => Object.fromEntries(controls.map((control) => [control.name, control.value.trim()]));
  const midnight = (date) => date && new Date(`${date}T00:00`).toISOString();
  const filter = () => ({ ...asked(), since: midnight(asked().since), until: midnight(asked().until) });
  const list = () => events.show((signal) => eventsTable(dataset, filter(), signal));
  const onchange = () => {
    replaceAddress(dataset.href(['operations', 'audit'], asked()));
    list();
  };
  const labelled = controls.map((control) => field({ since: 'From', until: 'Before' }[control.name] ?? words(control.name), control));
  return h('div.stack', chainCard(dataset, session, filter), h('div.card', h('div.toolbar.top.columns', { onchange }, labelled), list()));
}

function chainCard(dataset, session, filter) {
  const verdict = h('div.problem', { role: 'status' });
  async function submit(verb) {
    if (verb === 'export') {
      const response = await request(dataset.url(['audit', 'export']), { params: filter(), headers: { Accept: 'application/x-ndjson' } });
      const whole = session.roles.includes('admin') && !Object.values(filter()).some(Boolean);
      save(await response.blob(), `${dataset.name}-audit${whole ? '' : '-excerpt'}.jsonl`);
      return fill(verdict, !whole && notice('info', 'This export is an excerpt',
        h('p', 'It has only the events that match and that you may read. Only an admin’s export without a filter can be verified as a chain.')));
    }
    if (verb === 'head') return save(await (await request(dataset.url(['audit', 'head']))).blob(), `${dataset.name}-audit-head.json`);
    fill(verdict);
    const { valid, events, erased, problem } = await dataset.get(['audit', 'verify']);
    return fill(verdict, valid
      ? notice('good', `The chain is intact: ${plural(events, 'event')} verified`, erased > 0 && h('p', `The arguments of ${plural(erased, 'event')} have been erased.`))
      : notice('bad', 'The chain is broken', h('p', sentence(problem))));
  }
  return form({ dataset, submit }, [h('div.row',
    h('p.muted.grow', 'Each event holds the hash of the one before it, so a change to any of them can be found.'),
    submitButton('Export', { kind: undefined, value: 'export', symbol: 'download' }),
    submitButton('Signed head', { kind: undefined, value: 'head', symbol: 'download', title: 'Kept elsewhere, it shows any later change to the events so far' }),
    submitButton('Verify the chain', { value: 'verify', symbol: 'quality' })), verdict]);
}

async function eventsTable(dataset, filter, signal) {
  async function between(after, end) {
    const found = [];
    do {
      const { entries, next } = await dataset.get(['audit'], { ...filter, after, limit: Math.min(end - after, mostListed) }, signal);
      found.push(...entries.filter(({ event }) => event.sequence <= end));
      after = next;
    } while (after < end);
    return found;
  }
  // The API lists forwards, so going back means asking for ever earlier and wider windows of numbers.
  async function read(from) {
    const items = [];
    let end = from;
    for (let width = pageSize; end > 0 && items.length < pageSize && (items.length === 0 || from - end < patience); width = Math.min(4 * width, mostExamined)) {
      const after = Math.max(0, end - width);
      items.push(...(await between(after, end)).reverse());
      end = after;
    }
    return items.length > pageSize ? { items: items.slice(0, pageSize), next: items[pageSize].event.sequence } : { items, next: end };
  }
  const first = await read((await dataset.get(['audit', 'head'], {}, signal)).events);
  if (first.items.length === 0 && !first.next) return empty('clock', 'No events', 'None that you may read matches. Proposals, reviews and changes of controls are all recorded here.');
  return pagedTable(['Event', 'When', 'Actor', 'Kind', 'What', 'Outcome'], first, read, (entry) => eventRow(dataset, entry), 'stacked');
}

function eventRow(dataset, entry) {
  const { sequence, kind, actor, action, object, note, state, error, review, fate, request: id } = entry.event;
  const comment = ['review', 'settlement'].includes(kind) && entry.arguments?.comment;
  const inFull = () => openDialog(`Event ${sequence}`, () => h('pre.document', JSON.stringify(entry, null, 2)));
  const name = action && (id ? h('a', { href: dataset.href(['approvals', id]) }, words(action)) : words(action));
  return [
    button(`#${sequence}`, inFull, { kind: 'link', title: 'Show the whole event' }), time(entry.event.time), actor,
    kind === 'review' && review ? { approve: 'Approved', reject: 'Rejected' }[review.verb] : words(kind),
    h('span.values', name, object && objectLink(dataset, object), note && h('span', sentence(note)), comment && h('span.muted', `“${comment}”`)),
    h('span.values', state && stateBadge(state), fate && h('span.muted', `${words(fate)} at the core`), error && h('code.muted', error)),
  ];
}
