// What a write did, or would do.
import { h } from '../lib/dom.js';
import { number, plural } from '../lib/format.js';
import { inferredGraph } from '../lib/terms.js';
import { reportView } from '../ui/report.js';
import { termView } from '../ui/term.js';
import { diffLine, notice } from '../ui/widgets.js';

/** @typedef {import('../lib/dataset.js').Dataset} Dataset */
/** @typedef {import('../lib/terms.js').Prefixes} Prefixes */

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

/** @param {Dataset} dataset @param {Prefixes} prefixes @param {{op: string, subject: string, predicate: string, object: string, graph?: string}[]} changes */
export function changesView(dataset, prefixes, changes) {
  const term = (text) => [termView(dataset, prefixes, text), ' '];
  const place = (graph) => graph && h('span.muted', graph === inferredGraph ? 'inferred' : `in ${prefixes.shortenAll(graph)}`);
  return h('div', changes.map(({ op, subject, predicate, object, graph }) => diffLine(op === 'add', [subject, predicate, object].map(term), place(graph))));
}

/** @param {Dataset} dataset @param {Prefixes} prefixes @param {{added: number, removed: number, sample?: {added?: [], removed?: []}, report?: {results: unknown[]}}} result of a dry run */
export function previewView(dataset, prefixes, { added, removed, sample = {}, report }) {
  const changes = [...sample.removed ?? [], ...sample.added ?? []];
  return h('div.stack', { role: 'status' },
    notice('info', added + removed > 0 ? `This would add ${plural(added, 'statement')} and remove ${number(removed)}` : 'This would change nothing', h('p', 'Nothing has changed yet.')),
    changes.length > 0 && h('div.stack.tight', changesView(dataset, prefixes, changes), changes.length < added + removed && h('p.muted', `This is a sample of ${changes.length}.`)),
    report?.results.length > 0 && [h('p.muted', 'It would be admitted with these results.'), reportView(dataset, report)]);
}
