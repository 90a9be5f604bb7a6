// The way from a validation result to its mending.
import { h } from '../lib/dom.js';
import { go } from '../lib/route.js';
import { bracketed } from '../lib/terms.js';
import { openEditor } from '../objects/edit.js';
import { readLongLinks } from '../objects/links.js';
import { isAbout, particulars } from '../objects/problems.js';
import { openStatementEditor } from '../objects/statement-editor.js';
import { opener } from '../ui/form.js';
import { pathText, problemView, severityOf } from '../ui/report.js';
import { button, notice } from '../ui/widgets.js';

/** @typedef {import('../lib/dataset.js').Dataset} Dataset */

/** @param {Dataset} dataset @param {import('../objects/problems.js').Result} result */
export const mendButton = (dataset, result) => button('Mend…', opener(() => mend(dataset, result)), { kind: 'link' });

/** @param {Dataset} dataset @param {unknown} [action] */
export function resultNotice(dataset, prefixes, result, action) {
  const { name, tone } = severityOf(result);
  return notice(tone, result.path ? `${name} on ${pathText(prefixes, result)}` : name, h('div.row', h('div.grow', problemView(dataset, prefixes, result, true)), action));
}

// A result about a field opens the object's editor there. Any other opens the statements of its node.
async function mend(dataset, result) {
  // A literal has no statements of its own, so this finds those that hold it.
  if (result.focusNode.startsWith('"')) return go(dataset.href(['query'], { q: `SELECT ?subject ?predicate { ?subject ?predicate ${result.focusNode} }` }));
  const [node, prefixes] = await Promise.all([dataset.get(['node'], { id: bracketed(result.focusNode) }), dataset.prefixes()]);
  const { fields } = node.type ? await dataset.detail(node.type) : { fields: [] };
  if (particulars(result).every((part) => fields.some((field) => !field.inverse && isAbout(field, part)))) {
    const [object, type] = await Promise.all([dataset.get(['objects', node.type, node.id]), dataset.fields(node.type)]);
    return openEditor(dataset, type, object, await readLongLinks(dataset, type, object), [result]);
  }
  const inverse = /^\^<([^<>]*)>$/.exec(result.path ?? '')?.[1];
  return openStatementEditor(dataset, node.term, {
    predicate: inverse ?? (result.pathTree ? undefined : result.path), inverse: Boolean(inverse), reason: resultNotice(dataset, prefixes, result),
  });
}
