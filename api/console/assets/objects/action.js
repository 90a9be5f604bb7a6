// Proposing an action. The same arguments are rehearsed first, and only then can they be proposed.
import { consequences, outcomeOf, reasonsOf } from '../approvals/parts.js';
import { fill, h } from '../lib/dom.js';
import { words } from '../lib/format.js';
import { go, refresh } from '../lib/route.js';
import { form, openDialog, submitButton } from '../ui/form.js';
import { button, notice, toast } from '../ui/widgets.js';
import { schemaInputs } from './schema-form.js';

const forecasts = {
  allow: ['good', 'Policy allows this without an approver'],
  needs_approval: ['warn', 'This would wait for an approver'],
  deny: ['bad', 'Policy would deny this'],
};

/**
 * Says what the stage or the kill switch would do with a proposal, of which a dry run knows nothing.
 * @param {string} action
 * @param {{stage: string, stages?: Record<string, string>, suspension?: {owner: string, reason?: string}}} controls
 * @returns {{title: string, refuses: boolean} | null}
 */
function obstacleTo(action, { stage, stages = {}, suspension }) {
  const own = Object.hasOwn(stages, action) ? stages[action] : stage;
  if (own === 'shadow') return { title: 'This would only be recorded: the action is in shadow, where nothing is run', refuses: false };
  if (own === 'read_only') return { title: 'This would be refused: the action is at the read-only stage', refuses: true };
  return suspension ? { title: `This would be refused: actions are suspended${suspension.reason ? ` (${suspension.reason})` : ''}`, refuses: true } : null;
}

const randomKey = () => `console-${crypto.getRandomValues(new BigUint64Array(2)).join('-')}`;

export function openAction(dataset, action, object) {
  const inputs = schemaInputs(action.input, [action.idParam, action.versionParam]);
  const target = Object.fromEntries([[action.idParam, object.id], [action.versionParam, object.version]].filter(([name]) => name));
  const preview = h('div.stack.problem', { role: 'status' });
  const propose = submitButton('Propose', { value: 'propose', disabled: true });
  const proposal = () => ({ action_type: action.name, object_id: object.id, params: { ...inputs.values(), ...target }, read_at: dataset.info.commit.id });
  // One key for as long as the arguments stay the same, so that trying again cannot act twice.
  let key = randomKey();
  function forget() {
    key = randomKey();
    propose.disabled = true;
    fill(preview);
  }
  /** @param {import('../lib/http.js').Fault} error */
  function offerReload(error) {
    if (error.code !== 'STALE_VERSION') throw error;
    propose.disabled = true;
    const changed = error.details?.changed?.map(({ object: id, field }) => h('li', field ? `${words(field)} of ${id}` : id));
    fill(preview, notice('warn', 'The facts have changed since this page was loaded', h('ul', changed), button('Load it again', refresh)));
  }
  /** @param {string} verb @param {import('../ui/work.js').Work} work */
  async function submit(verb, work) {
    const [dryRun, sentKey] = [verb !== 'propose', key];
    const request = await dataset.send('POST', ['requests'], { json: { ...proposal(), idempotency_key: key, dry_run: dryRun } })
      .catch((error) => (work.isInView ? offerReload(error) : Promise.reject(error)));
    if (!request) return undefined;
    if (request.duplicate) toast('The same request was already waiting', { tone: 'info' });
    if (!dryRun) return work.end(...outcomeOf(request), () => go(dataset.href(['approvals', request.id])));
    const obstacle = obstacleTo(action.name, await dataset.get(['controls']));
    if (sentKey !== key) return undefined;
    const [tone, title] = forecasts[request.decision.outcome];
    propose.disabled = request.state === 'denied' || Boolean(obstacle?.refuses);
    const verdict = obstacle
      ? notice(obstacle.refuses ? 'bad' : 'info', obstacle.title, h('p', `Otherwise: ${title.toLowerCase()}.`), reasonsOf(request))
      : notice(tone, title, reasonsOf(request));
    return fill(preview, verdict, consequences(dataset, request)).scrollIntoView({ block: 'nearest' });
  }
  openDialog(`${words(action.name)}: ${object.id}`, (close) => form({ dataset, submit, label: `Your proposal on ${object.id}` },
    [h('p.muted', action.description), h('div.stack', { oninput: forget }, inputs.elements), preview],
    [button('Cancel', close, { kind: 'quiet' }), submitButton('Preview', { kind: undefined, value: 'preview' }), propose]));
}
