// The dataset's commits, newest first, and what each changed.
import { h } from '../lib/dom.js';
import { number } from '../lib/format.js';
import { firstLines, request } from '../lib/http.js';
import { icon } from '../ui/icons.js';
import { pager } from '../ui/paging.js';
import { empty, region } from '../ui/states.js';
import { button, card, pageHeader, stepwise, time } from '../ui/widgets.js';
import { changesView } from './commit.js';
import { openRevert } from './revert.js';

/** @typedef {import('../lib/dataset.js').Dataset} Dataset */
/** @typedef {{dataset: Dataset, session: {canWrite: boolean}, signal: AbortSignal}} Page */
/** @typedef {{id: string, number: number, time: string, actor: string, added: number, removed: number, request?: string}} Commit */

const pageSize = 25;
const mostChanges = 100;

// A row of RDF Patch. Only its object can hold a space.
const patchRow = /^([AD]) (\S+) (\S+) (".*"\S*|<<.*>>|\S+)(?: (\S+))? \.$/s;

/** @param {Page} page */
export async function historyScreen(page) {
  const { dataset, signal } = page;
  /** @param {string} until */
  const read = async (until) => {
    const { commits, earlier } = await dataset.get(['commits'], { until, limit: pageSize }, signal);
    // A commit without an actor has changed nothing that this reader may see.
    return { items: commits.filter((commit) => commit.actor).reverse(), next: earlier };
  };
  const [first, prefixes] = await Promise.all([read(dataset.info.commit.id), dataset.prefixes()]);
  const header = pageHeader('History', 'Every commit that is still retained, as far as you may see it.');
  if (first.items.length === 0 && !first.next) return [header, card(null, empty('history', 'No commits', 'Each write that changes the dataset shows here.'))];
  const list = h('div.groups');
  return [header, card(null, [list, pager(first, read, (commits) => list.append(...commits.map((commit) => commitEntry(page, prefixes, commit))), 'Look further back')])];
}

/** @param {Page} page @param {import('../lib/terms.js').Prefixes} prefixes @param {Commit} commit */
function commitEntry({ dataset, session, signal }, prefixes, commit) {
  const body = () => h('div.changes.stack.tight',
    h('div.row', h('code.faint.grow', commit.id),
      commit.request && h('a', { href: dataset.href(['approvals', commit.request]) }, 'The request that made it'),
      session.canWrite && button('Revert…', () => openRevert(dataset, commit))),
    region(signal, (signal) => changesOf(dataset, prefixes, commit, signal)));
  const details = h('details', { ontoggle: () => details.children.length === 1 && details.append(body()) },
    h('summary', icon('chevron'), h('strong', `Commit ${number(commit.number)}`), h('span', commit.actor),
      h('span.muted.grow', `${number(commit.added)} added, ${number(commit.removed)} removed`), time(commit.time)));
  return details;
}

/** @param {Dataset} dataset @param {Commit} commit @param {AbortSignal} signal */
async function changesOf(dataset, prefixes, commit, signal) {
  const params = { from: commit.number - 1, to: commit.id };
  const { lines, more } = await firstLines(await request(dataset.url(['diff']), { params, headers: { Accept: 'application/rdf-patch' }, signal }), 2 * mostChanges);
  const rows = lines.map((line) => patchRow.exec(line)).filter(Boolean);
  const changes = rows.slice(0, mostChanges).map(([, op, subject, predicate, object, graph]) => ({ op: op === 'A' ? 'add' : 'remove', subject, predicate, object, graph }));
  return [stepwise(changes, 13, (shown) => changesView(dataset, prefixes, shown)), (more || rows.length > mostChanges) && h('p.muted', `Only the first ${mostChanges} changes are listed.`)];
}
