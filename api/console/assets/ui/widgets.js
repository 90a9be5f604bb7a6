// The small parts that every screen is made of.
import { h } from '../lib/dom.js';
import { fromNow, hueOf } from '../lib/format.js';
import { icon } from './icons.js';

/**
 * options.kind is primary, danger or quiet; the other options are attributes.
 * @param {unknown} label
 * @param {((event: MouseEvent) => void) | null} onclick
 * @param {{kind?: string, symbol?: string} & Record<string, unknown>} [options]
 */
export function button(label, onclick, { kind, symbol, ...attributes } = {}) {
  return h(`button.button${kind ? `.${kind}` : ''}`, { type: 'button', onclick, ...attributes }, symbol && icon(symbol), label);
}

export const iconButton = (symbol, label, onclick) => h('button.button.quiet.square', { type: 'button', onclick, title: label, 'aria-label': label }, icon(symbol));

export const linkButton = (label, href) => h('a.button', { href }, label);

/** A tone is good, warn, bad, info or plain. */
export const badge = (text, tone = 'plain') => h(`span.badge.${tone}`, text);

const symbolOf = (tone) => ({ good: 'check', warn: 'alert', bad: 'alert' })[tone] ?? 'info';

export const notice = (tone, title, ...detail) => h(`div.notice.${tone}`, icon(symbolOf(tone)), h('div', h('strong', title), detail));

export const typeDot = (name) => h('span.dot', { '--hue': hueOf(name) });

export const time = (moment) => h('time', { datetime: moment, title: new Date(moment).toLocaleString() }, fromNow(moment));

export const pageHeader = (title, subtitle, ...actions) =>
  h('header.page-header', h('div', h('h1', title), subtitle && h('p.muted', subtitle)), h('div.row', actions));

export const card = (title, body, ...actions) => h('section.card', title && h('header', h('h2', title), h('div.row', actions)), body);

/** Each tab is [label, address, whether it is the current one]. */
export const tabs = (label, entries) =>
  h('nav.tabs', { 'aria-label': label }, entries.map(([text, href, current]) => h('a', { href, 'aria-current': current && 'page' }, text)));

/** kind names the table's classes. On a phone, each row of one that is stacked or labelled becomes a block. */
export const table = (headings, rows, kind = null) => h('div.table-scroll', { tabindex: 0 }, h('table', { class: kind },
  h('thead', h('tr', headings.map((heading) => h('th', { scope: 'col' }, heading)))),
  h('tbody', rows.map((cells) => tableRow(cells, kind === 'labelled' ? headings : [])))));

export const tableRow = (cells, labels = []) => h('tr', cells.map((cell, i) => h('td', { 'data-label': labels[i] || null }, cell)));

/** Lists [name, value] pairs, leaving out those that are falsy or have no value. */
export const facts = (pairs) => h('dl.facts', pairs.filter((pair) => pair && pair[1]).map(([name, value]) => {
  const definition = h('dd', value);
  // Prose goes under its name, where it has the whole width.
  definition.classList.toggle('long', [...definition.querySelectorAll('.literal')].some((text) => text.textContent.length > 150));
  return [h('dt', name), definition];
}));

export const field = (label, control, hint) => h('label.field', h('span.label', label), control, hint && h('span.hint', hint));

/** Each option is a value, or [value, label]. */
export function select(options, chosen, attributes = {}) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  return h('select', attributes, pairs.map(([value, label]) => h('option', { value, selected: value === chosen }, label)));
}

export const searchBox = (label, attributes) =>
  h('div.search', icon('search'), h('input', { type: 'search', placeholder: label, 'aria-label': label, autocomplete: 'off', ...attributes }));

export const checkbox = (label, attributes) => h('label.check', h('input', { type: 'checkbox', ...attributes }), label);

/** One line of a difference. */
export const diffLine = (added, ...content) => h(added ? 'ins.change' : 'del.change', h('span.sign', added ? '+' : '−'), h('span', content));

/** Shows a long list a step at a time. render turns the items so far into content. */
export function stepwise(items, step, render) {
  const container = h('div.steps', { tabindex: -1 });
  const show = (count) => {
    const left = items.length - count;
    container.replaceChildren(render(items.slice(0, count)));
    if (left > 0) container.append(h('div.more', button(`Show more (${left.toLocaleString('en')} left)`, () => show(count * 2).focus({ preventScroll: true }), { kind: 'quiet' })));
    return container;
  };
  return show(step);
}

/**
 * Tells of an outcome in a corner of the page, for a moment or, if it stays, until it is dismissed.
 * @param {string} text
 * @param {{tone?: string, stays?: boolean}} [options]
 */
export function toast(text, { tone = 'good', stays = false } = {}) {
  const element = h(`div.toast.${tone}`, icon(symbolOf(tone)), text, stays && iconButton('close', 'Dismiss', () => element.remove()));
  document.getElementById('toasts').append(element);
  if (!stays) setTimeout(() => element.remove(), tone === 'good' ? 4000 : 8000);
}
