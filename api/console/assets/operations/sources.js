// Each source's state and lag, the rows that it holds back, and the edits that it has replaced.
import { fill, h } from '../lib/dom.js';
import { number, plural, sentence, words } from '../lib/format.js';
import { keepCurrent } from '../lib/live.js';
import { bracketed } from '../lib/terms.js';
import { pathText, problemView } from '../ui/report.js';
import { empty } from '../ui/states.js';
import { objectLink, termView } from '../ui/term.js';
import { badge, card, facts, notice, table, time } from '../ui/widgets.js';

/** @typedef {import('../lib/dataset.js').Dataset} Dataset */

/** @param {{dataset: Dataset, signal: AbortSignal}} page */
export async function sourcesView({ dataset, signal }) {
  const read = async () => (await dataset.get(['sources'], {}, signal)).sources.map(({ lagSeconds, ...source }) => ({ ...source, lag: Math.round(Number(JSON.stringify(lagSeconds))) }));
  const element = h('div.stack');
  const show = (sources) => fill(element, sources.length > 0
    ? sources.map((source) => sourceView(dataset, prefixes, source))
    : card(null, empty('database', 'No sources', 'A source keeps a dataset in step with a database or a file. Its mapping is part of the package.')));
  const [first, prefixes] = await Promise.all([read(), dataset.prefixes()]);
  keepCurrent(signal, { first, read, show });
  return show(first);
}

/** @param {Dataset} dataset @param {import('../lib/terms.js').Prefixes} prefixes */
function sourceView(dataset, prefixes, { name, state, problem, syncedAt, lag, tables, heldCount, held, conflictCount, conflicts }) {
  const link = (id) => id && objectLink(dataset, { id });
  const terms = (texts) => h('span.values', texts?.length > 0 ? texts.map((text) => termView(dataset, prefixes, bracketed(text))) : 'Nothing');
  const why = ({ reason, report }) => [sentence(reason), report?.results.length > 0
    && h('ul.causes', report.results.slice(0, 3).map((r) => h('li', h('code', pathText(prefixes, r)), ' ', problemView(dataset, prefixes, r, true))))];
  const listing = (title, total, headings, rows) => rows.length > 0 && [
    h('h3.eyebrow.padded', title, total > rows.length && ` (${number(rows.length)} of ${number(total)})`), table(headings, rows, 'labelled')];
  return card([name, badge(words(state), { current: 'good', starting: 'info' }[state] ?? 'bad')], [
    h('div.padded.stack', problem && notice('bad', sentence(problem)), facts([
      ['Reflects the source as of', syncedAt ? [time(syncedAt), `, a lag of ${plural(lag, 'second')}`] : 'It has not been synced'],
      ['Tables', tables?.map((t) => `${t.name} (${plural(t.rows, 'row')})`).join(', ')],
    ])),
    listing('Rows held back', heldCount, ['Object', 'Table', 'Why'], (held ?? []).map((row) => [link(row.object), row.table, why(row)])),
    listing('Edits that the source has replaced', conflictCount, ['Object', 'Property', 'Edited to', 'The source’s', 'When'],
      (conflicts ?? []).map((c) => [link(c.object), terms([c.property]), terms(c.edited), terms(c.source), time(c.time)])),
  ]);
}
