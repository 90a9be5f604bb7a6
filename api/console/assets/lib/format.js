// Numbers, times and JSON values as text.

export const number = (n) => n.toLocaleString('en');

export const plural = (n, noun, nouns = `${noun}s`) => `${number(n)} ${n === 1 ? noun : nouns}`;

export function bytes(n) {
  const power = Math.min(Math.floor(Math.log10(Math.max(n, 1)) / 3), 4);
  return `${Number((n / 1000 ** power).toFixed(1))} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}

export const duration = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

const relative = new Intl.RelativeTimeFormat('en');
/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const units = [['day', 86_400], ['hour', 3600], ['minute', 60]];

export function fromNow(moment) {
  const seconds = (new Date(moment).getTime() - Date.now()) / 1000;
  const [unit, size] = units.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  return unit ? relative.format(Math.round(seconds / size), unit) : seconds > 1 ? 'in under a minute' : 'just now';
}

/** Turns targetService or needs_approval into words. */
export function words(name) {
  const text = name.replace(/(\p{Ll})(\p{Lu})(?=\p{Ll}|$)/gu, (_, a, b) => `${a} ${b.toLowerCase()}`).replace(/[_.]/g, ' ').replace(/\bid\b/, 'ID');
  return capital(text);
}

/** Turns a policy's code, such as OVER_APPROVAL_LIMIT, into words. Any other text stays. */
export const codeWords = (/** @type {string} */ code) => (/^[A-Z][A-Z\d_]*$/.test(code) ? words(code.toLowerCase()) : sentence(code));

const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Capitalises a message, unless it begins with something like a file's or a field's name. */
export const sentence = (text) => (/^[a-z]+([ ,]|$)/.test(text) ? capital(text) : text);

/** An ID that is a whole URL is shown by its last part. */
export const shortID = (id) => /^https?:.*[/#]([^/#]+)$/s.exec(id)?.[1] ?? id;

export const clip = (text, length) => (text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text);

export const listOf = (value) => [value ?? []].flat();

/** The text of a value of an object's field, of a parameter or of a result. */
export function valueText(value) {
  if (typeof value === 'string') return value;
  const text = value?.value ?? value?.id;
  return typeof text === 'string' ? text : JSON.stringify(value);
}

/** Returns a JSON number with exactly these digits, or the text itself if it is not one. */
export const exactNumber = (text) => (/^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/.test(text) ? JSON.rawJSON(text) : text);

/** Gives a name a hue that it keeps on every screen. */
export const hueOf = (name) => [...name].reduce((hash, c) => (hash * 47 + c.codePointAt(0)) % 9973, 0) % 12 * 30 + 10;
