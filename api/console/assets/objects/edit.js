// Creating, editing and deleting an object directly. Only the fields that the user changed are sent, and within those a
// value that was not touched goes back exactly as it came.
import { fill, h } from '../lib/dom.js';
import { number, shortID } from '../lib/format.js';
import { go, refresh } from '../lib/route.js';
import { form, openDialog, submitButton } from '../ui/form.js';
import { valuesView } from '../ui/term.js';
import { button, facts, field, notice } from '../ui/widgets.js';
import { fieldEditors } from './fields.js';

const mostEdited = 200;

const tooLong = (count) => `${count ? `${number(count)} values are` : 'This is'} too much to edit here, and will be kept. Use an update under Query.`;
const routeOf = (object) => ['objects', object.type, object.id];
const ifUnchanged = (object) => ({ 'If-Match': object.version ? `"${object.version}"` : '*' });

/** @param {Map<string, import('./links.js').LongLink>} longLinks */
export async function openEditor(dataset, type, object, longLinks) {
  // A link is written whole, so one of which a part is missing must not be edited.
  const whole = async ({ count, read }) => count <= mostEdited && read(undefined, mostEdited).then(({ items, next }) => !next && items, () => false);
  const fetched = await Promise.all([...longLinks].map(async ([name, link]) => [name, await whole(link)]));
  const groups = { properties: object.properties, links: { ...object.links, ...Object.fromEntries(fetched.filter(([, items]) => items)) } };
  const { element, changes } = fieldEditors(dataset, type, groups, (name) => object.truncated?.includes(name) && !(longLinks.has(name) && Object.hasOwn(groups.links, name))
    && tooLong(longLinks.get(name)?.count));
  const conflict = h('div.problem', { role: 'alert' });
  let seen = object;
  /** @param {string} _ @param {import('../ui/work.js').Work} work */
  async function submit(_, work) {
    const json = await changes();
    try {
      const { write } = await dataset.send('PATCH', routeOf(object), { json, headers: ifUnchanged(seen) });
      work.announce('good', write.changed ? 'saved' : 'nothing changed', refresh);
    } catch (error) {
      if (error.code !== 'STALE_VERSION' || !work.isInView) throw error;
      const now = await dataset.get(routeOf(object));
      fill(conflict, conflictView(dataset, seen, now, { ...json.properties, ...json.links })).scrollIntoView({ block: 'nearest' });
      seen = now;
    }
  }
  openDialog(`Edit ${shortID(object.id)}`, (close) => form({ dataset, submit, label: `Your edit of ${shortID(object.id)}` },
    [element, conflict], [button('Cancel', close), submitButton('Save')]));
}

export function openCreation(dataset, type) {
  const id = h('input', { name: 'object-id', required: true, spellcheck: 'false' });
  const { element, changes } = fieldEditors(dataset, type, { properties: {}, links: {} });
  const submit = async (_, work) => {
    const object = { type: type.name, id: id.value.trim() };
    await dataset.send('PUT', routeOf(object), { json: await changes(), headers: { 'If-None-Match': '*' } });
    work.announce('good', 'created', () => go(dataset.hrefOf(object)));
  };
  openDialog(`New ${type.name}`, (close) => form({ dataset, submit, label: `Your new ${type.name}` },
    [field('ID', id, 'A short ID, a prefixed name or a whole IRI.'), element], [button('Cancel', close), submitButton('Create')]));
}

/** Shows what others have done to an object, so that saving again is an informed choice. */
function conflictView(dataset, before, now, edited) {
  const [was, is] = [before, now].map(({ properties, links }) => new Map(Object.entries({ ...properties, ...links })));
  const changed = [...new Set([...was.keys(), ...is.keys()])].filter((name) => JSON.stringify(was.get(name)) !== JSON.stringify(is.get(name)));
  const unknown = (now.truncated ?? []).filter((name) => !changed.includes(name));
  const shared = [...changed, ...unknown].filter((name) => Object.hasOwn(edited, name));
  return notice('warn', 'Someone else has changed this object, so nothing was saved',
    facts(changed.map((name) => [`${name} is now`, valuesView(dataset, is.get(name))])),
    h('p', shared.length > 0 ? `Save again to replace its ${shared.join(', ')} with yours.` : 'Save again to add your changes to theirs.'));
}

export function openDeletion(dataset, object) {
  const submit = async (_, work) => {
    await dataset.send('DELETE', routeOf(object), { headers: ifUnchanged(object) });
    work.announce('good', 'deleted', () => go(dataset.href(['objects', object.type])));
  };
  openDialog(`Delete ${shortID(object.id)}`, (close) => form({ dataset, submit, label: `Your deletion of ${shortID(object.id)}` },
    h('p', 'This deletes the object, its tags and notes, and every link to it.'), [button('Cancel', close), submitButton('Delete', { kind: 'danger' })]));
}
