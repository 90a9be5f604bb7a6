// Finding objects: by type, text and filter.
import { debounce, h } from '../lib/dom.js';
import { listOf } from '../lib/format.js';
import { replaceAddress } from '../lib/route.js';
import { Hierarchy } from '../ontology/hierarchy.js';
import { noOntology } from '../ontology/screen.js';
import { TypeTree } from '../ontology/tree.js';
import { pagedTable } from '../ui/paging.js';
import { empty, refusal, Region } from '../ui/states.js';
import { objectLink, valuesView } from '../ui/term.js';
import { card, pageHeader, searchBox } from '../ui/widgets.js';
import { objectScreen } from './object.js';

const pageSize = 50;
const mostColumns = 7;

export async function objectsScreen(page) {
  const { dataset, parts } = page;
  if (!dataset.info.ontology) return [pageHeader('Objects'), noOntology(page)];
  if (parts.length > 1) return objectScreen(page);
  const hierarchy = new Hierarchy(await dataset.outline());
  const inUse = hierarchy.types.filter((type) => type.objects > 0);
  const name = parts[0] ?? inUse.toSorted((a, b) => b.links.length - a.links.length || b.objects - a.objects)[0]?.name;
  const header = pageHeader('Objects', 'The graph as typed objects, as far as your policy lets you see it.');
  if (!name) return [header, card(null, empty('objects', 'No objects', 'Nothing that you may see has one of the ontology’s types.'))];
  const tree = new TypeTree(hierarchy, { hrefOf: (type) => dataset.href(['objects', type.name]), shows: (type) => type.total > 0 });
  tree.select(hierarchy.byName.get(name));
  return [header, h('div.split', tree.element, finder(page, await dataset.fields(name)))];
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
  const asked = () => ({ text: text.querySelector('input').value.trim(), filter: filter.value.trim() });
  return h('div.card', h('div.toolbar.top.columns', text, filter), search());
}

function exampleFilter({ properties }) {
  const example = properties.find((property) => property.values);
  return `Filter, such as ${JSON.stringify(example ? { [example.name]: example.values[0] } : { id: { contains: '1' } })}`;
}

async function resultsTable(dataset, type, asked, signal) {
  const read = async (cursor) => {
    const page = await dataset.get(['objects', type.name], { ...asked, cursor, limit: pageSize }, cursor ? undefined : signal);
    return { items: page.objects, next: page.next_cursor };
  };
  const first = await read();
  if (first.items.length === 0) return empty('search', 'No objects match', asked.text || asked.filter ? 'Try fewer words, or a wider filter.' : 'This type has none that you may see.');
  const valuesOf = (object, name) => (Object.hasOwn(object.properties, name) ? object.properties[name] : Object.hasOwn(object.links, name) ? object.links[name] : null);
  const used = (object) => [...Object.keys(object.properties), ...Object.keys(object.links)];
  const isName = (name) => /^(name|label|title)$/.test(name);
  const columns = [...new Set(first.items.flatMap(used))].sort((a, b) => isName(b) - isName(a)).slice(0, mostColumns);
  const mixed = first.items.some((object) => object.type !== type.name);
  return h('div.compact', pagedTable(['ID', ...mixed ? ['type'] : [], ...columns], first, read, (object) => [
    objectLink(dataset, object), ...mixed ? [object.type] : [],
    ...columns.map((name) => {
      const values = listOf(valuesOf(object, name));
      return [valuesView(dataset, values.slice(0, 1)), values.length > 1 && h('small.muted', ' and more')];
    }),
  ]));
}
