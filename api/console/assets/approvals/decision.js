// What a person can still do to a request: approve, reject or settle it.
import { h } from '../lib/dom.js';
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

// In an input, Enter would choose the form's first button, and a verdict must be meant.
export const commentBox = () => h('textarea', { name: 'comment', maxlength: 500, placeholder: 'A comment for the audit trail (optional)', 'aria-label': 'Comment' });

/**
 * The comment is the caller's, so that it outlasts a change to the request. update shows the request as it is now.
 * @param {{dataset: import('../lib/dataset.js').Dataset, session: {actor: string, readOnly?: boolean}}} page
 * @param {{id: string, state: string, actor: string, object: {id: string}, review?: object}} request
 * @param {{comment: HTMLTextAreaElement, update: () => Promise<void>}} editing
 */
export function decisionForm({ dataset, session }, request, { comment, update }) {
  const open = ['needs_approval', 'outcome_unknown'].includes(request.state) || (request.state === 'shadow' && !request.review);
  if (!open || session.readOnly) return null;
  const { fields, buttons, extra = () => ({}) } = request.state === 'outcome_unknown' ? settlement() : review(request, session.actor);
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

/** @returns {{fields: unknown, buttons: unknown, extra?: () => object}} */
function review({ state, actor, approvals = [], approversNeeded = 1 }, reviewer) {
  const own = actor === reviewer;
  const approved = approvals.some((approval) => approval.actor === reviewer);
  const isLast = approvals.length + 1 >= approversNeeded;
  const [no, yes] = state === 'shadow' ? ['I would not act', 'I would act'] : [own ? 'Withdraw' : 'Reject', isLast ? 'Approve and run' : 'Approve'];
  return {
    fields: (own || approved) && h('p.muted', `You ${own ? 'proposed' : 'have approved'} this, so someone else must judge it.`),
    buttons: [submitButton(no, { kind: undefined, value: 'reject' }), !own && !approved && submitButton(yes, { value: 'approve', symbol: 'check' })],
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
