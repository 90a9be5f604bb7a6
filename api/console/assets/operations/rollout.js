// The kill switch, and how far each action has been rolled out.
import { fill, h } from '../lib/dom.js';
import { number, words } from '../lib/format.js';
import { keepCurrent } from '../lib/live.js';
import { refresh } from '../lib/route.js';
import { form, openDialog, submitButton } from '../ui/form.js';
import { badge, button, card, facts, field, select, table, time } from '../ui/widgets.js';

const stages = new Map([
  ['read_only', 'Only dry runs are answered.'],
  ['shadow', 'Requests are decided and recorded, but never run.'],
  ['supervised', 'Every request waits for an approver.'],
  ['approved', 'Requests run, after approval where the contract or the policy asks for it.'],
  ['autonomous', 'Reversible actions run without the contract’s approval rule. The policy still holds.'],
]);

export async function rolloutView(page) {
  const read = () => page.dataset.get(['controls'], {}, page.signal);
  const [first, { actions }] = await Promise.all([read(), page.dataset.outline()]);
  const element = h('div.stack');
  const show = (controls) => fill(element, controlsView(page, controls, actions));
  keepCurrent(page.signal, { first, read, show });
  return show(first);
}

function controlsView(page, controls, actions) {
  const own = new Map(Object.entries(controls.stages ?? {}));
  const shadow = new Map(Object.entries(controls.shadow ?? {}));
  const change = (action, stage) => page.session.canManage && button('Change', () => openStage(page, action, stage), { 'aria-label': `Change the stage of ${action ?? 'the dataset'}` });
  const rows = [
    [h('strong', 'The dataset'), badge(words(controls.stage), 'info'), '', change(undefined, controls.stage)],
    ...actions.map((action) => [
      words(action), own.has(action) ? badge(words(own.get(action)), 'info') : h('span.muted', 'As the dataset'),
      agreement(shadow.get(action)), change(action, own.get(action) ?? 'inherit'),
    ]),
  ];
  return [
    killSwitch(page, controls),
    card('Rollout stages', h('div.last-right', table(['Action', 'Stage', 'Reviewers’ agreement in shadow', ''], rows, 'labelled')),
      controls.core && h('span.muted', 'The stricter of this enclave’s and the core’s')),
  ];
}

function agreement({ agreed = 0, disagreed = 0 } = {}) {
  const all = agreed + disagreed;
  if (all === 0) return h('span.faint', 'None reviewed');
  return h('span.gauge', h('meter', { max: all, value: agreed, 'aria-hidden': 'true' }), `${Math.floor(100 * agreed / all)}% (${number(agreed)} of ${number(all)})`);
}

function confirmChange(dataset, title, body, confirm, send) {
  const submit = async (_, work) => {
    await send();
    work.announce('good', 'done, and recorded in the audit trail', refresh);
  };
  openDialog(title, (close) => form({ dataset, submit, label: title }, body, [button('Cancel', close), confirm]));
}

function openStage({ dataset }, action, current) {
  const options = [...action ? [['inherit', 'As the dataset']] : [], ...[...stages.keys()].map((stage) => [stage, words(stage)])];
  const stage = select(options, current, { name: 'stage' });
  confirmChange(dataset, `Stage of ${action ? words(action) : 'the dataset'}`,
    [field('Stage', stage), facts([...stages].map(([name, meaning]) => [words(name), meaning]))], submitButton('Set the stage'),
    () => dataset.send('PUT', ['controls', 'stage'], { json: { action, stage: stage.value } }));
}

function killSwitch({ dataset, session }, { suspension, core }) {
  const route = ['controls', 'suspension'];
  const suspend = () => {
    const [owner, reason] = [h('input', { name: 'owner', value: session.actor, required: true }), h('input', { name: 'reason' })];
    confirmChange(dataset, 'Suspend all actions', [field('Owner', owner, 'Who answers for resuming them.'), field('Reason', reason)],
      submitButton('Suspend', { kind: 'danger' }), () => dataset.send('PUT', route, { json: { owner: owner.value, reason: reason.value } }));
  };
  const resume = () => confirmChange(dataset, 'Resume actions', h('p', 'Requests that were under way go on, and new ones are taken.'),
    submitButton('Resume'), () => dataset.send('DELETE', route, { params: { id: suspension.id } }));
  return card(['Kill switch', suspension ? badge('Suspended', 'bad') : badge('Actions are running', 'good')],
    h('div.padded.row', h('div.grow', suspension
      ? facts([['Owner', suspension.owner], ['Reason', suspension.reason], core?.suspension && ['At the core', 'Thrown there, so only a new bundle lifts it'],
        ['Thrown by', [suspension.actor, ' ', time(suspension.time)]],
        ...(suspension.also ?? []).map(({ owner, reason, time: at }) => ['Also', [[owner, reason].filter(Boolean).join(': '), ' ', time(at)]])])
      : h('p.muted', 'Stops every action on this dataset at once. Reading goes on. An admin or an operator can throw it; only an admin can reset it.')),
    suspension ? session.canManage && button('Resume…', resume) : session.canSuspend && button('Suspend…', suspend, { kind: 'danger' })));
}
