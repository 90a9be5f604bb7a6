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

/** These two record a change that the screen has already shown. */
export const replaceAddress = (address) => history.replaceState(null, '', address);
export const pushAddress = (address) => address === location.hash || history.pushState(null, '', address);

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
