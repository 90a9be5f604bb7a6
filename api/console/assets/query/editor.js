// The SPARQL editor, on CodeMirror. It lives in a shadow root, where CodeMirror's styles need no inline
// style sheet, which the content security policy forbids.
import { h } from '../lib/dom.js';
import * as cm from '../libraries/codemirror.js';
import { suggest } from './completion.js';
import { missingDeclarations, tokenize } from './lexer.js';

/** @typedef {{prefixes: import('../lib/terms.js').Prefixes, vocabulary: {text: string, note: string}[]}} Names */

// A longer text gets no completion, which reads all of it at every key.
const mostCompleted = 50_000;

const tint = (colour, percent) => `color-mix(in srgb, var(--${colour}) ${percent}%, transparent)`;

const theme = cm.EditorView.theme({
  '&': { maxHeight: '46vh' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { font: '13px/21px var(--mono)', fontVariantLigatures: 'none' },
  '.cm-content': { minHeight: '192px', padding: '12px 0', caretColor: 'var(--text)' },
  '.cm-gutters': { minWidth: '40px', justifyContent: 'end', border: '0', borderRadius: 'var(--radius) 0 0', background: 'var(--surface)', color: 'var(--faint)' },
  '.tok-keyword, .tok-variableName.tok-standard': { color: 'var(--violet)' },
  '.tok-variableName2, .tok-variableName.tok-local': { color: 'var(--info)' },
  '.tok-atom': { color: 'var(--accent)' },
  '.tok-string, .tok-number, .tok-meta': { color: 'var(--warn)' },
  '.tok-comment': { color: 'var(--faint)' },
  '&.cm-focused .cm-matchingBracket': { background: tint('accent', 18) },
  '.wrong': { background: tint('bad', 16), textDecoration: 'underline wavy var(--bad)', textUnderlineOffset: '3px' },
  '.cm-tooltip': { padding: '4px', border: '1px solid var(--line)', borderRadius: '8px', background: 'var(--surface)', boxShadow: 'var(--lifted)' },
  '.cm-tooltip.cm-tooltip-autocomplete > ul': { maxHeight: '16em', font: '13px var(--mono)' },
  '.cm-tooltip.cm-tooltip-autocomplete > ul > li': { display: 'flex', justifyContent: 'space-between', gap: '24px', padding: '4px 8px', borderRadius: '5px' },
  '.cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]': { background: tint('accent', 14), color: 'var(--text)' },
  '.cm-completionDetail': { color: 'var(--muted)', fontSize: '11px', fontStyle: 'normal' },
});

// The place of a syntax error is marked until the text changes.
const markWrong = cm.StateEffect.define();
const wrongPlace = cm.StateField.define({
  create: () => cm.Decoration.none,
  update(marks, transaction) {
    const place = transaction.effects.find((effect) => effect.is(markWrong))?.value;
    if (place) return cm.Decoration.set(cm.Decoration.mark({ class: 'wrong' }).range(place.from, place.to));
    return transaction.docChanged ? cm.Decoration.none : marks;
  },
  provide: (field) => cm.EditorView.decorations.from(field),
});

export class Editor {
  element = h('div.editor', { autofocus: true });
  #view;
  #names;
  // Whether the user has asked for the suggestions or moved among them. Until then Enter is a new line.
  #sought = false;

  /**
   * @param {string} text
   * @param {Names} names
   * @param {{onRun: (event: KeyboardEvent) => void, onChange: () => void}} options
   */
  constructor(text, names, { onRun, onChange }) {
    this.#names = names;
    const root = this.element.attachShadow({ mode: 'open' });
    const seeking = (command) => (view) => (this.#sought = command(view));
    this.#view = new cm.EditorView({ doc: text, root, parent: root, extensions: [
      cm.EditorView.domEventHandlers({
        keydown(event) {
          const runs = event.key === 'Enter' && (event.ctrlKey || event.metaKey);
          if (runs) onRun(event);
          return runs;
        },
        // Left to type over coloured text itself, Chromium would keep the colour as an inline style.
        beforeinput({ inputType, data }, view) {
          const replaces = inputType === 'insertText' && data !== null && !view.state.selection.main.empty;
          if (replaces) view.dispatch(view.state.replaceSelection(data), { userEvent: 'input.type', scrollIntoView: true });
          return replaces;
        },
      }),
      // With no suggestions showing, Tab leaves the editor as usual.
      cm.keymap.of([
        { key: 'Ctrl-Space', run: seeking(cm.startCompletion) },
        { key: 'ArrowDown', run: seeking(cm.moveCompletionSelection(true)) },
        { key: 'ArrowUp', run: seeking(cm.moveCompletionSelection(false)) },
        { key: 'Tab', run: cm.acceptCompletion },
        { key: 'Enter', run: (view) => this.#sought && cm.acceptCompletion(view) },
        { key: 'Escape', run: cm.closeCompletion },
        ...cm.defaultKeymap, ...cm.historyKeymap,
      ]),
      cm.autocompletion({ override: [(context) => this.#complete(context)], defaultKeymap: false, icons: false, interactionDelay: 0, activateOnTypingDelay: 0 }),
      cm.EditorView.updateListener.of(({ docChanged }) => {
        if (!docChanged) return;
        this.#sought = false;
        this.element.toggleAttribute('data-edited', true);
        onChange();
      }),
      cm.StreamLanguage.define(cm.sparql), cm.syntaxHighlighting(cm.classHighlighter), cm.bracketMatching(), cm.lineNumbers(), cm.history(),
      cm.EditorView.contentAttributes.of({ 'aria-label': 'SPARQL' }), wrongPlace, theme,
    ] });
    this.element.focus = () => this.#view.focus();
  }

  /** Takes the editor off the page, and its listeners off the document. */
  destroy() {
    this.#view.destroy();
  }

  /** @returns {string} */
  get text() {
    return this.#view.state.doc.toString();
  }

  /** @param {string} text */
  replaceAll(text) {
    this.#view.dispatch({ changes: { from: 0, to: this.#view.state.doc.length, insert: text } });
    this.#view.focus();
  }

  /** Declares the dataset's prefixes that the text uses, so that it runs as it is on any client. */
  declarePrefixes() {
    cm.closeCompletion(this.#view);
    const insert = missingDeclarations(this.text, this.#names.prefixes);
    if (insert) this.#view.dispatch({ changes: { from: 0, insert } });
  }

  /**
   * Marks a place, counted from 1 and in characters, and puts the caret there.
   * @param {number} line
   * @param {number} column
   */
  markError(line, column) {
    const { doc } = this.#view.state;
    const { from, text } = doc.line(Math.min(line, doc.lines));
    const anchor = from + [...text].slice(0, column - 1).join('').length;
    const tokens = tokenize(this.text).filter((token) => token.text.trim());
    const wrong = tokens.find((token) => token.start + token.text.length > anchor) ?? tokens.at(-1);
    const effects = wrong ? [markWrong.of({ from: wrong.start, to: wrong.start + wrong.text.length })] : [];
    this.#view.dispatch({ selection: { anchor }, effects, scrollIntoView: true });
    this.#view.focus();
  }

  /** @param {{state: {doc: {length: number}}, pos: number}} context */
  #complete({ state, pos }) {
    if (state.doc.length > mostCompleted) return null;
    const { start, options } = suggest(state.doc.toString(), pos, this.#names);
    const apply = (view, { label }, from, to) => {
      view.dispatch({ changes: { from, to, insert: label }, selection: { anchor: from + label.length } });
      this.declarePrefixes();
      if (label.endsWith(':')) cm.startCompletion(view);
    };
    return options.length > 0 ? { from: start, filter: false, options: options.map(({ text, note }) => ({ label: text, detail: note, apply })) } : null;
  }
}
