// Chooses what the ontology's diagram shows: all of a small one, and of a large one a neighbourhood.
import { plural } from '../lib/format.js';
import { diagram } from '../ui/diagram.js';
import { reach } from './hierarchy.js';

const mostTypesAtOnce = 30;
const mostLinksAtOnce = 80;
const mostSubtypes = 11;
const mostAtSummit = 15;
const mostLinked = 4;

export const fitsWhole = ({ types }) => types.length <= mostTypesAtOnce && types.flatMap((t) => t.links).length <= mostLinksAtOnce;

export function ontologyMap(hierarchy, current, { hrefOf, choose }) {
  const whole = fitsWhole(hierarchy);
  const { types, links, left = [] } = whole ? everything(hierarchy) : current ? around(hierarchy, current) : summit(hierarchy);
  /** @type {import('../ui/diagram.js').Node[]} */
  const nodes = [...new Set(types)].map((type) => ({
    key: type.name, title: type.name, type: type.name, caption: whole || !current || type === current ? caption(type, whole) : '',
    href: hrefOf(type), follow: () => choose(type), current: type === current,
  }));
  for (const { beside, count, noun, subtype } of left.filter((l) => l.count > 0)) {
    const key = `more ${noun} ${beside.name}`;
    nodes.push({ key, title: plural(count, `more ${noun}`) });
    links.push({ from: beside.name, to: key, label: '', subtype });
  }
  return diagram('Types and their links', nodes, links);
}

function caption(type, withLoops) {
  const loops = type.links.filter((link) => withLoops && link.target === type.name).map((link) => `↻ ${link.name}`);
  return [type.children.length ? plural(reach(type, 'children').length - 1, 'subtype') : plural(type.objects, 'object'), ...loops].join(' · ');
}

const linksOf = (type) => type.links.map((link) => ({ from: type.name, to: link.target, label: link.name }));
const parentsOf = (type) => type.parents.map((parent) => ({ from: parent.name, to: type.name, label: '', subtype: true }));

const everything = ({ types }) => ({ types, links: types.flatMap((type) => [...linksOf(type), ...parentsOf(type)]) });

// Those in use come first, then those with most beneath them.
function foremost(types, count) {
  const ranked = types.map((type) => ({ type, size: reach(type, 'children').length }));
  return ranked.sort((a, b) => b.type.total - a.type.total || b.size - a.size).slice(0, count).map(({ type }) => type);
}

// The largest branches, grown from the largest root until the picture is full.
function summit({ roots }) {
  const size = (type) => reach(type, 'children').length;
  const largest = (types) => types.map((type) => [type, size(type)]).sort((a, b) => b[1] - a[1]).map(([type]) => type);
  const types = largest(roots).slice(0, 1);
  const links = [];
  while (types.length < mostAtSummit) {
    const [next] = largest([...roots, ...types.flatMap((type) => type.children)].filter((type) => !types.includes(type)));
    if (!next) break;
    links.push(...parentsOf(next).filter((link) => types.some((type) => type.name === link.from)).slice(0, 1));
    types.push(next);
  }
  return { types, links };
}

function around(hierarchy, type) {
  const ancestors = reach(type, 'parents').slice(0, 3);
  const subtypes = foremost(type.children, mostSubtypes);
  const targets = [...new Set(type.links.map((link) => hierarchy.byName.get(link.target)))].filter((t) => !ancestors.includes(t));
  const sources = foremost(hierarchy.types.filter((t) => !ancestors.includes(t) && t.links.some((link) => link.target === type.name)), mostLinked)
    .filter((t) => !targets.includes(t) && !subtypes.includes(t));
  const leadingHere = (link) => link.to === type.name;
  return {
    types: [...ancestors, ...sources, ...subtypes, ...foremost(targets, mostLinked)],
    links: [
      ...ancestors.flatMap(parentsOf),
      ...subtypes.flatMap(parentsOf).filter((link) => link.from === type.name),
      ...linksOf(type),
      ...sources.flatMap(linksOf).filter(leadingHere),
    ],
    left: [
      { beside: type, count: type.children.length - subtypes.length, noun: 'subtype', subtype: true },
      { beside: type, count: targets.length - mostLinked, noun: 'linked type' },
    ],
  };
}
