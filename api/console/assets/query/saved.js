// The dialogs of earlier and saved queries.
import { fill, h } from '../lib/dom.js';
import { clip } from '../lib/format.js';
import { form, openDialog, submitButton } from '../ui/form.js';
import { button, field, iconButton, toast } from '../ui/widgets.js';

/** @typedef {import('./memory.js').QueryMemory} QueryMemory */

/** @param {QueryMemory} memory @param {(text: string) => void} use */
export function openQueries(memory, use) {
  openDialog('Saved and earlier queries', (close) => {
    const element = h('div.stack');
    const entry = (text, name) => h('div.row.query',
      h('div.grow', name && h('strong', name), h('pre.document', clip(text.replace(/^PREFIX .*\n/gm, ''), 300))),
      button('Use', () => {
        close();
        use(text);
      }),
      name && iconButton('close', `Delete ${name}`, () => {
        memory.forget(name);
        draw();
      }));
    const list = (title, entries, none) => [h('h3.eyebrow', title), entries.length > 0 ? entries : h('p.muted', none)];
    const draw = () => fill(element,
      list('Saved in this browser', [...memory.saved()].map(([name, text]) => entry(text, name)), 'None yet.'),
      list('Run in this tab', memory.read().earlier.map((text) => entry(text)), 'None yet.'));
    return draw();
  });
}

/** @param {QueryMemory} memory @param {string} text */
export function openSaving(memory, text) {
  openDialog('Save the query', (close) => {
    const confirm = submitButton('Save');
    const name = h('input', { name: 'query-name', required: true, pattern: '.*\\S.*', oninput: () => fill(confirm, memory.saved().has(name.value.trim()) ? 'Replace the saved one' : 'Save') });
    const submit = async () => {
      memory.save(name.value.trim(), text);
      close();
      toast('Saved in this browser');
    };
    return form({ submit }, field('Name', name, 'It stays in this browser. To share a query, share the address.'), [button('Cancel', close), confirm]);
  });
}
