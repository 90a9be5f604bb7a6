// Choosing the object that a link leads to.
import { fill, h } from '../lib/dom.js';
import { shortID } from '../lib/format.js';
import { openDialog } from '../ui/form.js';
import { pager } from '../ui/paging.js';
import { Region } from '../ui/states.js';
import { button, searchBox, select, typeDot } from '../ui/widgets.js';
import { labelOf, targetsOf } from './links.js';

/**
 * @param {import('../lib/dataset.js').Dataset} dataset
 * @param {import('./controls.js').Field} link
 * @param {{pick: (id: string) => void, create?: (type: string) => void}} uses create, if given, offers a new object
 */
export async function openPicker(dataset, link, { pick, create }) {
  const types = (await targetsOf(dataset, link)).map(({ name }) => name);
  openDialog(`Choose ${link.name}`, (close) => {
    const results = new Region(new AbortController().signal);
    const then = (use, value) => {
      close();
      use(value);
    };
    const entry = (object) => h('button', { type: 'button', onclick: () => then(pick, object.id), title: object.id },
      typeDot(object.type), h('bdi.grow', labelOf(object) ?? shortID(object.id)), h('small.muted', labelOf(object) ? shortID(object.id) : object.type));
    const search = () => results.show(async (signal) => {
      fill(creation, `New ${type.value}`);
      const asked = { text: text.querySelector('input').value.trim() };
      const read = async (cursor) => {
        const page = await dataset.get(['objects', type.value], { ...asked, cursor }, signal);
        return { items: page.objects, next: page.next_cursor };
      };
      const [first, list] = [await read(), h('div.choices')];
      return first.items.length > 0 ? [list, pager(first, read, (objects) => list.append(...objects.map(entry)))] : h('p.muted', `No ${type.value} matches.`);
    });
    const text = searchBox('Search by name or ID', { name: 'picked', oninput: results.afterTyping(search) });
    const type = select(types, types[0], { 'aria-label': 'Type', hidden: types.length === 1, onchange: search });
    const creation = button('', () => then(create, type.value), { hidden: !create });
    return types.length === 0 ? h('p.muted', 'There are no objects to choose from.') : h('div.stack', h('div.row', h('div.grow', text), type, creation), search());
  });
}
