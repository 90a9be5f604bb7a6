// Where one actor was in each list of objects. It lasts as long as the browser's tab.

/** @typedef {{params?: Record<string, string>, rows?: number, opened?: string}} Place */

export class Places {
  #key;
  #dataset;

  /** @param {{dataset: import('../lib/dataset.js').Dataset, session: {actor: string}}} page */
  constructor({ dataset, session }) {
    this.#dataset = dataset;
    this.#key = `ontic.places ${JSON.stringify([session.actor, dataset.name])}`;
  }

  /** @returns {Map<string, Place>} by type, the latest last */
  #read() {
    return new Map(JSON.parse(sessionStorage.getItem(this.#key)));
  }

  get lastType() {
    return [...this.#read().keys()].at(-1);
  }

  /** @param {string} type @returns {Place} */
  of(type) {
    return this.#read().get(type) ?? {};
  }

  /** @param {string} type @param {Place} change */
  keep(type, change) {
    const [places, place] = [this.#read(), this.of(type)];
    places.delete(type);
    sessionStorage.setItem(this.#key, JSON.stringify([...places.set(type, { ...place, ...change })]));
  }

  /** @param {string} type */
  href(type) {
    return this.#dataset.href(['objects', type], this.of(type).params);
  }
}
