// Each source's state and lag, the rows that it holds back, and the edits that it has replaced.
import { fill, h } from '../lib/dom.js';
import { number, plural, sentence, words } from '../lib/format.js';
import { keepCurrent } from '../lib/live.js';
import { empty } from '../ui/states.js';
import { objectLink } from '../ui/term.js';
import { badge, card, facts, notice, table, time } from '../ui/widgets.js';

/** @typedef {import('../lib/dataset.js').Dataset} Dataset */

/** @param {{dataset: Dataset, signal: AbortSignal}} page */
export async function sourcesView({ dataset, signal }) {
  const read = async () => (await dataset.get(['sources'], {}, signal)).sources.map(({ lagSeconds, ...source }) => ({ ...source, lag: Math.round(Number(JSON.stringify(lagSeconds))) }));
  const element = h('div.stack');
  const show = (sources) => fill(element, sources.length > 0
    ? sources.map((source) => sourceView(dataset, source))
    : card(null, empty('database', 'No sources', 'A source keeps a dataset in step with a database or a file. Its mapping is part of the package.')));
  const first = await read();
  keepCurrent(signal, { first, read, show });
  return show(first);
}

/** @param {Dataset} dataset */
function sourceView(dataset, { name, state, problem, syncedAt, lag, tables, heldCount, held, conflictCount, conflicts }) {
  const link = (id) => id && objectLink(dataset, { id });
  const listing = (title, total, headings, rows) => rows.length > 0 && [
    h('h3.eyebrow.padded', title, total > rows.length && ` (${number(rows.length)} of ${number(total)})`), table(headings, rows, 'labelled')];
  return card([name, badge(words(state), { current: 'good', starting: 'info' }[state] ?? 'bad')], [
    h('div.padded.stack', problem && notice('bad', sentence(problem)), facts([
      ['Reflects the source as of', syncedAt ? [time(syncedAt), `, a lag of ${plural(lag, 'second')}`] : 'It has not been synced'],
      ['Tables', tables?.map((t) => `${t.name} (${plural(t.rows, 'row')})`).join(', ')],
    ])),
    listing('Rows held back', heldCount, ['Object', 'Table', 'Why'], (held ?? []).map((row) => [link(row.object), row.table, sentence(row.reason)])),
    listing('Edits that the source has replaced', conflictCount, ['Object', 'Property', 'Edited to', 'The source’s', 'When'],
      (conflicts ?? []).map((c) => [link(c.object), c.property, c.edited?.join(', '), c.source?.join(', '), time(c.time)])),
  ]);
}
