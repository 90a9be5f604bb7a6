// Addresses: #/dataset/section/part…?params. A fragment never reaches a server's or a proxy's log.
import { queryString } from './http.js';

export const href = (parts, params) => `#/${parts.map(encodeURIComponent).join('/')}${queryString(params)}`;

export function currentRoute() {
  const [, route, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash);
  const [dataset, section, ...parts] = route.split('/').filter(Boolean).map(decode);
  return { dataset, section, parts, params: new URLSearchParams(query) };
}

function decode(segment) {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

// The address that the screen belongs to. The browser's differs from it between a navigation and its hashchange event.
let shown = location.hash;

export function takeAddress() {
  shown = location.hash;
}

/** Records a change that the screen has already shown, unless its reader has just left it. @param {string} address */
export function replaceAddress(address) {
  if (location.hash !== shown) return;
  history.replaceState(null, '', address);
  takeAddress();
}

/** @param {string} address */
export function pushAddress(address) {
  if (address !== location.hash) history.pushState(null, '', address);
  takeAddress();
}

/** Shows the current address afresh. */
export const refresh = () => dispatchEvent(new HashChangeEvent('hashchange'));

export function go(address) {
  pushAddress(address);
  refresh();
}

/** Makes plain clicks on a link call follow, and leaves "open in a new tab" to the browser. */
export const inPlace = (follow) => (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  follow();
};
