// A place to drop or choose files.
import { fill, h } from '../lib/dom.js';
import { bytes } from '../lib/format.js';
import { Fault } from '../lib/http.js';
import { icon } from '../ui/icons.js';
import { iconButton } from '../ui/widgets.js';

export class FilePicker {
  #files = [];
  #list = h('ul.files');

  constructor() {
    const input = h('input.unseen', { type: 'file', multiple: true, onchange: () => {
      this.#set([...this.#files, ...input.files]);
      input.value = '';
    } });
    const hover = (over) => (event) => {
      event.preventDefault();
      zone.classList.toggle('over', over);
      if (event.type === 'drop') this.#set([...this.#files, ...event.dataTransfer.files]);
    };
    const zone = h('label.drop-zone', { ondragover: hover(true), ondragleave: hover(false), ondrop: hover(false) }, input,
      h('div.emblem', icon('load')), h('strong', 'Drop files here, or choose them'),
      h('span.muted', 'Turtle, TriG, N-Triples, N-Quads, RDF/XML or JSON-LD, plain or as .gz, .bz2 or .zst'));
    this.element = h('div', zone, this.#list);
  }

  get size() {
    return this.#files.reduce((sum, file) => sum + file.size, 0);
  }

  /** The parts go as plain text so that each file's name, not the system's guess, tells its format. */
  asForm() {
    if (this.#files.length === 0) throw new Fault({ message: 'choose at least one file' });
    const form = new FormData();
    for (const file of this.#files) form.append('file', file.slice(0, file.size, 'text/plain'), file.name);
    return form;
  }

  clear() {
    this.#set([]);
  }

  // A file chosen again, perhaps after it was mended, takes the place of its namesake.
  #set(files) {
    this.#files = [...new Map(files.map((file) => [file.name, file])).values()];
    fill(this.#list, this.#files.map((file) => h('li.row', icon('file'), h('span.grow', file.name), h('span.muted', bytes(file.size)),
      iconButton('close', `Remove ${file.name}`, () => this.#set(this.#files.filter((other) => other !== file))))));
  }
}
