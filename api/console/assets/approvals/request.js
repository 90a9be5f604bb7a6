// One action request in full.
import { h } from '../lib/dom.js';
import { sentence, words } from '../lib/format.js';
import { objectLink } from '../ui/term.js';
import { card, facts, notice, time } from '../ui/widgets.js';
import { decisionForm } from './decision.js';
import { consequences, membersView, reasonsOf, requestBadge, section } from './parts.js';

const pastTense = { approve: 'Approved by', reject: 'Rejected by', settle: 'Settled by' };
const verdicts = { allow: ['good', 'Policy allowed it'], needs_approval: ['warn', 'It needs approval'], deny: ['bad', 'Policy denied it'] };
const fates = { unjudged: 'Not judged yet', waiting: 'It cannot be judged yet', needs_approval: 'It waits for an approver', accepted: 'Accepted', refused: 'Refused' };

export function requestView(page, request, editing) {
  const { dataset } = page;
  const { decision, error, fate, origin, params, result, approvals = [] } = request;
  const word = (review) => review && [pastTense[review.verb], [review.actor, ' ', time(review.time), review.comment && h('p.muted', `“${review.comment}”`)]];
  const [tone, verdict] = verdicts[decision?.outcome] ?? [];
  const isDecisive = { allow: 'succeeded', needs_approval: 'needs_approval', deny: 'denied' }[decision?.outcome] === request.state;
  return card([words(request.action), h('span.muted', 'on'), objectLink(dataset, request.object)], [
    h('div.padded.stack',
      error && notice('bad', sentence(error.message), h('code.code', error.code)),
      request.warnings?.map((warning) => notice('warn', sentence(warning))),
      request.state === 'shadow' && notice('info', 'It was only recorded: at the shadow stage nothing is run'),
      decision && notice(isDecisive ? tone : 'plain', isDecisive || decision.outcome !== 'needs_approval' ? verdict : 'It needed approval', reasonsOf(request)),
      h('div.columns.wide',
        h('div.stack', consequences(dataset, request)),
        h('div.stack',
          section('Parameters', request.erased ? h('p.muted', 'Erased under the retention setting.') : params && membersView(dataset, params)),
          section('Result', result && membersView(dataset, result)),
          section('Record', facts([
            ['Proposed by', [request.actor, ' ', time(request.created)]],
            ...approvals.map(word), !(approvals.length > 0 && request.review?.time === approvals.at(-1).time) && word(request.review), word(request.settlement),
            request.state === 'needs_approval' && request.approversNeeded > 1 && ['Approvers', `${approvals.length} of ${request.approversNeeded}`],
            request.escalatedTo && ['Escalated to', request.escalatedTo],
            request.state === 'needs_approval' && ['Expires', time(request.expires)],
            origin && ['From enclave', [origin.authority, ', as ', h('code', origin.request), origin.performed && ', which has made the outside calls']],
            request.commitKind && ['At the core', [fates[fate?.outcome ?? 'unjudged'], fate?.reason && h('p.muted', sentence(fate.reason))]],
            ['Decided on', request.object.version && `version ${request.object.version} of the object`],
            ['Request', h('a', { href: dataset.href(['operations', 'audit'], { request: request.id }), title: 'Its audit trail' }, h('code', request.id))],
          ]))))),
    decisionForm(page, request, editing),
  ], requestBadge(request));
}
