// Forms, in the page or in a modal dialog.
import { fill, h } from '../lib/dom.js';
import { refusal } from './states.js';
import { button, iconButton } from './widgets.js';
import { Work } from './work.js';

/**
 * Makes a form that calls submit with the value of the button used. While that runs a second
 * submission is ignored, and if it throws the form shows why. A form that changes something has a label.
 * explain may take the place of the usual account of an error.
 * @param {{dataset?: import('../lib/dataset.js').Dataset, label?: string, explain?: (error: any) => unknown, submit: (verb: string, work: Work) => Promise<unknown>}} options
 * @param {unknown} body
 * @param {unknown} [buttons]
 */
export function form({ dataset, label, submit, explain }, body, buttons) {
  const problem = h('div.problem');
  const element = h('form.stack', { onsubmit, onreconsider: () => fill(problem) }, body, problem, buttons && h('div.row.end', buttons));
  async function onsubmit(event) {
    event.preventDefault();
    if (element.hasAttribute('aria-busy')) return;
    element.setAttribute('aria-busy', 'true');
    fill(problem);
    const work = new Work(element, label);
    try {
      await submit(event.submitter?.value, work);
    } catch (error) {
      work.fail(error, () => {
        fill(problem, explain?.(error) ?? refusal(error, dataset));
        const wrong = element.querySelector('[aria-invalid]');
        (wrong ?? problem).scrollIntoView({ block: wrong ? 'center' : 'nearest' });
        wrong?.focus({ preventScroll: true });
      });
    } finally {
      work.forget();
      element.removeAttribute('aria-busy');
    }
  }
  return element;
}

/** Tells the form around an element that its last refusal no longer applies. */
export const reconsider = (/** @type {Element} */ element) => element.dispatchEvent(new Event('reconsider', { bubbles: true }));

export const submitButton = (label, options) => button(label, null, { kind: 'primary', type: 'submit', ...options });

/**
 * Returns a click's handler for a dialog that has to read something first. It opens once, however often it is asked meanwhile.
 * @param {() => Promise<unknown>} open
 */
export const opener = (open) => async (/** @type {Event} */ event) => {
  const control = /** @type {HTMLElement} */ (event.currentTarget);
  if (control.hasAttribute('aria-busy')) return;
  control.setAttribute('aria-busy', 'true');
  await open().catch((error) => openDialog('This could not be opened', () => refusal(error)));
  control.removeAttribute('aria-busy');
};

/** Opens a dialog. content takes the function that closes it. */
export function openDialog(title, content) {
  const dialog = h('dialog', { 'aria-label': title, onclose: () => dialog.remove() });
  const close = () => dialog.close();
  fill(dialog, h('header', h('h2', title), iconButton('close', 'Close', close)), h('div.dialog-body', content(close)));
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector(':is(input, select, textarea):enabled:not([hidden])')?.focus();
}
