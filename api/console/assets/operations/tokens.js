// The server's tokens: listing, creating and revoking them.
import { h } from '../lib/dom.js';
import { valueText } from '../lib/format.js';
import { get, path, send } from '../lib/http.js';
import { refresh } from '../lib/route.js';
import { readJSON } from '../objects/schema-form.js';
import { form, openDialog, submitButton } from '../ui/form.js';
import { badge, button, card, checkbox, field, stepwise, table, time } from '../ui/widgets.js';

/**
 * @typedef {{id: string, actor: string, created: string, expires?: string, roles?: string[], datasets?: string[],
 *   attributes?: Record<string, unknown>, readOnly?: boolean}} Token
 */

/** @param {{signal: AbortSignal}} page */
export async function tokensView({ signal }) {
  const { tokens } = await get('v1/tokens', { signal });
  const list = stepwise(tokens, 50, (shown) => table(['Actor', 'Roles and attributes', 'Datasets', 'Created', 'Expires', ''], shown.map(tokenRow), 'labelled'));
  return card('Tokens of this server', h('div.last-right', list), button('Create…', openCreation, { kind: 'primary', symbol: 'plus' }));
}

/** @param {Token} token */
function tokenRow(token) {
  const { actor, roles = [], attributes = {}, datasets, readOnly, created, expires } = token;
  return [
    h('strong', actor),
    h('span.values', roles.map((role) => badge(role, 'info')), Object.entries(attributes).map(([name, value]) => h('code', `${name}=${valueText(value)}`)), readOnly && badge('Read-only')),
    datasets?.join(', ') ?? 'All', time(created), expires ? time(expires) : 'Never',
    button('Revoke…', () => openRevocation(token), { 'aria-label': `Revoke the token of ${actor}` }),
  ];
}

/** @param {Token} token */
function openRevocation({ id, actor }) {
  const submit = async (_, work) => {
    await send('DELETE', path('v1', 'tokens', id));
    work.announce('good', 'revoked', refresh);
  };
  openDialog(`Revoke the token of ${actor}`, (close) => form({ submit, label: `Revoking the token of ${actor}` },
    h('p', 'Whoever uses ', h('code', id), ' loses access at once, and its sessions end. This cannot be undone.'),
    [button('Cancel', close), submitButton('Revoke', { kind: 'danger' })]));
}

function openCreation() {
  const [actor, roles, datasets] = ['actor', 'roles', 'datasets'].map((name) => h('input', { name, required: name === 'actor', spellcheck: 'false' }));
  const attributes = h('input.mono', { name: 'attributes', placeholder: '{"region": "KR"}', spellcheck: 'false' });
  const [expires, readOnly] = [h('input', { name: 'expires', type: 'datetime-local' }), checkbox('Read-only')];
  const listed = (input) => (input.value.trim() ? input.value.split(/[\s,]+/).filter(Boolean) : undefined);
  async function submit(_, work) {
    const created = await send('POST', 'v1/tokens', { json: {
      actor: actor.value.trim(), roles: listed(roles), datasets: listed(datasets), readOnly: readOnly.control.checked,
      attributes: attributes.value.trim() ? readJSON('the attributes', attributes.value) : undefined,
      expires: expires.value ? new Date(expires.value).toISOString() : undefined,
    } });
    work.end('warn', 'it was created, but its secret cannot be shown any more: revoke it', () => showSecret(created));
  }
  openDialog('Create a token', (close) => form({ submit, label: 'Your new token' }, [
    field('Actor', actor), field('Roles', roles, 'With commas between them.'), field('Attributes', attributes, 'A JSON object, for the policy.'),
    field('Datasets', datasets, 'Leave it empty for all.'), field('Expires', expires), readOnly,
  ], [button('Cancel', close), submitButton('Create')]));
}

/** @param {Token & {token: string}} created */
function showSecret({ actor, token }) {
  refresh(); // It closes every dialog at once, so it comes first.
  openDialog(`The token of ${actor}`, (close) => h('div.stack', h('p', 'Copy it now. The server keeps only its hash, so it cannot be shown again.'),
    h('pre.document', token), h('div.row.end', button('Done', close))));
}
