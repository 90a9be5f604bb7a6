// What one actor has typed, run and saved on one dataset. Saved queries stay in the browser; the rest lasts as long as its tab.
import { Fault } from '../lib/http.js';

const mostEarlier = 20;
const longestKept = 50_000;

export class QueryMemory {
  #key;

  /** @param {string} actor @param {string} dataset */
  constructor(actor, dataset) {
    this.#key = `ontic.queries ${JSON.stringify([actor, dataset])}`;
  }

  /** @returns {{draft?: string, earlier: string[]}} the earlier ones newest first */
  read() {
    return JSON.parse(sessionStorage.getItem(this.#key)) ?? { earlier: [] };
  }

  /** @param {string} text */
  keepDraft(text) {
    sessionStorage.setItem(this.#key, JSON.stringify({ ...this.read(), draft: text.length > longestKept ? undefined : text }));
  }

  /** @param {string} text */
  keepRun(text) {
    const kept = this.read();
    const earlier = [...new Set([text, ...kept.earlier])].filter((query) => query.length <= longestKept).slice(0, mostEarlier);
    sessionStorage.setItem(this.#key, JSON.stringify({ ...kept, earlier }));
  }

  /** @returns {Map<string, string>} texts by name */
  saved() {
    return new Map(JSON.parse(localStorage.getItem(this.#key)));
  }

  /** @param {string} name @param {string} text */
  save(name, text) {
    if (text.length > longestKept) throw new Fault({ message: 'this query is too long to be saved in the browser' });
    localStorage.setItem(this.#key, JSON.stringify([...this.saved().set(name, text)]));
  }

  /** @param {string} name */
  forget(name) {
    localStorage.setItem(this.#key, JSON.stringify([...this.saved()].filter(([other]) => other !== name)));
  }
}
