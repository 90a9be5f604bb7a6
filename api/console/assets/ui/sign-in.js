// Signing in: on a screen of its own, or over a screen whose session has ended, which keeps what was typed there.
import { fill, h } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { refresh } from '../lib/route.js';
import { isSameUser, leaveForProvider, providerOf, signIn } from '../lib/session.js';
import { form, openDialog, submitButton } from './form.js';
import { button, field, notice } from './widgets.js';

/** The addresses of a tab that is opened only to sign in through the provider, before and after it has. */
export const [signingIn, signedIn] = ['#sign-in', '#signed-in'];

/**
 * @param {() => unknown} done is called when a token has been accepted
 * @param {() => Promise<unknown>} useProvider
 */
function ways(done, useProvider) {
  const token = h('input', { type: 'password', name: 'token', required: true, autocomplete: 'off' });
  const byToken = submitButton('Sign in');
  const provider = h('div.stack.problem', { 'aria-busy': 'true' });
  providerOf().catch(() => {}).then((issuer) => {
    provider.removeAttribute('aria-busy');
    if (!issuer) return;
    byToken.classList.remove('primary');
    fill(provider, form({ submit: useProvider }, submitButton(`Sign in with ${new URL(issuer).host}`)), h('p.divider', 'or with a token'));
  });
  const submit = async () => {
    await signIn(token.value.trim()).catch((error) => Promise.reject(Object.assign(error, { details: { signingIn: true } })));
    await done();
  };
  const hint = ['An admin makes one with ', h('code', 'ontic token create'), '. The first is in ', h('code', 'admin.token'), ' in the data directory.'];
  return h('div.stack.sign-in-ways', provider, form({ submit }, field('Token', token, hint), byToken));
}

/** @param {Error | null} reason the error that ended the last session */
export function signInScreen(reason) {
  document.title = 'Sign in · Ontic';
  return h('main.sign-in', h('div.card.stack',
    h('img', { src: 'console/icon.svg', alt: '', width: 40, height: 40 }),
    h('div', h('h1', 'Sign in to Ontic'), h('p.muted', 'Who you are decides what you see and can do.')),
    reason && notice('warn', 'Please sign in again', h('p', sentence(reason.message))),
    ways(refresh, () => leaveForProvider(location.hash))));
}

/** Takes up a session that has begun in this tab or in another. Only its own user may go on with the screen. */
export async function resume() {
  if (document.querySelector('main.sign-in') || !await isSameUser()) return refresh();
  document.querySelector('.sign-in-ways')?.closest('dialog').close();
  for (const warning of document.querySelectorAll('[data-session-ended]')) warning.remove();
  // A part that could not be read has to be read again.
  return document.querySelector('main .empty[role=alert]') && !document.querySelector('dialog[open]') ? refresh() : undefined;
}

// Leaving for the provider would lose the screen, so another tab goes there.
const openSignIn = () => openDialog('Sign in again', () => [
  h('p.muted.lead', 'What you have typed stays, if you sign in as the same person.'),
  ways(resume, async () => open(location.pathname + signingIn)),
]);

export const signInButton = () => button('Sign in again', openSignIn);
