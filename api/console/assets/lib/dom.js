// Builds elements. A string child always becomes a text node: no code here parses markup.

/** h('a.button', {href}, 'text') makes an element. The attributes may be left out. */
export const h = (selector, ...rest) => build((tag) => document.createElement(tag), selector, rest);

export const svg = (selector, ...rest) => build((tag) => document.createElementNS('http://www.w3.org/2000/svg', tag), selector, rest);

/** Replaces an element's children. Arrays are flattened; null, undefined and false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split('.');
  const element = create(tag);
  element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) set(element, name, value);
  return fill(element, rest);
}

function set(element, name, value) {
  if (value == null || value === false) return;
  if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
  else if (name.startsWith('--')) element.style.setProperty(name, value);
  else if (name === 'href' && !value.startsWith('#')) throw new Error('a link must stay inside the console');
  else element.setAttribute(name, value === true ? '' : value);
}

/** Returns a function that calls run once calls to it have paused. */
export function debounce(run, ms = 200) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(run, ms);
  };
}

/** Hands a blob to the browser as a download. */
export function save(blob, name) {
  const link = Object.assign(document.createElement('a'), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
