// A place to drop or choose files.
import { fill, h } from '../lib/dom.js';
import { bytes } from '../lib/format.js';
import { icon } from './icons.js';
import { iconButton } from './widgets.js';

export class FilePicker {
  #files = [];
  #list = h('ul.files');

  constructor(hint) {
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
      h('span.muted', hint));
    this.element = h('div', zone, this.#list);
  }

  get files() {
    return this.#files;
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
