// Lists that the server gives a page at a time. A page is {items, next}, and read takes a next.
import { fill, h } from '../lib/dom.js';
import { form, submitButton } from './form.js';
import { table, tableRow } from './widgets.js';

/** Calls add with the items of the first page, and returns the button that fetches the others. */
export function pager(first, read, add, label = 'Show more') {
  const footer = h('div');
  const take = ({ items, next }) => {
    add(items);
    return fill(footer, next ? h('div.more', form({ submit: async () => take(await read(next)) }, submitButton(label, { kind: 'quiet' }))) : null);
  };
  return take(first);
}

export function pagedTable(headings, first, read, cellsOf, kind = null) {
  const element = table(headings, [], kind);
  return [element, pager(first, read, (items) => element.querySelector('tbody').append(...items.map((item) => tableRow(cellsOf(item)))))];
}
