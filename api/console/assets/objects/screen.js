// Finding objects, by type.
import { h } from '../lib/dom.js';
import { replaceAddress } from '../lib/route.js';
import { Hierarchy } from '../ontology/hierarchy.js';
import { noOntology } from '../ontology/screen.js';
import { TypeTree } from '../ontology/tree.js';
import { empty } from '../ui/states.js';
import { button, card, pageHeader } from '../ui/widgets.js';
import { openCreation } from './edit.js';
import { ObjectList } from './list.js';
import { objectScreen } from './object.js';
import { Places } from './place.js';

export async function objectsScreen(page) {
  const { dataset, session, parts, signal } = page;
  if (!dataset.info.ontology) return [pageHeader('Objects'), noOntology(page)];
  if (parts.length > 1) return objectScreen(page);
  const [hierarchy, places] = [new Hierarchy(await dataset.outline()), new Places(page)];
  const isUsed = (type) => type.total > 0;
  const likeliest = hierarchy.types.toSorted((a, b) => Number(b.objects > 0) - Number(a.objects > 0) || b.links.length - a.links.length || b.objects - a.objects)[0];
  const name = parts[0] ?? (hierarchy.byName.has(places.lastType) ? places.lastType : likeliest?.name);
  const header = (...actions) => pageHeader('Objects', 'The graph as typed objects, as far as your policy lets you see it.', ...actions);
  if (!name) return [header(), card(null, empty('objects', 'No types', 'This ontology declares no class that you may see.'))];
  // A small ontology's empty types are listed too, since their first object has to be made somewhere.
  const tree = new TypeTree(hierarchy, { hrefOf: (type) => places.href(type.name), shows: hierarchy.types.length > 50 ? isUsed : undefined });
  tree.select(hierarchy.byName.get(name));
  const type = await dataset.fields(name);
  signal.throwIfAborted();
  const resumes = parts.length === 0;
  if (resumes) replaceAddress(places.href(name));
  return [
    header(session.canWrite && button(`New ${type.name}…`, () => openCreation(dataset, type), { symbol: 'plus' })),
    h('div.split', tree.element, new ObjectList(resumes ? { ...page, params: new URLSearchParams(places.of(name).params) } : page, type, places).element),
  ];
}
