// Changes that have been sent. Each is seen to its end, wherever its author has gone meanwhile.
import { sentence } from '../lib/format.js';
import { refresh } from '../lib/route.js';
import { toast } from './widgets.js';

/** @type {Set<Work>} */
const underWay = new Set();

addEventListener('beforeunload', (event) => underWay.size > 0 && event.preventDefault());

const address = () => location.hash.replace(/\?.*/s, '');

/** Whether showing the screen afresh would throw away something that the user is in the middle of. */
function holdsInput() {
  const controls = /** @type {HTMLInputElement[]} */ ([...document.querySelectorAll('main input, main textarea')]);
  return Boolean(document.querySelector('dialog[open], [data-edited]')) || controls.some((control) => control.type !== 'checkbox' && control.value !== control.defaultValue);
}

export class Work {
  #place;
  #label;
  #address = address();

  /**
   * @param {Element} place where it was asked for, and where its outcome shows for as long as that is on the page
   * @param {string} [label] what it is, for a reader who has moved on. Work without one changes nothing.
   */
  constructor(place, label) {
    this.#place = place;
    this.#label = label;
    if (label) underWay.add(this);
  }

  get isInView() {
    return this.#place.isConnected && this.#address === address();
  }

  /**
   * Ends the work. In view, show takes the outcome further. Otherwise it is told until it is dismissed.
   * @param {'good' | 'warn' | 'bad' | 'info'} tone
   * @param {string} outcome
   * @param {() => void} show
   */
  end(tone, outcome, show) {
    this.forget();
    if (this.isInView) {
      show();
    } else if (this.#label) {
      toast(`${this.#label}: ${sentence(outcome)}`, { tone, stays: true });
      if (this.#address === address() && !holdsInput()) refresh();
    }
  }

  /** Is end with a passing word in view too. @type {Work['end']} */
  announce(tone, outcome, show) {
    this.end(tone, outcome, () => {
      toast(sentence(outcome), { tone });
      show();
    });
  }

  /**
   * @param {Error & {retryable?: boolean}} error
   * @param {() => void} show
   */
  fail(error, show) {
    this.end('bad', `${error.retryable ? 'it may not have been done' : 'it was not done'}, as ${error.message}`, show);
  }

  forget() {
    underWay.delete(this);
  }
}
