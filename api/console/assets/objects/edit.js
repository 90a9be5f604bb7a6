// Creating, editing and deleting an object directly. Only the fields that the user changed are sent, and within those a
// value that was not touched goes back exactly as it came.
import { fill, h } from '../lib/dom.js';
import { number, plural, shortID } from '../lib/format.js';
import { go, refresh } from '../lib/route.js';
import { form, openDialog, submitButton } from '../ui/form.js';
import { reportView } from '../ui/report.js';
import { valuesView } from '../ui/term.js';
import { button, facts, notice } from '../ui/widgets.js';
import { Batch } from './batch.js';
import { placeError, placeResults } from './problems.js';

export const mostEdited = 200;

const tooLong = (count) => `${count ? `${number(count)} values are` : 'This is'} too much to edit here, and will be kept. Use an update under Query.`;
const routeOf = (object) => ['objects', object.type, object.id];
const ifUnchanged = (object) => ({ 'If-Match': object.version ? `"${object.version}"` : '*' });

/**
 * @param {Map<string, import('./links.js').LongLink>} longLinks
 * @param {{result: import('./problems.js').Result, view: HTMLElement}} [mending] is shown at its field from the start, or else as its view
 */
export async function openEditor(dataset, type, object, longLinks, mending) {
  const isInverse = (name) => type.links.some((link) => link.name === name && link.inverse_of);
  // A link is written whole, so one of which a part is missing must not be edited.
  const whole = async ({ count, read }) => count <= mostEdited && read(undefined, mostEdited).then(({ items, next }) => !next && items, () => false);
  const fetched = await Promise.all([...longLinks].filter(([name]) => !isInverse(name)).map(async ([name, link]) => [name, await whole(link)]));
  const completed = Object.fromEntries(fetched.filter(([, items]) => items));
  const fixed = (object.truncated ?? []).filter((name) => !Object.hasOwn(completed, name) && !isInverse(name)).map((name) => [name, tooLong(longLinks.get(name)?.count)]);
  const batch = new Batch(dataset);
  const draft = batch.add(type, { ...object, links: { ...object.links, ...completed } }, new Map(fixed));
  const conflict = h('div.problem', { role: 'alert' });
  let seen = object;
  /** @param {string} _ @param {import('../ui/work.js').Work} work */
  async function submit(_, work) {
    fill(conflict);
    const edits = await batch.edits();
    edits[0].version = seen.version;
    try {
      const { changed } = await write(batch, edits);
      work.announce('good', changed ? 'saved' : 'nothing changed', refresh);
    } catch (error) {
      const now = error.code === 'STALE_VERSION' && work.isInView ? await dataset.get(routeOf(object)) : seen;
      if (now.version === seen.version) throw error;
      fill(conflict, conflictView(dataset, seen, now, { ...edits[0].properties, ...edits[0].links })).scrollIntoView({ block: 'nearest' });
      seen = now;
    }
  }
  const isUnplaced = mending && (await placeResults([draft], [mending.result])).length > 0;
  openDialog(`Edit ${shortID(object.id)}`, (close) => form({ dataset, submit, explain: (error) => refusalView(dataset, error), label: `Your edit of ${shortID(object.id)}` },
    [isUnplaced && mending.view, batch.element, conflict], [button('Cancel', close), submitButton('Save')]));
  batch.element.querySelector('[aria-invalid]')?.focus();
}

export function openCreation(dataset, type) {
  const batch = new Batch(dataset);
  batch.add(type);
  const submit = async (_, work) => {
    const { objects } = await write(batch, await batch.edits());
    work.announce('good', `created ${plural(objects.filter((object) => object.created).length, 'object')}`, () => go(dataset.hrefOf(objects[0])));
  };
  openDialog(`New ${type.name}`, (close) => form({ dataset, submit, explain: (error) => refusalView(dataset, error), label: `Your new ${type.name}` },
    [batch.element, type.links.length > 0 && h('p.hint', 'A link’s search button can also add a new object. All are then created in one commit.')],
    [button('Cancel', close), submitButton('Create')]));
}

/**
 * Commits the edits. If they are refused, the fields say why, and the error's unplaced has the results that none does.
 * @param {Batch} batch
 * @param {import('./draft.js').Edit[]} edits
 */
async function write({ dataset, drafts }, edits) {
  try {
    return await dataset.send('POST', ['objects'], { json: { edits } });
  } catch (error) {
    const results = error.code === 'SHAPE_VIOLATION' && error.details?.results;
    const placing = results ? placeResults(drafts, results) : placeError(drafts, error).then((placed) => (placed ? [] : undefined));
    throw Object.assign(error, { unplaced: await placing.catch(() => {}) });
  }
}

/** @param {import('../lib/dataset.js').Dataset} dataset @param {import('../lib/http.js').Fault & {unplaced?: unknown[]}} error */
function refusalView(dataset, { unplaced, details }) {
  return unplaced && h('div.stack', { role: 'alert' },
    notice('bad', 'Nothing was changed', h('p', unplaced.length > 0 ? 'This would break the ontology, as marked above or listed below.' : 'The marked fields say why.')),
    unplaced.length > 0 && reportView(dataset, { ...details, results: unplaced }));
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
