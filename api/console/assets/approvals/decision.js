// What a person can still do to a request: approve, reject or settle it.
import { h } from '../lib/dom.js';
import { words } from '../lib/format.js';
import { go } from '../lib/route.js';
import { readJSON } from '../objects/schema-form.js';
import { form, submitButton } from '../ui/form.js';
import { field, select, toast } from '../ui/widgets.js';

const outcomes = [
  ['', 'Choose…'],
  ['succeeded', 'It was done: commit the changes'],
  ['failed', 'Nothing was done'],
  ['compensated', 'It was done, and has been undone'],
];

export function decisionForm({ dataset, session }, request) {
  const open = ['needs_approval', 'outcome_unknown'].includes(request.state) || (request.state === 'shadow' && !request.review);
  if (!open || session.readOnly) return null;
  // In an input, Enter would choose the form's first button, and a verdict must be meant.
  const comment = h('textarea', { name: 'comment', maxlength: 500, placeholder: 'A comment for the audit trail (optional)', 'aria-label': 'Comment' });
  const { fields, buttons, extra = () => ({}) } = request.state === 'outcome_unknown' ? settlement() : review(request, request.actor === session.actor);
  async function submit(verb) {
    const { state } = await dataset.send('POST', ['requests', request.id, verb], { json: { comment: comment.value.trim(), ...extra() } });
    toast(`${words(request.action)}: ${words(state).toLowerCase()}`);
    go(dataset.href(['approvals', request.id], { state: request.state }));
  }
  return h('div.decision', form({ dataset, submit }, [fields, comment], buttons));
}

function review({ state, approvals = [], approversNeeded = 1 }, own) {
  const isLast = approvals.length + 1 >= approversNeeded;
  const [no, yes] = state === 'shadow' ? ['I would not act', 'I would act'] : [own ? 'Withdraw' : 'Reject', isLast ? 'Approve and run' : 'Approve'];
  return {
    fields: own && h('p.muted', 'You proposed this, so someone else must judge it.'),
    buttons: [submitButton(no, { kind: undefined, value: 'reject' }), !own && submitButton(yes, { value: 'approve', symbol: 'check' })],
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
