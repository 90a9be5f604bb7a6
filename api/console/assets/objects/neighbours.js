// A picture of an object with those that link to it on the left, and those it links to on the right.
import { h } from '../lib/dom.js';
import { listOf, number, shortID } from '../lib/format.js';
import { diagram } from '../ui/diagram.js';

const mostPerLink = 4;
const mostLinks = 12;

export function neighboursView(dataset, type, object, longLinks) {
  const nodeOf = (o) => ({ key: o.id, title: shortID(o.id), caption: o.type ?? 'No type', type: o.type, href: dataset.hrefOf(o) });
  const nodes = [];
  const links = [];
  const all = [...[...longLinks].map(([name, { first }]) => [name, first.items]), ...Object.entries(object.links)];
  for (const [name, values] of all.slice(0, mostLinks)) {
    const forwardName = type.links.find((link) => link.name === name)?.inverse_of;
    const others = listOf(values).filter((value) => value.id);
    /** @type {import('../ui/diagram.js').Node[]} */
    const shown = others.slice(0, mostPerLink).map((other) => ({ ...nodeOf(other), caption: [forwardName ?? name, other.type].filter(Boolean).join(' · ') }));
    if (others.length > mostPerLink) shown.push({ key: `more ${name}`, caption: forwardName ?? name, title: `${number((longLinks.get(name)?.count ?? others.length) - mostPerLink)} more` });
    for (const node of shown) {
      const same = nodes.find(({ key }) => key === node.key);
      if (same) same.caption = `${forwardName ?? name}, ${same.caption}`;
      else nodes.push(node);
    }
    links.push(...shown.map(({ key }) => (forwardName ? { from: key, to: object.id, label: '' } : { from: object.id, to: key, label: '' })));
  }
  if (nodes.length === 0) return h('p.muted.padded', 'This object has no links.');
  return diagram(`Neighbours of ${object.id}`, [...nodes, { ...nodeOf(object), current: true }], links);
}
