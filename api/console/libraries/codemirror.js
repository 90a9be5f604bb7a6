export { acceptCompletion, autocompletion, closeCompletion, moveCompletionSelection, startCompletion } from '@codemirror/autocomplete';
export { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
export { bracketMatching, StreamLanguage, syntaxHighlighting } from '@codemirror/language';
export { sparql } from '@codemirror/legacy-modes/mode/sparql';
export { StateEffect, StateField } from '@codemirror/state';
export { Decoration, EditorView, keymap, lineNumbers } from '@codemirror/view';
export { classHighlighter } from '@lezer/highlight';
