// Finding objects: by type, text and filter.
import { debounce, h } from '../lib/dom.js';
import { listOf, plural } from '../lib/format.js';
import { replaceAddress } from '../lib/route.js';
import { Hierarchy } from '../ontology/hierarchy.js';
import { noOntology } from '../ontology/screen.js';
import { TypeTree } from '../ontology/tree.js';
import { pagedTable } from '../ui/paging.js';
import { empty, refusal, Region } from '../ui/states.js';
import { objectLink, valuesView } from '../ui/term.js';
import { button, card, pageHeader, searchBox, select } from '../ui/widgets.js';
import { openCreation } from './edit.js';
import { longLinksOf, mostInline } from './links.js';
import { objectScreen } from './object.js';

const pageSize = 50;
const mostColumns = 7;

export async function objectsScreen(page) {
  const { dataset, session, parts } = page;
  if (!dataset.info.ontology) return [pageHeader('Objects'), noOntology(page)];
  if (parts.length > 1) return objectScreen(page);
  const hierarchy = new Hierarchy(await dataset.outline());
  const inUse = hierarchy.types.filter((type) => type.objects > 0);
  const name = parts[0] ?? inUse.toSorted((a, b) => b.links.length - a.links.length || b.objects - a.objects)[0]?.name;
  const header = (...actions) => pageHeader('Objects', 'The graph as typed objects, as far as your policy lets you see it.', ...actions);
  if (!name) return [header(), card(null, empty('objects', 'No objects', 'Nothing that you may see has one of the ontology’s types.'))];
  const tree = new TypeTree(hierarchy, { hrefOf: (type) => dataset.href(['objects', type.name]), shows: (type) => type.total > 0 });
  tree.select(hierarchy.byName.get(name));
  const type = await dataset.fields(name);
  return [
    header(session.canWrite && button(`New ${type.name}…`, () => openCreation(dataset, type), { symbol: 'plus' })),
    h('div.split', tree.element, finder(page, type)),
  ];
}

function finder({ dataset, params, signal }, type) {
  const results = new Region(signal);
  const search = () => results.show((signal) => resultsTable(dataset, type, asked(), signal), (error) => h('div.padded', refusal(error, dataset)));
  const changed = () => {
    if (signal.aborted) return;
    replaceAddress(dataset.href(['objects', type.name], asked()));
    search();
  };
  const text = searchBox(`Search ${type.name}`, { name: 'text', value: params.get('text'), oninput: debounce(changed) });
  const filter = h('input.mono', { name: 'filter', value: params.get('filter'), placeholder: exampleFilter(type), 'aria-label': 'Filter, as JSON', spellcheck: 'false', onchange: changed });
  const orders = type.properties.flatMap(({ name }) => [[name, `By ${name}, rising`], [`-${name}`, `By ${name}, falling`]]);
  const order = select([['', 'In the usual order'], ...orders], params.get('order_by'), { name: 'order', 'aria-label': 'Order', onchange: changed });
  const asked = () => ({ text: text.querySelector('input').value.trim(), filter: filter.value.trim(), order_by: order.value });
  return h('div.card', h('div.toolbar.top.columns', text, filter, order), search());
}

function exampleFilter({ properties }) {
  const example = properties.find((property) => property.values);
  return `Filter, such as ${JSON.stringify(example ? { [example.name]: example.values[0] } : { [properties[0]?.name ?? 'id']: { exists: true } })}`;
}

async function resultsTable(dataset, type, asked, signal) {
  const read = async (cursor) => {
    const page = await dataset.get(['objects', type.name], { ...asked, order_by: asked.text ? null : asked.order_by, cursor, limit: pageSize }, cursor ? undefined : signal);
    return { items: page.objects, next: page.next_cursor };
  };
  // A search by text ranks its matches, so it has neither another order nor a count.
  const counting = !asked.text && dataset.get(['aggregates', type.name], { filter: asked.filter }, signal);
  const [first, counted] = await Promise.all([read(), counting]);
  if (first.items.length === 0) return empty('search', 'No objects match', asked.text || asked.filter ? 'Try fewer words, or a wider filter.' : 'This type has none that you may see.');
  const valuesOf = (object, name) => (Object.hasOwn(object.properties, name) ? object.properties[name] : Object.hasOwn(object.links, name) ? object.links[name] : null);
  const used = (object) => [...Object.keys(object.properties), ...Object.keys(object.links), ...longLinksOf(object)];
  const isName = (name) => /^(name|label|title)$/.test(name);
  const columns = [...new Set(first.items.flatMap(used))].sort((a, b) => Number(isName(b)) - Number(isName(a))).slice(0, mostColumns);
  const mixed = first.items.some((object) => object.type !== type.name);
  return h('div.compact', counted && h('p.muted.padded', plural(counted.groups[0].values.count, 'object')), pagedTable(['ID', ...mixed ? ['type'] : [], ...columns], first, read, (object) => [
    objectLink(dataset, object), ...mixed ? [object.type] : [],
    ...columns.map((name) => {
      if (longLinksOf(object).includes(name)) return h('a', { href: dataset.hrefOf(object) }, `Over ${mostInline}`);
      const values = listOf(valuesOf(object, name));
      return [valuesView(dataset, values.slice(0, 1)), values.length > 1 && h('small.muted', ' and more')];
    }),
  ]));
}
