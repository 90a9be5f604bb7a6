// What a write did.
import { h } from '../lib/dom.js';
import { number, plural } from '../lib/format.js';
import { reportView } from '../ui/report.js';
import { notice } from '../ui/widgets.js';

export const commitText = ({ changed, added, removed }) => (changed ? `Committed: ${plural(added, 'statement')} added, ${number(removed)} removed` : 'Nothing changed');

export function commitView(dataset, result) {
  const { changed, commit, report } = result;
  const found = report?.results.length > 0;
  return h('div.stack', { role: 'status' },
    changed
      ? notice('good', commitText(result), h('code.code', commit.id),
        commit.kind && h('p', 'This stays at the enclave: only actions reach the core, and its next bundle replaces other writes.'))
      : notice('info', 'Nothing changed', h('p', 'The dataset was already in that state.')),
    found && [h('p.muted', 'The write was admitted with these results, which are now tracked under Quality.'), reportView(dataset, report)]);
}
