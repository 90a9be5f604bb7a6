// A place to drop or choose files.
import { fill, h } from '../lib/dom.js';
import { bytes } from '../lib/format.js';
import { Fault } from '../lib/http.js';
import { icon } from './icons.js';
import { iconButton } from './widgets.js';

/**
 * A File can no longer be read once it has changed on disk. Where the browser allows it, reopen gives a new one.
 * sent says that it was part of an upload, and so may have been refused.
 * @typedef {{file: File, reopen?: () => Promise<File>, sent?: boolean}} Choice
 */

const comparedBytes = 1 << 20;

/** @param {File} file @returns {Promise<string | null>} its beginning, or null if it has changed on disk */
const beginningOf = (file) => file.slice(0, comparedBytes).text().catch(() => null);

/**
 * Whether a file is an earlier choice again, or a mended copy of it. Otherwise they only share a name.
 * @param {File} file
 * @param {Choice} earlier
 */
async function takesPlaceOf(file, earlier) {
  if (file.name !== earlier.file.name) return false;
  const before = await beginningOf(earlier.file);
  const isAlike = file.size === earlier.file.size && file.lastModified === earlier.file.lastModified;
  return earlier.sent || before === null || (isAlike && before === await beginningOf(file));
}

/** @param {DataTransferItem} item @returns {Choice} */
function dropped(item) {
  const entry = /** @type {FileSystemFileEntry | null} */ (item.webkitGetAsEntry());
  return { file: item.getAsFile(), reopen: entry?.isFile ? () => new Promise((resolve, reject) => entry.file(resolve, reject)) : undefined };
}

export class FilePicker {
  /** @type {Choice[]} */
  #choices = [];
  #list = h('ul.files');
  #onChange;

  /** @param {string} hint @param {() => void} [onChange] is called when the user adds or removes a file */
  constructor(hint, onChange = () => {}) {
    this.#onChange = onChange;
    const input = h('input.unseen', { type: 'file', multiple: true, onclick: (event) => this.#chooseHandles(event), onchange: () => {
      this.#add([...input.files].map((file) => ({ file })));
      input.value = '';
    } });
    const hover = (over) => (event) => {
      event.preventDefault();
      zone.classList.toggle('over', over);
      if (event.type === 'drop') this.#add([...event.dataTransfer.items].filter((item) => item.kind === 'file').map(dropped));
    };
    const zone = h('label.drop-zone', { ondragover: hover(true), ondragleave: hover(false), ondrop: hover(false) }, input,
      h('div.emblem', icon('load')), h('strong', 'Drop files here, or choose them'),
      h('span.muted', hint));
    this.element = h('div', zone, this.#list);
  }

  /** Resolves to the files as they are on disk now. */
  async read() {
    for (const choice of this.#choices) {
      choice.file = await choice.reopen?.().catch(() => null) ?? choice.file;
      choice.sent = true;
      if (await beginningOf(choice.file) === null) throw new Fault({ message: `${choice.file.name} has changed on disk or is gone: choose it again` });
    }
    this.#show(this.#choices);
    return this.#choices.map(({ file }) => file);
  }

  clear() {
    this.#show([]);
  }

  /** @param {Event} event */
  async #chooseHandles(event) {
    /** @type {((options: {multiple: boolean}) => Promise<FileSystemFileHandle[]>) | undefined} */
    const pick = Reflect.get(window, 'showOpenFilePicker');
    if (!pick) return;
    event.preventDefault();
    const handles = await pick({ multiple: true }).catch(() => []); // as when the dialog is cancelled
    this.#add(await Promise.all(handles.map(async (handle) => ({ file: await handle.getFile(), reopen: () => handle.getFile() }))));
  }

  /** @param {Choice[]} added */
  async #add(added) {
    const replaced = new Set();
    for (const earlier of this.#choices) {
      for (const { file } of added) if (await takesPlaceOf(file, earlier)) replaced.add(earlier);
    }
    this.#change([...this.#choices.filter((choice) => !replaced.has(choice)), ...added]);
  }

  /** @param {Choice[]} choices */
  #change(choices) {
    this.#show(choices);
    this.#onChange();
  }

  /** @param {Choice[]} choices */
  #show(choices) {
    this.#choices = choices;
    fill(this.#list, choices.map((choice) => h('li.row', icon('file'), h('span.grow', choice.file.name), h('span.muted', bytes(choice.file.size)),
      iconButton('close', `Remove ${choice.file.name}`, () => this.#change(this.#choices.filter((other) => other !== choice))))));
  }
}
