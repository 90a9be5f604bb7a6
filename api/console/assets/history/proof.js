// Why a triple is inferred: its rule, with the premises below it.
import { h } from '../lib/dom.js';
import { plural } from '../lib/format.js';
import { bracketed } from '../lib/terms.js';
import { openDialog } from '../ui/form.js';
import { region } from '../ui/states.js';
import { termView } from '../ui/term.js';
import { badge, notice } from '../ui/widgets.js';

/** @typedef {import('../lib/dataset.js').Dataset} Dataset */
/** @typedef {{subject: string, predicate: string, object: string}} Triple */
/** @typedef {{triple: Triple, rule?: string, shape?: string, premises?: Triple[], unless?: Triple[][], omitted?: number}} Step */

/** @type {[RegExp, string][]} */
const ruleWords = [
  [/^(prp-dom|rdfs2)$/, 'the property’s domain'], [/^(prp-rng|rdfs3)$/, 'the property’s range'], [/^(cax-sco|scm-sco|rdfs9|rdfs11)$/, 'a subclass'],
  [/^(prp-spo1|scm-spo|rdfs5|rdfs7)$/, 'a subproperty'], [/^prp-spo2$/, 'a chain of properties'], [/^prp-trp$/, 'a transitive property'],
  [/^prp-symp$/, 'a symmetric property'], [/^prp-inv/, 'an inverse property'], [/-eqc/, 'an equivalent class'], [/-eqp/, 'an equivalent property'],
  [/^eq-/, 'two names for one thing'], [/^prp-(fp|ifp|key)$/, 'a value that only one thing can have'], [/^cls-/, 'a class’s definition'], [/^sh:/, 'a SHACL rule'],
];

/** @param {Dataset} dataset @param {Step[]} steps */
export function proofView(dataset, prefixes, steps) {
  const keyOf = ({ subject, predicate, object }) => `${subject} ${predicate} ${object}`;
  const byTriple = new Map(steps.map((step) => [keyOf(step.triple), step]));
  const shown = new Set();
  const terms = ({ subject, predicate, object }) => [subject, predicate, object].map((text) => [text ? termView(dataset, prefixes, bracketed(text)) : h('span.muted', 'anything'), ' ']);
  /** @param {Triple} triple */
  function entry(triple) {
    const step = byTriple.get(keyOf(triple));
    if (!step || shown.has(step)) return h('li', terms(triple), badge(step ? 'See above' : 'Stated'));
    shown.add(step);
    const reason = ruleWords.find(([pattern]) => pattern.test(step.rule))?.[1] ?? 'the ontology';
    return h('li', terms(triple),
      h('p.muted', step.rule ? [`follows by ${reason} `, h('code', step.rule), step.shape && [' of ', h('code', prefixes.shorten(step.shape))], ' from:'] : 'is inferred from what you may not see.'),
      h('ul.causes', step.premises?.map(entry), step.unless?.map((patterns) => h('li', 'and there is no ', patterns.map(terms))),
        step.omitted > 0 && h('li.muted', plural(step.omitted, 'more premise'))));
  }
  return h('ul.proof', steps.map((step) => !shown.has(step) && entry(step.triple)));
}

/** @param {Dataset} dataset @param {Triple} triple its terms as in N-Triples */
export function openProof(dataset, { subject, predicate, object }) {
  openDialog('Why this is inferred', () => region(new AbortController().signal, async (signal) => {
    const [prefixes, { status, steps = [], truncated }] = await Promise.all([dataset.prefixes(), dataset.get(['why'], { subject, predicate, object }, signal)]);
    if (status !== 'inferred') return notice('info', status === 'asserted' ? 'This is stated now, so it needs no proof' : 'This no longer holds');
    return [proofView(dataset, prefixes, steps), truncated && h('p.muted', 'The proof goes on beyond these steps, so some premises that are marked as stated are inferred too.')];
  }));
}
