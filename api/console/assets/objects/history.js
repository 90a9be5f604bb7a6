// The commits that changed a node.
import { h } from '../lib/dom.js';
import { plural } from '../lib/format.js';
import { icon } from '../ui/icons.js';
import { pager } from '../ui/paging.js';
import { termView } from '../ui/term.js';
import { diffLine, time } from '../ui/widgets.js';

export async function historyView(dataset, node, signal) {
  const prefixes = await dataset.prefixes();
  const read = async (until) => {
    const { commits, earlier } = await dataset.get(['node', 'history'], { id: node.id, until }, signal);
    return { items: commits, next: earlier };
  };
  const term = (text) => termView(dataset, prefixes, text);
  const line = ({ op, subject, predicate, object }) => diffLine(op === 'add',
    subject === node.term ? [term(predicate), ' ', term(object)] : [term(subject), ' ', term(predicate), h('span.muted', ' this')]);
  const entry = ({ id, actor, time: moment, changes, truncated }) => h('details', { open: changes.length <= 6 },
    h('summary', icon('chevron'), h('strong', actor), h('span.muted.grow', plural(changes.length, 'change'), truncated && ' and more'), h('code.faint', id), time(moment)),
    h('div.changes', changes.map(line)));
  const first = await read();
  const list = h('div.groups');
  return [
    first.items.length === 0 && h('p.muted.padded', first.next ? 'No change in the latest commits.' : 'No change in the retained history.'),
    list, pager(first, read, (commits) => list.append(...commits.map(entry)), 'Look further back'),
  ];
}
