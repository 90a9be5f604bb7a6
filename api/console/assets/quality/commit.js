// What a write did.
import { h } from '../lib/dom.js';
import { number, plural } from '../lib/format.js';
import { reportView } from '../ui/report.js';
import { notice } from '../ui/widgets.js';

export function commitView(dataset, { changed, commit, added, removed, report }) {
  const found = report?.results.length > 0;
  return h('div.stack', { role: 'status' },
    changed
      ? notice('good', `Committed: ${plural(added, 'statement')} added, ${number(removed)} removed`, h('code.code', commit.id))
      : notice('info', 'Nothing changed', h('p', 'The dataset was already in that state.')),
    found && [h('p.muted', 'The write was admitted with these results, which are now tracked under Quality.'), reportView(dataset, report)]);
}
