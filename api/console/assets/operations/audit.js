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
import { button, notice, select, time } from '../ui/widgets.js';

const kinds = [
  'proposal', 'dry_run', 'refusal', 'duplicate', 'review', 'escalation', 'invalidation', 'execution', 'expiry', 'settlement', 'control',
  'erasure', 'source',
];
const pageSize = 50;
const windowSize = 500;
const windowsPerPage = 10;

export async function auditView({ dataset, params, signal }) {
  const events = new Region(signal);
  const controls = [
    select([['', 'Every kind'], ...kinds.map((kind) => [kind, words(kind)])], params.get('kind'), { name: 'kind', 'aria-label': 'Kind' }),
    ...['actor', 'object', 'request'].map((name) => h('input', { name, value: params.get(name), placeholder: words(name), 'aria-label': words(name) })),
  ];
  const filter = () => Object.fromEntries(controls.map((control) => [control.name, control.value.trim()]));
  const list = () => events.show(() => eventsTable(dataset, filter(), signal));
  const onchange = () => {
    replaceAddress(dataset.href(['operations', 'audit'], filter()));
    list();
  };
  return h('div.stack', chainCard(dataset, filter), h('div.card', h('div.toolbar.top.columns', { onchange }, controls), list()));
}

function chainCard(dataset, filter) {
  const verdict = h('div.problem', { role: 'status' });
  async function submit(verb) {
    if (verb === 'export') {
      const response = await request(dataset.url(['audit', 'export']), { params: filter(), headers: { Accept: 'application/x-ndjson' } });
      return save(await response.blob(), `${dataset.name}-audit.jsonl`);
    }
    fill(verdict);
    const { valid, events, erased, problem } = await dataset.get(['audit', 'verify']);
    return fill(verdict, valid
      ? notice('good', `The chain is intact: ${plural(events, 'event')} verified`, erased > 0 && h('p', `The arguments of ${plural(erased, 'event')} have been erased.`))
      : notice('bad', 'The chain is broken', h('p', sentence(problem))));
  }
  return form({ dataset, submit }, [h('div.row',
    h('p.muted.grow', 'Each event holds the hash of the one before it, so a change to any of them can be found.'),
    submitButton('Export', { kind: undefined, value: 'export', symbol: 'download' }),
    submitButton('Verify the chain', { value: 'verify', symbol: 'quality' })), verdict]);
}

async function eventsTable(dataset, filter, signal) {
  // The API lists forwards, so going back means asking for ever earlier windows of numbers.
  async function read(end) {
    const items = [];
    for (let i = 0; i < windowsPerPage && end > 0 && items.length < pageSize; i++) {
      const after = Math.max(0, end - (i ? windowSize : pageSize));
      const { entries } = await dataset.get(['audit'], { ...filter, after, limit: end - after }, signal);
      items.push(...entries.filter(({ event }) => event.sequence <= end).reverse());
      end = after;
    }
    return { items, next: end };
  }
  const first = await read((await dataset.get(['audit', 'head'], {}, signal)).events);
  if (first.items.length === 0 && !first.next) return empty('clock', 'No events', 'None that you may read matches. Proposals, reviews and changes of controls are all recorded here.');
  return pagedTable(['Event', 'When', 'Actor', 'Kind', 'What', 'Outcome'], first, read, (entry) => eventRow(dataset, entry));
}

function eventRow(dataset, entry) {
  const { sequence, kind, actor, action, object, note, state, error, request: id } = entry.event;
  const inFull = () => openDialog(`Event ${sequence}`, () => h('pre.document', JSON.stringify(entry, null, 2)));
  const name = action && (id ? h('a', { href: dataset.href(['approvals', id]) }, words(action)) : words(action));
  return [
    button(`#${sequence}`, inFull, { kind: 'link', title: 'Show the whole event' }), time(entry.event.time), actor, words(kind),
    h('span.values', name, object && objectLink(dataset, object), note && h('span', sentence(note))),
    h('span.values', state && stateBadge(state), error && h('code.muted', error)),
  ];
}
