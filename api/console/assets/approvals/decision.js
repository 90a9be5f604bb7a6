// What a person can still do to a request: approve, reject or settle it.
import { h } from '../lib/dom.js';
import { codeWords } from '../lib/format.js';
import { readJSON } from '../objects/schema-form.js';
import { form, submitButton } from '../ui/form.js';
import { field, select } from '../ui/widgets.js';
import { outcomeOf } from './parts.js';

const outcomes = [
  ['', 'Choose…'],
  ['succeeded', 'It was done: commit the changes'],
  ['failed', 'Nothing was done'],
  ['compensated', 'It was done, and has been undone'],
];

/** @typedef {Partial<Record<'approve' | 'reject' | 'settle', {outcome: string, reasons?: string[]}>>} Verbs */

const ownWords = new Map([
  ['OWN_REQUEST', 'You proposed this, so someone else must judge it.'],
  ['ALREADY_APPROVED', 'You have approved this, so someone else must judge it.'],
  ['HIDDEN_CHANGES', 'Part of what this changes is hidden from you, so someone who sees all of it must approve it.'],
]);

/** @param {string} verb @param {Verbs['approve']} decision */
function whyNot(verb, { reasons = [] }) {
  const told = reasons.filter((reason) => reason !== 'NO_RULE').map((reason) => codeWords(reason).toLowerCase());
  return h('p.muted', ownWords.get(reasons[0]) ?? `The policy does not let you ${verb} this${told.length > 0 ? `: ${told.join(', ')}` : ''}.`);
}

const allows = (/** @type {Verbs['approve']} */ decision) => decision?.outcome === 'allow';

// In an input, Enter would choose the form's first button, and a verdict must be meant.
export const commentBox = () => h('textarea', { name: 'comment', maxlength: 500, placeholder: 'A comment for the audit trail (optional)', 'aria-label': 'Comment' });

/**
 * The comment is the caller's, so that it outlasts a change to the request. update shows the request as it is now.
 * @param {{dataset: import('../lib/dataset.js').Dataset, session: {actor: string, readOnly?: boolean}}} page
 * @param {{id: string, state: string, actor: string, object: {id: string}, review?: object, verbs: Verbs}} request
 * @param {{comment: HTMLTextAreaElement, update: () => Promise<void>}} editing
 */
export function decisionForm({ dataset, session }, request, { comment, update }) {
  const { approve, reject, settle } = request.verbs;
  // The verbs are read apart from the request, which may have ended in between.
  if (!(request.state === 'outcome_unknown' ? settle : ['needs_approval', 'shadow'].includes(request.state) && approve)) return null;
  if (session.readOnly) return h('div.decision', h('p.muted', 'Your token is read-only, so someone else must judge this.'));
  if (![approve, reject, settle].some(allows)) return h('div.decision', settle ? whyNot('settle', settle) : whyNot('approve or reject', approve));
  const { fields, buttons, extra = () => ({}) } = settle ? settlement() : review(request, session.actor);
  /** @param {string} verb @param {import('../ui/work.js').Work} work */
  async function submit(verb, work) {
    try {
      const decided = await dataset.send('POST', ['requests', request.id, verb], { json: { comment: comment.value.trim(), ...extra() } });
      comment.value = '';
      work.announce(...outcomeOf(decided), () => {});
    } catch (error) {
      // A refusal may have ended the request, or somebody else may have. This form then goes, and cannot show why.
      const now = await dataset.get(['requests', request.id]).catch(() => request);
      if (now.state === request.state && !now.review) throw error;
      work.announce('bad', error.message, () => {});
    }
    await update();
  }
  return h('div.decision', form({ dataset, submit, label: `Your decision on ${request.object.id}` }, [fields, comment], buttons));
}

/**
 * @param {{state: string, actor: string, verbs: Verbs, approvals?: object[], approversNeeded?: number}} request
 * @param {string} reviewer
 * @returns {{fields: unknown, buttons: unknown, extra?: () => object}}
 */
function review({ state, actor, verbs: { approve, reject }, approvals = [], approversNeeded = 1 }, reviewer) {
  const own = actor === reviewer;
  const isLast = approvals.length + 1 >= approversNeeded;
  const [no, yes] = state === 'shadow' ? ['I would not act', 'I would act'] : [own ? 'Withdraw' : 'Reject', isLast ? 'Approve and run' : 'Approve'];
  return {
    fields: !allows(approve) && whyNot('approve', approve),
    buttons: [allows(reject) && submitButton(no, { kind: undefined, value: 'reject' }), allows(approve) && submitButton(yes, { value: 'approve', symbol: 'check' })],
  };
}

function settlement() {
  const state = select(outcomes, '', { name: 'state', required: true });
  const result = h('input.mono', { name: 'result', placeholder: '{}' });
  return {
    fields: [
      h('p.muted', 'The outside service has given no clear answer, and the objects stay reserved. Settle this only if you have found out what the service did.'),
      h('div.columns', field('What happened', state), field('The service’s result as JSON, if it was done', result)),
    ],
    buttons: submitButton('Settle', { value: 'settle' }),
    extra: () => ({ state: state.value, result: result.value.trim() ? readJSON('the result', result.value) : undefined }),
  };
}
