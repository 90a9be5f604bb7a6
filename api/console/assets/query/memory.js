// What one actor has typed and run on one dataset. It lasts as long as the browser's tab.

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
}
