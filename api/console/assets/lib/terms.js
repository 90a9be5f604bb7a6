// RDF terms as the API writes them: in N-Triples syntax, or as in SPARQL's TSV results.

const wellKnown = {
  rdf: 'http://www.w3.org/1999/02/22-rdf-syntax-ns#',
  rdfs: 'http://www.w3.org/2000/01/rdf-schema#',
  xsd: 'http://www.w3.org/2001/XMLSchema#',
  owl: 'http://www.w3.org/2002/07/owl#',
  sh: 'http://www.w3.org/ns/shacl#',
};

export const inferredGraph = '<urn:ontic:inferred>';

const localName = /^(?:[\p{L}\p{N}_](?:[\p{L}\p{N}_.-]*[\p{L}\p{N}_-])?)?$/u;

export class Prefixes {
  constructor(declared) {
    this.namespaces = new Map(Object.entries({ ...wellKnown, ...declared }));
    this.longestFirst = [...this.namespaces].sort((a, b) => b[1].length - a[1].length);
  }

  /** Returns a prefixed name, or else the IRI in angle brackets. Either is valid in SPARQL. */
  shorten(iri) {
    const found = this.longestFirst.find(([, namespace]) => iri.startsWith(namespace) && localName.test(iri.slice(namespace.length)));
    return found ? `${found[0]}:${iri.slice(found[1].length)}` : `<${iri}>`;
  }

  /** @param {string} name a prefixed name, or an IRI with or without angle brackets @returns {string | undefined} the IRI */
  expand(name) {
    const [, prefix, local] = /^([^:<]*):(?!\/\/)(.*)$/s.exec(name) ?? [];
    const iri = this.namespaces.has(prefix) ? this.namespaces.get(prefix) + local : name.replace(/^<(.*)>$/s, '$1');
    return (iri !== name || /^(\w+:\/\/|urn:|mailto:)/.test(iri)) && /^[a-z][\w+.-]*:[^<>"{}|^`\\\s]*$/i.test(iri) ? iri : undefined;
  }

  /** Shortens every IRI in a text such as a property path. */
  shortenAll = (text) => text.replace(/<([^<>\s]*)>/g, (_, iri) => this.shorten(iri));
}

const escapes = { t: '\t', b: '\b', n: '\n', r: '\r', f: '\f' };

const unescape = (text) => text.replace(/\\(?:u(\w{4})|U(\w{8})|(.))/g, (_, short, long, character) =>
  (character ? escapes[character] ?? character : String.fromCodePoint(parseInt(short ?? long, 16))));

/** Returns {kind, value}, with the language or datatype of a literal that has one. */
export function parseTerm(text) {
  if (text.startsWith('<<')) return { kind: 'triple', value: text };
  if (text.startsWith('<')) return { kind: 'iri', value: unescape(text.slice(1, -1)) };
  if (text.startsWith('_:')) return { kind: 'blank', value: text };
  // TSV puts single quotes around text that a spreadsheet would run.
  if (!/^["']/.test(text)) return { kind: 'bare', value: text };
  const end = text.lastIndexOf(text[0] === '"' ? '"' : "'", text.endsWith('>') ? text.lastIndexOf('<') : undefined);
  const suffix = text.slice(end + 1);
  return {
    kind: 'literal',
    value: unescape(text.slice(1, end)),
    language: suffix.startsWith('@') ? suffix.slice(1) : undefined,
    datatype: suffix.startsWith('^^') ? suffix.slice(3, -1) : undefined,
  };
}

/** A validation report writes an IRI bare, and any other term as N-Triples does. */
export const bracketed = (text) => (/^("|<|_:)/.test(text) ? text : `<${text}>`);

/** Splits a line of N-Triples, whose first two terms cannot hold a space. */
export const splitTriple = (line) => /^(\S+) (\S+) (.*) \.$/s.exec(line).slice(1);
