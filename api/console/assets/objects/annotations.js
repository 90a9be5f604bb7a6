// An object's tags, notes and counters. They converge between sites, outside the commit log.
import { fill, h } from '../lib/dom.js';
import { valueText } from '../lib/format.js';
import { form, submitButton } from '../ui/form.js';
import { icon } from '../ui/icons.js';
import { facts, time } from '../ui/widgets.js';

const defaultNote = 'triage';

export async function annotationsView({ dataset, session, signal }, object) {
  const route = ['objects', object.type, object.id, 'annotations'];
  const element = h('div.padded.stack');
  const editor = (edit, ...body) => form({ dataset, submit: async (value) => {
    const focused = document.activeElement.name;
    draw(await dataset.send('POST', route, { json: edit(value) }));
    (element.querySelector(focused === 'note' ? '[name=note]' : '[name=tag]')).focus();
  } }, body);
  function draw({ tags, notes, counters }) {
    const writable = !session.readOnly;
    const tag = h('input.grow', { name: 'tag', required: true, placeholder: 'Add a tag', 'aria-label': 'New tag' });
    const note = h('input.grow', { name: 'note', required: true, placeholder: `Write the ${defaultNote} note`, 'aria-label': 'Note' });
    const remover = (name) => h('button.button.quiet.square', { type: 'submit', value: name, 'aria-label': `Remove ${name}` }, icon('close'));
    const written = Object.entries(notes ?? {}).map(([name, n]) => [name, [h('p.literal', n.text), h('small.muted', n.actor, ' at ', n.site, ' · ', time(n.time))]]);
    const known = [...written, ...Object.entries(counters ?? {}).map(([name, count]) => [name, valueText(count)])];
    fill(element,
      tags?.length > 0 && editor((name) => ({ remove_tags: [name] }), h('div.row', tags.map((name) => h('span.tag', h('bdi', name), writable && remover(name))))),
      known.length > 0 && facts(known),
      writable ? h('div.stack.tight',
        editor(() => ({ add_tags: [tag.value.trim()] }), h('div.row', tag, submitButton('Add', { kind: undefined }))),
        editor(() => ({ notes: { [defaultNote]: note.value } }), h('div.row', note, submitButton('Save', { kind: undefined }))))
        : !tags?.length && known.length === 0 && h('p.muted', 'None yet.'));
    return element;
  }
  return draw(await dataset.get(route, {}, signal));
}
