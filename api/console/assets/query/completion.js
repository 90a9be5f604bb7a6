// Suggests what could finish the token before the caret.
import { keywords, tokenize } from './lexer.js';

const mostSuggestions = 8;

/** Lists the prefixed names of an ontology's types and fields. */
export function vocabularyOf(outline, prefixes) {
  const terms = (iris, note) => iris.map((iri) => ({ text: prefixes.shorten(iri), note }));
  const common = ['rdf:type', 'rdfs:label', 'rdfs:comment', 'rdfs:subClassOf'].map((text) => ({ text, note: 'property' }));
  const all = [...terms(outline.types.map((t) => t.iri), 'type'), ...terms(outline.predicates, 'property'), ...common];
  return [...new Map(all.map((term) => [term.text, term])).values()].filter((term) => !term.text.startsWith('<'));
}

/** Returns {start, options}: each option's text would replace what lies from start to the caret. */
export function suggest(text, caret, { prefixes, vocabulary }) {
  const tokens = tokenize(text);
  const token = tokens.find((t) => t.start + t.text.length === caret);
  if (!token) return { options: [] };
  const previous = tokens.findLast((t) => t.start < token.start && t.text.trim());
  const declaring = previous?.text.toUpperCase() === 'PREFIX';
  const options = declaring ? declarations(token, prefixes) : candidates(token, tokens, prefixes, vocabulary);
  const finished = options.some((option) => option.text.toLowerCase() === token.text.toLowerCase() && token.kind !== 'name' || option.text === token.text);
  return { start: token.start, options: finished ? [] : options.slice(0, mostSuggestions) };
}

const startingWith = (typed, options) => options.filter((option) => option.text.toLowerCase().startsWith(typed.toLowerCase()));

function declarations(token, prefixes) {
  return startingWith(token.text, [...prefixes.namespaces].map(([name, namespace]) => ({ text: `${name}: <${namespace}>`, note: 'prefix' })));
}

function candidates(token, tokens, prefixes, vocabulary) {
  switch (token.kind) {
    case 'variable': {
      const names = new Set(tokens.filter((t) => t.kind === 'variable' && t !== token).map((t) => t.text));
      return startingWith(token.text, [...names].map((text) => ({ text, note: 'variable' })));
    }
    case 'name': {
      const [prefix, local] = token.text.split(':');
      return holding(local, vocabulary.filter((term) => term.text.startsWith(`${prefix}:`)));
    }
    case 'word':
    case 'keyword':
      return token.text === 'a' ? [] : [
        ...startingWith(token.text, [...prefixes.namespaces.keys()].map((name) => ({ text: `${name}:`, note: 'prefix' }))),
        ...startingWith(token.text, keywords.map((text) => ({ text, note: 'keyword' }))),
        ...(token.text.length > 2 ? holding(token.text, vocabulary) : []),
      ];
    default:
      return [];
  }
}

// Terms whose local names hold the letters: the earlier they do, and then the shorter, the better.
function holding(letters, terms) {
  const place = (term) => term.text.slice(term.text.indexOf(':')).toLowerCase().indexOf(letters.toLowerCase());
  return terms.filter((term) => place(term) >= 0).sort((a, b) => place(a) - place(b) || a.text.length - b.text.length);
}
