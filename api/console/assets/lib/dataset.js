// One dataset at one commit, as one session sees it. It keeps the answers that many screens need.
import { path, request, send } from './http.js';
import { href } from './route.js';
import { Prefixes } from './terms.js';

export class Dataset {
  #session;
  #kept = new Map();

  /** info is undefined for a dataset that does not exist yet. */
  constructor(name, info, session) {
    this.name = name;
    this.info = info;
    this.#session = session;
  }

  isCurrent(info, session) {
    return info !== undefined && session === this.#session && info.name === this.name && info.commit.id === this.info?.commit.id;
  }

  url = (route) => path('v1', 'datasets', this.name, ...route);
  get = (route, params, signal) => send('GET', this.url(route), { params, signal });
  send = (method, route, options) => send(method, this.url(route), options);
  href = (parts, params) => href([this.name, ...parts], params);

  /** The address of an object, or of a node whose type is not known. */
  hrefOf = ({ id, type }) => (type ? this.href(['objects', type, id]) : this.href(['node'], { id }));

  sparql(text, { kind = 'query', accept, ...options }) {
    const headers = { 'Content-Type': `application/sparql-${kind}`, Accept: accept };
    return request(this.url(['sparql']), { ...options, method: 'POST', body: text, headers });
  }

  prefixes = () => this.#keep('prefixes', async () => new Prefixes(await this.get(['prefixes'])));

  violations = () => this.#keep('violations', () => this.get(['violations']));

  /** Every type with its links and counts; with no ontology there are none. */
  outline = () => this.#keep('outline', async () => (this.info?.ontology ? this.get(['ontology', 'types']) : { types: [], predicates: [], actions: [] }));

  /** A type's constraints and actions. */
  detail = (type) => this.#keep(`detail ${type}`, () => this.get(['ontology', 'types'], { type }));

  /** A type's properties and links. */
  fields = (type) => this.#keep(`fields ${type}`, async () => ({ properties: [], links: [], ...(await this.get(['objects'], { type })).types[0] }));

  #keep(key, load) {
    if (!this.#kept.has(key)) {
      this.#kept.set(key, load().catch((error) => {
        this.#kept.delete(key);
        throw error;
      }));
    }
    return this.#kept.get(key);
  }
}
