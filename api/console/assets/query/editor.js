// A SPARQL editor: a transparent textarea over a coloured copy of its text, so that selection, undo,
// input methods and screen readers are the browser's own.
import { fill, h } from '../lib/dom.js';
import { suggest } from './completion.js';
import { missingDeclarations, tokenize } from './lexer.js';

// A longer text is shown without colour or completion, which would slow typing.
const mostColoured = 50_000;

export class Editor {
  #input = h('textarea', {
    spellcheck: 'false', autocapitalize: 'off', autocomplete: 'off', wrap: 'off', autofocus: true,
    'aria-label': 'SPARQL', 'aria-autocomplete': 'list', 'aria-controls': 'suggestions',
  });
  #copy = h('pre', { 'aria-hidden': 'true' });
  #gutter = h('div.gutter', { 'aria-hidden': 'true' });
  #menu = h('ul.suggestions', { id: 'suggestions', role: 'listbox', 'aria-label': 'Suggestions', hidden: true });
  #offer = { options: [] };
  #chosen = 0;
  // Whether the user has asked for the suggestions or moved among them. Until then Enter is a new line.
  #sought = false;
  #names;
  element = h('div.editor', h('div.editor-scroll', this.#gutter, h('div.sheet', this.#copy, this.#input)), this.#menu);

  /** names is {prefixes, vocabulary}. */
  constructor(text, names, { onRun, onChange }) {
    this.#names = names;
    this.#input.value = text;
    this.#input.addEventListener('input', (event) => {
      this.#paint();
      this.#propose(event.inputType === 'insertText' && event.data?.length === 1);
      onChange();
    });
    this.#input.addEventListener('keydown', (event) => {
      if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) onRun(event);
      else if (event.key === ' ' && event.ctrlKey) this.#propose(true, true);
      else if (event.isComposing || !this.#steer(event.key)) return;
      event.preventDefault();
    });
    for (const type of ['blur', 'click']) this.#input.addEventListener(type, () => this.#propose(false));
    this.#paint();
  }

  get text() {
    return this.#input.value;
  }

  /** @param {string} text */
  replaceAll(text) {
    this.#replace(0, this.text.length, text);
  }

  /** Declares the dataset's prefixes that the text uses, so that it runs as it is on any client. */
  declarePrefixes() {
    this.#propose(false);
    const lines = missingDeclarations(this.text, this.#names.prefixes);
    if (!lines) return;
    const caret = this.#input.selectionEnd + lines.length;
    this.#replace(0, 0, lines);
    this.#input.setSelectionRange(caret, caret);
  }

  /** Marks a place, counted from 1 and in characters, and puts the caret there. */
  markError(line, column) {
    const lines = this.text.split('\n');
    const offset = [...lines.slice(0, line - 1), [...lines[line - 1] ?? ''].slice(0, column - 1).join('')].join('\n').length;
    this.#paint({ line, offset });
    this.#input.focus();
    this.#input.setSelectionRange(offset, offset);
    this.#copy.querySelector('.wrong')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }

  // Unlike setRangeText, execCommand leaves a step that can be undone.
  #replace(start, end, text) {
    this.#input.focus();
    this.#input.setSelectionRange(start, end);
    document.execCommand('insertText', false, text);
  }

  #paint(error) {
    const { text } = this;
    const tokens = text.length > mostColoured ? [] : tokenize(text);
    const wrong = error && (tokens.find((t) => t.start + t.text.length > error.offset && t.text.trim()) ?? tokens.findLast((t) => t.text.trim()));
    fill(this.#copy, tokens.length ? tokens.map((t) => h(`span.${t.kind}${t === wrong ? '.wrong' : ''}`, t.text)) : text, '\n');
    const numbers = text.split('\n').map((_, i) => `${i + 1}\n`);
    const at = error ? error.line - 1 : numbers.length;
    fill(this.#gutter, numbers.slice(0, at).join(''), error && h('mark', numbers[at]), numbers.slice(at + 1).join(''));
  }

  #propose(wanted, sought = false) {
    this.#sought = sought;
    this.#offer = wanted && this.text.length <= mostColoured ? suggest(this.text, this.#input.selectionEnd, this.#names) : { options: [] };
    this.#highlight(0);
    if (this.#menu.hidden) return;
    const token = this.#copy.children[tokenize(this.text).findIndex((t) => t.start === this.#offer.start)].getBoundingClientRect();
    const frame = this.element.getBoundingClientRect();
    Object.assign(this.#menu.style, { left: `${token.left - frame.left}px`, top: `${token.bottom - frame.top + 4}px` });
  }

  #highlight(index) {
    const { options } = this.#offer;
    this.#chosen = (index + options.length) % options.length;
    this.#menu.hidden = options.length === 0;
    fill(this.#menu, options.map((option, i) => {
      const onpointerdown = (event) => {
        event.preventDefault();
        this.#accept(option);
      };
      return h('li', { id: `suggestion-${i}`, role: 'option', 'aria-selected': String(i === this.#chosen), onpointerdown }, option.text, h('small', option.note));
    }));
    this.#input.setAttribute('aria-activedescendant', options.length ? `suggestion-${this.#chosen}` : '');
  }

  // Returns whether the key was the menu's. With the menu closed, Tab leaves the editor as usual.
  #steer(key) {
    if (this.#menu.hidden) return false;
    if (key === 'ArrowDown' || key === 'ArrowUp') {
      this.#sought = true;
      this.#highlight(this.#chosen + (key === 'ArrowDown' ? 1 : -1));
    } else if (key === 'Tab' || (key === 'Enter' && this.#sought)) {
      this.#accept(this.#offer.options[this.#chosen]);
    } else {
      this.#propose(false);
      return key === 'Escape';
    }
    return true;
  }

  #accept({ text }) {
    this.#replace(this.#offer.start, this.#input.selectionEnd, text);
    this.declarePrefixes();
    this.#propose(text.endsWith(':'));
  }
}
