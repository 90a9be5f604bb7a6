// Signing in and out. The page holds only a key to the cookie, never a token.
import { Fault, get, renewableItem, send, sessionItem } from './http.js';
import { replaceAddress } from './route.js';

const sessionPath = 'v1/session';
const authorizationItem = 'ontic.authorization';
let known = { key: null, session: null };

/** Resolves to who is signed in. Its rights only decide what to offer: the server checks them all. */
export async function currentSession() {
  const key = localStorage.getItem(sessionItem);
  if (!key) throw new Fault({ code: 'UNAUTHENTICATED', message: 'not signed in', details: { silent: true } });
  if (known.key !== key) known = { key, session: withRights(await get(sessionPath)) };
  return known.session;
}

/** Resolves to whether the session that has just begun is the last one's actor with the same grant, whose screen may stay. */
export async function isSameUser() {
  const identity = (session) => JSON.stringify({ ...session, expires: undefined, demo: undefined });
  const before = known.session;
  const now = await currentSession().catch(() => null);
  return now !== null && identity(now) === identity(before);
}

function withRights({ roles = [], attributes = {}, demo = [], ...grant }) {
  const has = (...wanted) => !grant.readOnly && wanted.some((role) => roles.includes(role));
  return { ...grant, roles, attributes, demo, canManage: has('admin'), canWrite: has('admin', 'writer'), canSuspend: has('admin', 'operator') };
}

async function start(url, options) {
  const { key, renewable } = await send('POST', url, options);
  localStorage.setItem(renewableItem, renewable ? key : '');
  localStorage.setItem(sessionItem, key);
}

function bearer(token) {
  if (!/^[ -~]+$/.test(token)) throw new Fault({ code: 'UNAUTHENTICATED', message: 'a token has only printable ASCII characters' });
  return { Authorization: `Bearer ${token}` };
}

export const signIn = async (token) => start(sessionPath, { headers: bearer(token) });

export const becomeDemoActor = (actor) => start(`${sessionPath}/demo`, { params: { actor } });

export async function enterDemo(secret) {
  try {
    await start(`${sessionPath}/demo`, { headers: bearer(secret) });
  } catch (error) {
    throw error.retryable ? error : new Fault({ code: 'UNAUTHENTICATED', message: 'this link is not the one that the running demo printed' });
  }
}

/** @returns {Promise<string | undefined>} the identity provider, if the server signs browsers in through one */
export const providerOf = async () => (await get(`${sessionPath}/options`)).issuer;

/**
 * Sends the browser to the identity provider.
 * @param {string} address where to go on from when it is back
 */
export async function leaveForProvider(address) {
  const { url, state, verifier } = await send('POST', `${sessionPath}/authorization`);
  sessionStorage.setItem(authorizationItem, JSON.stringify({ state, verifier, address }));
  location.assign(url);
}

/** Ends the sign-in, if the provider has just sent the browser back. Only the tab that began one can end it. */
export async function returnFromProvider() {
  const answer = new URLSearchParams(location.search);
  if (!answer.has('code') && !answer.has('error')) return;
  const begun = JSON.parse(sessionStorage.getItem(authorizationItem));
  const isOurs = begun !== null && answer.get('state') === begun.state;
  sessionStorage.removeItem(authorizationItem);
  replaceAddress(location.pathname + (isOurs ? begun.address : ''));
  const refused = (message) => new Fault({ code: 'UNAUTHENTICATED', message });
  if (!isOurs) throw refused('that sign-in did not begin in this tab');
  if (answer.has('error')) throw refused(`the identity provider refused: ${answer.get('error_description') ?? answer.get('error')}`);
  await start(`${sessionPath}/code`, { json: { code: answer.get('code'), verifier: begun.verifier } });
}

export async function signOut() {
  const ended = send('DELETE', sessionPath);
  // Without its key the cookie is useless, whatever the server says.
  for (const item of [sessionItem, renewableItem]) localStorage.removeItem(item);
  sessionStorage.clear();
  await ended.catch(() => {});
}
