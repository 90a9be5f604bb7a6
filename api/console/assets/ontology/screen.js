import { fill, h } from '../lib/dom.js';
import { plural } from '../lib/format.js';
import { pushAddress } from '../lib/route.js';
import { empty, Region } from '../ui/states.js';
import { card, linkButton, pageHeader, tabs } from '../ui/widgets.js';
import { typeDetail } from './detail.js';
import { Hierarchy } from './hierarchy.js';
import { fitsWhole, ontologyMap } from './map.js';
import { TypeTree } from './tree.js';
import { versionsView } from './versions.js';

export function noOntology({ dataset, session }) {
  return card(null, empty('ontology', 'This dataset has no ontology', 'Types, objects and validation all come from one. The data can still be queried.',
    session.canManage && linkButton('Install shapes', dataset.href(['load'], { as: 'ontology' })), linkButton('Write a query', dataset.href(['query']))));
}

export async function ontologyScreen(page) {
  const { dataset, parts } = page;
  const { ontology } = dataset.info;
  if (!ontology) return [pageHeader('Ontology'), noOntology(page)];
  const outline = await dataset.outline();
  const versions = parts[0] === 'versions';
  const name = [ontology.name, ontology.version].filter(Boolean).join(' ');
  return [
    pageHeader('Ontology', [name, plural(outline.types.length, 'type'), outline.actions.length && plural(outline.actions.length, 'action')].filter(Boolean).join(' · ')),
    tabs('Ontology', [['Types', dataset.href(['ontology']), !versions], ['Versions', dataset.href(['ontology', 'versions']), versions]]),
    versions ? await versionsView(page) : typesView(page, new Hierarchy(outline)),
  ];
}

function typesView({ dataset, params, signal }, hierarchy) {
  if (hierarchy.types.length === 0) return card(null, empty('ontology', 'No types', 'This ontology declares no class, and no shape targets one.'));
  const links = { hrefOf: (type) => dataset.href(['ontology'], { type: type.name }), choose };
  const tree = new TypeTree(hierarchy, links);
  const map = h('div.card');
  const detail = new Region(signal);
  function show(type) {
    const focused = map.contains(document.activeElement);
    tree.select(type);
    fill(map, ontologyMap(hierarchy, type, links));
    if (focused) map.querySelector('[aria-current]')?.focus({ preventScroll: true });
    if (type) detail.show(() => typeDetail(dataset, type));
    else detail.set(h('p.muted', 'These are the largest branches. Choose or find one to see its neighbourhood, constraints and actions.'));
  }
  function choose(type) {
    pushAddress(links.hrefOf(type));
    show(type);
  }
  const mostLinked = () => hierarchy.types.reduce((best, type) => (type.links.length > best.links.length ? type : best));
  show(hierarchy.byName.get(params.get('type')) ?? (fitsWhole(hierarchy) ? mostLinked() : undefined));
  return h('div.split', tree.element, h('div.stack', map, detail.element));
}
