// Signing in and out. The page holds only a key to the cookie, never a token.
import { Fault, get, send, sessionItem } from './http.js';

const sessionPath = 'v1/session';
let known = { key: null, session: null };

/** Resolves to who is signed in. Its rights only decide what to offer: the server checks them all. */
export async function currentSession() {
  const key = localStorage.getItem(sessionItem);
  if (!key) throw new Fault({ code: 'UNAUTHENTICATED', message: 'not signed in', details: { silent: true } });
  if (known.key !== key) known = { key, session: withRights(await get(sessionPath)) };
  return known.session;
}

function withRights({ roles = [], attributes = {}, demo = [], ...grant }) {
  const has = (...wanted) => !grant.readOnly && wanted.some((role) => roles.includes(role));
  return { ...grant, roles, attributes, demo, canManage: has('admin'), canWrite: has('admin', 'writer'), canSuspend: has('admin', 'operator') };
}

async function start(url, options) {
  localStorage.setItem(sessionItem, (await send('POST', url, options)).key);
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

export async function signOut() {
  const ended = send('DELETE', sessionPath);
  localStorage.removeItem(sessionItem); // without its key the cookie is useless, whatever the server says
  sessionStorage.clear();
  await ended.catch(() => {});
}
