// Puts the reasons for a refusal at the fields that they are about, in plain words.
import { bracketed, parseTerm } from '../lib/terms.js';
import { datatypeWords } from '../ontology/words.js';
import { messageOf } from '../ui/report.js';

/**
 * @typedef {import('./draft.js').Draft} Draft
 * @typedef {{focusNode: string, path: string | null, value: string | null, message: string, component?: string, causes?: Result[]}} Result
 */

/** @param {{predicate: string, inverse?: boolean}} field @param {Result} result */
export const isAbout = ({ predicate, inverse }, result) => result.path === (inverse ? `^<${predicate}>` : predicate);

/** @param {Result} result @returns {Result[]} its causes, if they say better what is wrong with the same node */
export function particulars(result) {
  const isGeneral = !result.path && /#(Node|And)Constraint/.test(result.component) && result.causes?.length > 0;
  return isGeneral ? result.causes.flatMap(particulars) : [result];
}

/** @param {Result} result @param {import('../lib/terms.js').Prefixes} prefixes @param {boolean} namesValue @returns {string} */
function plainly({ message, value, causes = [] }, prefixes, namesValue) {
  const text = messageOf({ message, causes }, prefixes)
    .replace(/^must have at least 1 value, and has 0$/, 'a value is required')
    .replace(/^(?:must have datatype|is not a well-formed) (\S+)$/, (whole, datatype) => (datatypeWords(datatype) ? `must be ${datatypeWords(datatype)}` : whole))
    .replace(/^must be an instance of (?:\w*:)?/, 'must be an object of the type ');
  const term = namesValue && value && parseTerm(bracketed(value));
  const within = causes.map((cause) => [cause.path && prefixes.shortenAll(bracketed(cause.path)), plainly(cause, prefixes, false)].filter(Boolean).join(': '));
  return `${term ? `“${term.kind === 'iri' ? prefixes.shorten(term.value) : term.value}”: ` : ''}${text}${within.length > 0 ? ` (${within.join('; ')})` : ''}`;
}

/**
 * Shows each validation result at its field, and resolves to those that are about no field in the editor.
 * @param {Draft[]} drafts
 * @param {Result[]} results
 */
export async function placeResults(drafts, results) {
  const { dataset } = drafts[0];
  const [prefixes, ...known] = await Promise.all([dataset.prefixes(), ...drafts.map(async (draft) => {
    const [{ term }, { fields }] = await Promise.all([dataset.get(['node'], { id: draft.id }), dataset.detail(draft.type.name)]);
    return { draft, term, fields };
  })]);
  return results.flatMap(particulars).filter((result) => {
    const { draft, fields = [] } = known.find(({ term }) => term === bracketed(result.focusNode)) ?? {};
    const name = fields.find((field) => isAbout(field, result))?.name;
    const editor = draft?.editors.find(({ field }) => field.name === name);
    editor?.problem.add(plainly(result, prefixes, Boolean(editor.field.many)), result.value === null ? undefined : editor.controlOf(parseTerm(bracketed(result.value)).value));
    return !editor;
  });
}

/**
 * Shows at its field that a value could not be read, or that a new object's ID is taken. Resolves to whether it was one of those.
 * @param {Draft[]} drafts
 * @param {import('../lib/http.js').Fault} error
 */
export async function placeError(drafts, error) {
  if (error.code === 'STALE_VERSION') {
    const fresh = drafts.filter((draft) => !draft.object);
    const nodes = await Promise.all(fresh.map((draft) => draft.dataset.get(['node'], { id: draft.id })));
    const taken = fresh.filter((_, i) => nodes[i].type);
    for (const draft of taken) draft.idProblem.add('an object with this ID exists already');
    return taken.length > 0;
  }
  const [, name, wanted] = (error.code === 'INVALID_ARGUMENTS' && /(\S+) (takes .*)/s.exec(error.message)) || [];
  const editors = drafts.flatMap((draft) => draft.editors).filter((editor) => editor.field.name === name && editor.changed);
  if (editors.length === 1) editors[0].problem.add(`this ${wanted}`);
  return editors.length === 1;
}
