// The way from a validation result to its mending.
import { h } from '../lib/dom.js';
import { go } from '../lib/route.js';
import { bracketed } from '../lib/terms.js';
import { mostEdited, openEditor } from '../objects/edit.js';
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
  const reason = resultNotice(dataset, prefixes, result);
  const parts = particulars(result).flatMap((part) => (part.path ? [part] : part.causes ?? [part]));
  const concerned = parts.map((part) => fields.find((field) => !field.inverse && isAbout(field, part)));
  if (concerned.every(Boolean)) {
    const [object, type] = await Promise.all([dataset.get(['objects', node.type, node.id]), dataset.fields(node.type)]);
    const longLinks = await readLongLinks(dataset, type, object);
    const isEditable = ({ name }) => !object.truncated?.includes(name) || longLinks.get(name)?.count <= mostEdited;
    if (concerned.every(isEditable)) return openEditor(dataset, type, object, longLinks, { result, view: reason });
    // Among so many values, neither editor might list the one in question.
    const triple = [result.focusNode, result.path, result.value].map((term) => term && bracketed(term));
    if (triple.every((term) => term && !term.startsWith('_:'))) {
      return go(dataset.href(['query'], { q: `DELETE WHERE { ${triple.join(' ')} } ;\nDELETE WHERE { GRAPH ?graph { ${triple.join(' ')} } }` }));
    }
  }
  const inverse = /^\^<([^<>]*)>$/.exec(result.path ?? '')?.[1];
  return openStatementEditor(dataset, node.term, {
    predicate: inverse ?? (result.pathTree ? undefined : result.path), inverse: Boolean(inverse), reason,
  });
}
