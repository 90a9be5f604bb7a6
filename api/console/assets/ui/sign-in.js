import { h } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { refresh } from '../lib/route.js';
import { signIn } from '../lib/session.js';
import { form, submitButton } from './form.js';
import { field, notice } from './widgets.js';

/** reason, if any, is the error that ended the last session. */
export function signInScreen(reason) {
  const token = h('input', { type: 'password', name: 'token', required: true, autocomplete: 'off' });
  const submit = async () => {
    await signIn(token.value.trim());
    refresh();
  };
  document.title = 'Sign in · Ontic';
  return h('main.sign-in', h('div.card.stack',
    h('img', { src: 'console/icon.svg', alt: '', width: 40, height: 40 }),
    h('div', h('h1', 'Sign in to Ontic'), h('p.muted', 'Your token decides what you see and can do.')),
    reason && notice('warn', 'Please sign in again', h('p', sentence(reason.message))),
    form({ submit }, field('Token', token, ['An admin makes one with ', h('code', 'ontic token create'), '. The first is in ', h('code', 'admin.token'), ' in the data directory.']),
      submitButton('Sign in'))));
}
