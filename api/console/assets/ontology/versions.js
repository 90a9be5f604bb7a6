// The ontology's versions, and what differs between two of them.
import { h } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { replaceAddress } from '../lib/route.js';
import { empty, Region } from '../ui/states.js';
import { badge, card, diffLine, select, stepwise, table, time } from '../ui/widgets.js';

export async function versionsView({ dataset, params, signal }) {
  const { number: installed, versions } = await dataset.get(['ontology'], {}, signal);
  const rows = versions.toReversed().map((v) => [
    h('span.row', h('strong', v.number), v.number === installed && badge('Installed', 'good')),
    [v.name, v.version].filter(Boolean).join(' ') || h('span.faint', 'Unnamed'),
    h('code', { title: v.hash }, v.hash.slice(0, 19)), v.actor, time(v.time),
  ]);
  return h('div.stack',
    card(null, stepwise(rows, 10, (shown) => table(['Version', 'Package', 'Content hash', 'Installed by', 'When'], shown, 'labelled'))),
    versions.length > 1
      ? comparison({ dataset, signal }, versions, params.get('from') ?? versions.at(-2).number, params.get('to') ?? installed)
      : card(null, empty('clock', 'Only one version so far', 'Once another is installed, their differences show here.')));
}

function comparison({ dataset, signal }, versions, first, second) {
  const result = new Region(signal);
  const options = versions.map((v) => [String(v.number), `Version ${v.number}`]);
  const [from, to] = [['From', first], ['To', second]].map(([label, n]) => select(options, String(n), { 'aria-label': label, onchange: choose }));
  const chosen = () => ({ from: from.value, to: to.value });
  const compare = () => result.show(async (signal) => differenceView(await dataset.get(['ontology', 'diff'], chosen(), signal)));
  function choose() {
    replaceAddress(dataset.href(['ontology', 'versions'], chosen()));
    compare();
  }
  return card('Differences', compare(), from, h('span.muted', 'to'), to);
}

export function differenceView({ settings, resources, files }) {
  const heading = (change, name) => h('div.row', badge(sentence(change), { added: 'good', removed: 'bad' }[change] ?? 'info'), h('code', name));
  const entries = [
    ...(settings ?? []).map((s) => () => [heading('changed', s.name), diffLine(false, s.from || '(none)'), diffLine(true, s.to || '(none)')]),
    ...(files ?? []).map((f) => () => heading(f.change, f.path)),
    ...(resources ?? []).map((r) => () => [heading(r.change, r.subject), r.removed?.map((line) => diffLine(false, line)), r.added?.map((line) => diffLine(true, line))]),
  ];
  if (entries.length === 0) return h('p.muted.padded', 'There is no difference.');
  return stepwise(entries, 50, (shown) => h('ul.entries', shown.map((entry) => h('li', entry()))));
}
