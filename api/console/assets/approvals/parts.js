// The parts of an action request that several screens show.
import { h } from '../lib/dom.js';
import { codeWords, sentence, words } from '../lib/format.js';
import { valuesView } from '../ui/term.js';
import { badge, diffLine, facts, notice } from '../ui/widgets.js';

const tones = {
  succeeded: 'good', needs_approval: 'warn', executing: 'info', shadow: 'info',
  outcome_unknown: 'bad', failed: 'bad', denied: 'bad', accepted: 'good', refused: 'bad',
};

export const stateBadge = (state) => badge(words(state), tones[state]);

/** @param {{state: string, commitKind?: string, fate?: {outcome: string}}} request */
const isProvisional = ({ state, commitKind, fate }) => state === 'succeeded' && commitKind && fate?.outcome !== 'accepted';

/** Is stateBadge, but does not let an enclave's own success pass for the core's. */
export const requestBadge = (request) => (isProvisional(request) ? badge('Provisional', 'warn') : stateBadge(request.state));

/**
 * Says in a few words, and with a tone, where a request has got to.
 * @param {{action: string, state: string, commitKind?: string, fate?: {outcome: string}, error?: {message: string}}} request
 * @returns {['good' | 'warn' | 'bad' | 'info', string]}
 */
export function outcomeOf(request) {
  const { action, state, error } = request;
  if (isProvisional(request)) return ['warn', `${words(action)} is provisional until the core has judged it`];
  const tone = error || state === 'compensated' ? 'bad' : tones[state] ?? 'info';
  return [tone, `${words(action)}: ${words(state).toLowerCase()}${error ? `. ${sentence(error.message)}` : ''}`];
}

/** @param {{decision?: {reasons?: string[]}, explanations?: string[]}} request */
export function reasonsOf({ decision, explanations }) {
  const reasons = explanations?.map((text) => sentence(text).replace(/(?<=: )[A-Z][A-Z\d_]+$/, (code) => codeWords(code).toLowerCase())) ?? decision?.reasons?.map(codeWords);
  return reasons?.length > 0 && h('ul.reasons', reasons.map((reason) => h('li', reason)));
}

/** Lists the members of a JSON object, such as parameters or a result. */
export const membersView = (dataset, members) => facts(Object.entries(members).map(([name, value]) => [words(name), valuesView(dataset, value)]));

export const section = (title, content) => content && h('section.stack.tight', h('h3.eyebrow', title), content);

/** What a request costs and changes: the evidence that its contract publishes, and its difference. */
export function consequences(dataset, { evidence, diff = [], commit, hiddenChanges }) {
  const line = (added, field, value) => diffLine(added, h('span.muted', field), ' ', valuesView(dataset, value));
  const isNew = ([, changes]) => changes.some(({ field }) => field === 'type') && !changes.some(({ removed }) => removed);
  const changesTo = ([id, changes]) => h('div.changed-object',
    h('header.row', isNew([id, changes]) && !commit ? [id, badge('New', 'good')] : h('a', { href: dataset.hrefOf({ id }) }, id)),
    changes.map(({ field, removed = [], added = [] }) => [removed.map((v) => line(false, field, v)), added.map((v) => line(true, field, v))]));
  return [
    section('Evidence', evidence && h('div.row', Object.entries(evidence).map(([name, value]) =>
      h('div.card.figure.plain', h('span.muted', words(name)), h('strong', valuesView(dataset, value)))))),
    section('Changes', diff.length > 0 && [...Map.groupBy(diff, (change) => change.object)].sort((a, b) => Number(isNew(a)) - Number(isNew(b))).map(changesTo)),
    hiddenChanges && notice('warn', 'This is not all that it changes', h('p', 'The rest is hidden from you. Unless the policy says otherwise, it needs an approver who sees all of it.')),
  ];
}
