// What a part of the page shows while it waits, has nothing, or has failed.
import { debounce, fill, h } from '../lib/dom.js';
import { sentence } from '../lib/format.js';
import { Fault } from '../lib/http.js';
import { icon } from './icons.js';
import { reportView } from './report.js';
import { signInButton } from './sign-in.js';
import { button, notice } from './widgets.js';

export const loading = () => h('div.loading', { role: 'status', 'aria-label': 'Loading' }, h('i'), h('i'), h('i'));

export const empty = (symbol, title, text, ...actions) => h('div.empty', h('div.emblem', icon(symbol)), h('h2', title), h('p', text), h('div.row', actions));

/** Stands in for content that could not be read. */
export function failure(error, retry) {
  if (!(error instanceof Fault)) console.error(error);
  const [symbol, title] = { FORBIDDEN: ['lock', 'Not permitted'], NOT_FOUND: ['search', 'Not found'] }[error.code] ?? ['alert', 'This could not be loaded'];
  const action = error.code === 'UNAUTHENTICATED' ? signInButton() : symbol === 'alert' && button('Try again', retry);
  const element = empty(symbol, title, sentence(error.message), action);
  element.setAttribute('role', 'alert');
  return element;
}

/** Explains why something that the user did was refused. */
export function refusal(error, dataset) {
  if (!(error instanceof Fault)) console.error(error);
  if (error.code === 'UNAUTHENTICATED' && !error.details?.signingIn) {
    return h('div', { role: 'alert', 'data-session-ended': true }, notice('warn', 'Your session has ended, so this was not done', h('p.lead', 'Sign in, and then try again.'), signInButton()));
  }
  const violated = error.code === 'SHAPE_VIOLATION' && error.details?.results;
  return h('div.stack', { role: 'alert' },
    notice('bad', violated ? 'Refused: this would break the ontology. Nothing was changed.' : sentence(error.message),
      error.code && h('code.code', error.code)),
    violated && reportView(dataset, error.details));
}

/** A place whose content is loaded, perhaps again and again. Only the latest load is shown. */
export class Region {
  element = h('div.region');
  #current = new AbortController();

  constructor(signal) {
    signal.addEventListener('abort', () => this.#current.abort());
  }

  /** load takes a signal and resolves to content; explain turns an error into content. */
  show(load, explain = (error) => failure(error, () => this.show(load))) {
    this.#current.abort();
    const { signal } = (this.#current = new AbortController());
    if (!this.element.hasChildNodes()) fill(this.element, loading());
    this.element.setAttribute('aria-busy', 'true');
    load(signal).catch((error) => signal.aborted || explain(error)).then((content) => signal.aborted || this.#fill(content));
    return this.element;
  }

  /** Returns a handler of typing, which marks the content as out of date at once, and calls reload after a pause. @param {() => void} reload */
  afterTyping(reload) {
    const soon = debounce(reload);
    return () => {
      this.#current.abort();
      this.element.setAttribute('aria-busy', 'true');
      soon();
    };
  }

  set(content) {
    this.#current.abort();
    return this.#fill(content);
  }

  // The signal of a load lasts as long as its content is shown, since that may read further pages.
  #fill(content) {
    this.element.removeAttribute('aria-busy');
    return fill(this.element, content);
  }
}

export const region = (signal, load) => new Region(signal).show(load);
