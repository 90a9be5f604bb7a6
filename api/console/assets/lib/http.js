// Calls the public API. Paths are relative, so the console also works under a proxy's prefix.

export const sessionItem = 'ontic.session';
/** Holds the key of a session whose token the identity provider can renew. */
export const renewableItem = 'ontic.renewable';

/** The API's error document. */
export class Fault extends Error {
  /** @param {{code?: string, message: string, retryable?: boolean, details?: Record<string, any>}} document */
  constructor({ code, message, retryable, details }) {
    super(message);
    this.code = code;
    this.retryable = retryable;
    this.details = details;
  }
}

/** Joins segments that may come from data or from the address, none of which can leave its place. */
export function path(...segments) {
  if (segments.some((s) => s === '.' || s === '..')) throw new Fault({ code: 'NOT_FOUND', message: 'that is not a valid name' });
  return segments.map(encodeURIComponent).join('/');
}

/** Writes a query string, leaving out parameters that have no value. */
export function queryString(params = {}) {
  const text = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value != null && value !== '')));
  return text && `?${text}`;
}

/** Parses JSON. A number that a double would change, such as 340.00, keeps its text as raw JSON. */
export function parse(text) {
  return JSON.parse(text, (_, value, { source }) => (typeof value === 'number' && String(value) !== source ? JSON.rawJSON(source) : value));
}

const authorization = () => `Session ${localStorage.getItem(sessionItem)}`;
const unreachable = () => new Fault({ code: 'UNAVAILABLE', message: 'the server cannot be reached', retryable: true });
const brokenOff = () => new Fault({ code: 'UNAVAILABLE', message: "the answer broke off; the server's log has the cause" });

function faultOf(status, text) {
  try {
    const body = JSON.parse(text);
    if (body.code) return new Fault(body);
  } catch {
    // A proxy answered, with a page of its own.
  }
  return new Fault({ code: `HTTP ${status}`, message: 'the answer did not come from Ontic', retryable: status >= 500 });
}

/** @type {Promise<unknown> | null} */
let renewal = null;

/**
 * Makes a request, and if the session's token has expired renews that and makes it again. A request that was
 * refused for its token has done nothing.
 * @template T
 * @param {() => Promise<T>} attempt
 */
async function renewing(attempt) {
  const key = localStorage.getItem(sessionItem);
  try {
    return await attempt();
  } catch (error) {
    if (error.code !== 'UNAUTHENTICATED' || !key || key !== localStorage.getItem(renewableItem)) throw error;
    // A refresh token may be good for one use, so requests share a renewal, and tabs take turns where they can.
    const renew = () => fetchOnce('v1/session/renewal', { method: 'POST' });
    renewal ??= (navigator.locks?.request(renewableItem, renew) ?? renew()).finally(() => {
      renewal = null;
    });
    await renewal.catch((refusal) => {
      if (refusal.code === 'UNAUTHENTICATED' && key === localStorage.getItem(renewableItem)) localStorage.removeItem(renewableItem);
      throw refusal;
    });
    return attempt();
  }
}

/** @typedef {Omit<RequestInit, 'headers'> & {params?: object, json?: unknown, headers?: Record<string, string>}} Options */

/**
 * Resolves to a successful response, or throws a Fault.
 * @param {string} url
 * @param {Options} [options]
 */
export function request(url, options) {
  const attempt = () => fetchOnce(url, options);
  return options?.method === 'POST' && url.startsWith('v1/session') ? attempt() : renewing(attempt);
}

/** @param {string} url @param {Options} [options] */
async function fetchOnce(url, { params, json, headers, ...options } = {}) {
  headers = { Authorization: authorization(), Accept: 'application/json', ...headers };
  if (json !== undefined) {
    headers['Content-Type'] = 'application/json';
    options.body = JSON.stringify(json);
  }
  const response = await fetch(url + queryString(params), { ...options, headers, cache: 'no-store' }).catch((error) => {
    throw options.signal?.aborted ? error : unreachable();
  });
  if (!response.ok) throw faultOf(response.status, await response.text());
  return response;
}

export async function send(method, url, options) {
  const text = await (await request(url, { ...options, method })).text();
  return text ? parse(text) : null;
}

export const get = (url, options) => send('GET', url, options);

/** Sends a form and reports the fraction sent, which fetch cannot do. */
export function upload(method, url, form, { signal, onProgress }) {
  return renewing(() => new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const call = new XMLHttpRequest();
    call.open(method, url);
    call.setRequestHeader('Authorization', authorization());
    call.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    call.onload = () => (call.status < 300 ? resolve(parse(call.responseText)) : reject(faultOf(call.status, call.responseText)));
    call.onerror = () => reject(unreachable());
    call.onabort = () => reject(signal.reason);
    signal.addEventListener('abort', () => call.abort());
    call.send(form);
  }));
}

/**
 * Reads a whole response, and reports the bytes so far.
 * @param {Response} response
 * @param {(bytes: number) => void} onProgress
 */
export function download(response, onProgress) {
  let received = 0;
  const counter = new TransformStream({ transform(chunk, stream) {
    onProgress(received += chunk.length);
    stream.enqueue(chunk);
  } });
  return new Response(response.body.pipeThrough(counter)).blob().catch(() => Promise.reject(brokenOff()));
}

/** Reads at most limit lines of a response, and stops the server's work if there are more. */
export async function firstLines(response, limit) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let lines = [];
  let rest = '';
  while (lines.length <= limit) {
    const { done, value } = await reader.read().catch((error) => {
      throw error.name === 'AbortError' ? error : brokenOff();
    });
    if (done) return { lines: rest ? [...lines, rest] : lines, more: false };
    lines = lines.concat((rest + value).split('\n'));
    rest = lines.pop();
  }
  await reader.cancel();
  return { lines: lines.slice(0, limit), more: true };
}
