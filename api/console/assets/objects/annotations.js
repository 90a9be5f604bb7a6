// An object's tags, notes and counters. They converge between sites, outside the commit log.
import { fill, h } from '../lib/dom.js';
import { clip, sentence, valueText } from '../lib/format.js';
import { form, submitButton } from '../ui/form.js';
import { icon } from '../ui/icons.js';
import { facts, notice, time } from '../ui/widgets.js';

// Writing a note replaces the one with its name, so each note from the console has a name of its own.
const newNoteName = (actor) => `${clip(actor, 24)} ${new Date().toISOString()}`;
const hasOwnName = (name) => !/ \d{4}-[\d-]+T[\d:.]+Z$/.test(name);

export async function annotationsView({ dataset, session, signal }, object) {
  const route = ['objects', object.type, object.id, 'annotations'];
  const element = h('div.padded.stack');
  const editor = (edit, ...body) => form({ dataset, label: `Your tag or note on ${object.id}`, submit: async (value, work) => {
    const json = edit(value);
    const state = await dataset.send('POST', route, { json });
    const input = json.notes ? note : tag;
    if (!value) input.value = '';
    work.end('good', 'saved', () => {
      draw(state);
      input.focus();
    });
  } }, body);
  // They outlast each drawing, so that saving one keeps what is typed in the other.
  const tag = h('input.grow', { name: 'tag', required: true, placeholder: 'Add a tag', 'aria-label': 'New tag' });
  const note = h('input.grow', { name: 'note', required: true, placeholder: 'Add a note', 'aria-label': 'Note' });
  function draw({ tags, notes, counters, refused = [] }) {
    const writable = !session.readOnly;
    const remover = (name) => h('button.button.quiet.square', { type: 'submit', value: name, 'aria-label': `Remove ${name}` }, icon('close'));
    const eraser = (name) => editor(() => ({ notes: { [name]: '' } }), remover(name));
    const written = Object.entries(notes ?? {}).map(([name, n]) => [hasOwnName(name) ? name : 'Note', h('div.row',
      h('div.grow', h('p.literal', n.text), h('small.muted', n.actor, ' at ', n.site, ' · ', time(n.time))), writable && n.actor === session.actor && eraser(name))]);
    const known = [...written, ...Object.entries(counters ?? {}).map(([name, count]) => [name, valueText(count)])];
    fill(element,
      tags?.length > 0 && editor((name) => ({ remove_tags: [name] }), h('div.row', tags.map((name) => h('span.tag', h('bdi', name), writable && remover(name))))),
      known.length > 0 && facts(known),
      refused.map((edit) => notice('warn', `The core refused the ${edit.kind} “${edit.name}” by ${edit.actor}`, h('p', sentence(edit.reason)))),
      writable ? h('div.stack.tight',
        editor(() => ({ add_tags: [tag.value.trim()] }), h('div.row', tag, submitButton('Add', { kind: undefined }))),
        editor(() => ({ notes: { [newNoteName(session.actor)]: note.value } }), h('div.row', note, submitButton('Save', { kind: undefined }))))
        : !tags?.length && known.length === 0 && h('p.muted', 'None yet.'));
    return element;
  }
  return draw(await dataset.get(route, {}, signal));
}
