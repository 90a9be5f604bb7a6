// SHACL's constraints in plain words.

const datatypes = new Map([
  ['string', 'text'], ['langString', 'text in a language'], ['boolean', 'true or false'], ['integer', 'a whole number'], ['int', 'a whole number'],
  ['long', 'a whole number'], ['nonNegativeInteger', 'a whole number from 0'], ['positiveInteger', 'a whole number from 1'], ['decimal', 'a number'],
  ['double', 'a floating-point number'], ['float', 'a floating-point number'], ['date', 'a date'], ['dateTime', 'a date and time'], ['time', 'a time of day'],
  ['duration', 'a duration'], ['gYear', 'a year'], ['anyURI', 'a URI'], ['literal', 'any value'], ['any', 'any value'],
]);

/** @param {string} name a datatype as a field names it, or a prefixed name @returns {string | undefined} */
export const datatypeWords = (name) => datatypes.get(name.replace(/^(xsd:|rdf:|<?http:\/\/www\.w3\.org\/[\w/-]+#)|>$/g, ''));

const nodeKinds = new Map([
  ['sh:IRI', 'named by an IRI'], ['sh:BlankNode', 'a blank node'], ['sh:Literal', 'a value, not a link'], ['sh:BlankNodeOrIRI', 'a link, not a value'],
  ['sh:IRIOrLiteral', 'not a blank node'], ['sh:BlankNodeOrLiteral', 'not named by an IRI'],
]);

/** @param {string} list such as ("a" "b") */
const members = (list) => (list.slice(1, -1).match(/"(?:[^"\\]|\\.)*"\S*|\S+/g) ?? []).join(', ');

/** @param {string} count */
const characters = (count) => `${count} character${count === '1' ? '' : 's'}`;

/** @param {string} list of shapes @param {string} joiner @param {string} otherwise for shapes that say more than a class or a datatype */
function alternatives(list, joiner, otherwise) {
  const simple = /\[sh:(class|datatype) ([^\s;\]]+)\]/g;
  if (list.replace(simple, '').replace(/[()\s]/g, '')) return otherwise;
  return Array.from(list.matchAll(simple), ([, name, value]) => constraintWords({ name: `sh:${name}`, value })).join(joiner);
}

/** @type {Map<string, (value: string) => string | false>} */
const phrases = new Map(Object.entries({
  datatype: (value) => datatypeWords(value) ?? `a value of the datatype ${value}`,
  class: (value) => `an object of the type ${value}`,
  nodeKind: (value) => nodeKinds.get(value),
  in: (value) => `one of ${members(value)}`,
  hasValue: (value) => `includes ${value}`,
  minInclusive: (value) => `at least ${value}`,
  maxInclusive: (value) => `at most ${value}`,
  minExclusive: (value) => `more than ${value}`,
  maxExclusive: (value) => `less than ${value}`,
  minLength: (value) => (value === '1' ? 'not empty' : `at least ${characters(value)}`),
  maxLength: (value) => `at most ${characters(value)}`,
  pattern: (value) => `matches the pattern ${value}`,
  languageIn: (value) => `in one of the languages ${members(value)}`,
  uniqueLang: () => 'one value in each language',
  equals: (value) => `the same as ${value}`,
  disjoint: (value) => `different from ${value}`,
  lessThan: (value) => `less than ${value}`,
  lessThanOrEquals: (value) => `not beyond ${value}`,
  node: (value) => (value.startsWith('[') ? 'meets a further shape' : `meets the shape ${value}`),
  not: (value) => alternatives(value, '', '').replace(/^(?=.)/, 'not ') || 'must not meet a further shape',
  or: (value) => alternatives(value, ' or ', 'meets one of several shapes'),
  xone: () => 'meets exactly one of several shapes',
  and: () => 'meets several further shapes',
  closed: () => 'has no other properties',
  sparql: () => 'passes a check in SPARQL',
}));

/** @param {{name: string, value: string}} constraint @returns {string} empty for one that has no words */
const constraintWords = ({ name, value }) => phrases.get(name.replace(/^sh:/, ''))?.(value) || '';

/** Says constraints in the order of the phrases, which puts the kind of value before its bounds. @param {{name: string, value: string}[]} constraints */
export function rulesWords(constraints) {
  const place = ({ name }) => [...phrases.keys()].indexOf(name.replace(/^sh:/, ''));
  const said = constraints.toSorted((a, b) => place(a) - place(b)).map(constraintWords).filter(Boolean);
  return [...new Set(said)].join('; ').replaceAll('; not an object of the type ', (whole, at, text) => (text.slice(0, at).includes('not an object of') ? ', nor ' : whole));
}

/** @param {number} min @param {number} max */
export function countWords(min, max) {
  if (max === 0) return 'Not allowed';
  const many = max === Infinity ? (min > 1 ? `at least ${min} values` : 'any number of values') : min === max ? `exactly ${max} values` : `${min} to ${max} values`;
  return `${min > 0 ? 'Required' : 'Optional'}, ${max === 1 ? 'one value' : min === 1 && max === Infinity ? 'one or more values' : many}`;
}

const comparisons = new Map([['<', 'is under'], ['<=', 'is at most'], ['>', 'is over'], ['>=', 'is at least'], ['==', 'is'], ['!=', 'is not']]);

/** @param {string} rule an approval rule, such as cost > actor.limit */
export function approvalWords(rule) {
  const [, left, operator, right] = /^\s*([^\s<>=!]+)\s*([<>=!]=?)\s*(.+)$/s.exec(rule) ?? [];
  if (!comparisons.has(operator)) return rule;
  const spaced = (name) => name.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').replaceAll('_', ' ').toLowerCase();
  const operand = (text) => {
    if (text === 'match.confidence') return 'the confidence that the right object was named';
    const [, owner, name] = /^(?:(actor|params)\.)?([\p{L}_][\p{L}\p{N}_]*)$/u.exec(text) ?? [];
    return !name || /^(true|false|null)$/.test(text) ? text : `the ${owner === 'actor' ? 'proposer’s ' : ''}${spaced(name)}`;
  };
  return `${operand(left)} ${comparisons.get(operator)} ${operand(right)}`;
}
