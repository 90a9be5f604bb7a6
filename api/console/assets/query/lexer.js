// Splits SPARQL into tokens, for completion, and to tell a query from an update. It accepts any text; the server judges it.

export const keywords = `SELECT CONSTRUCT DESCRIBE ASK WHERE FROM NAMED PREFIX BASE DISTINCT REDUCED AS OPTIONAL UNION MINUS GRAPH
  SERVICE SILENT FILTER BIND VALUES UNDEF EXISTS NOT IN GROUP BY HAVING ORDER ASC DESC LIMIT OFFSET INSERT DELETE DATA WITH USING
  LOAD INTO CLEAR DROP CREATE ADD MOVE COPY TO DEFAULT ALL SEPARATOR COUNT SUM MIN MAX AVG SAMPLE GROUP_CONCAT STR LANG LANGMATCHES
  DATATYPE BOUND IRI BNODE RAND ABS CEIL FLOOR ROUND CONCAT SUBSTR STRLEN REPLACE UCASE LCASE ENCODE_FOR_URI CONTAINS STRSTARTS
  STRENDS STRBEFORE STRAFTER YEAR MONTH DAY HOURS MINUTES SECONDS TIMEZONE TZ NOW UUID STRUUID MD5 SHA1 SHA256 SHA384 SHA512
  COALESCE IF STRLANG STRDT SAMETERM ISIRI ISBLANK ISLITERAL ISNUMERIC REGEX`.split(/\s+/);

const updateVerbs = ['INSERT', 'DELETE', 'WITH', 'LOAD', 'CLEAR', 'DROP', 'CREATE', 'ADD', 'MOVE', 'COPY'];
const queryForms = ['SELECT', 'ASK', 'CONSTRUCT', 'DESCRIBE'];

const patterns = {
  comment: /#.*/,
  string: /"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?/,
  iri: /<[^<>"{}|^`\s]*>/,
  variable: /[?$][\p{L}\p{N}_]+/u,
  name: /(?:[\p{L}_][\p{L}\p{N}_-]{0,99})?:(?:[\p{L}\p{N}_:%-]|\\.|\.(?=[\p{L}\p{N}_]))*/u,
  number: /\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|true\b|false\b/,
  word: /[\p{L}_][\p{L}\p{N}_]*/u,
  other: /\s+|[^]/,
};
const kinds = Object.keys(patterns);
const anyToken = new RegExp(Object.values(patterns).map((pattern) => `(${pattern.source})`).join('|'), 'gu');

/** Returns [{kind, text, start}], which together are the whole text. */
export function tokenize(text) {
  return Array.from(text.matchAll(anyToken), (match) => {
    const kind = kinds.find((_, i) => match[i + 1] !== undefined);
    const keyword = kind === 'word' && (match[0] === 'a' || keywords.includes(match[0].toUpperCase()));
    return { kind: keyword ? 'keyword' : kind, text: match[0], start: match.index };
  });
}

/** Says whether a text is an update, gives triples, or is an ASK. */
export function classify(text) {
  const used = tokenize(text).filter((t) => t.kind === 'keyword').map((t) => t.text.toUpperCase());
  const verb = used.find((word) => updateVerbs.includes(word) || queryForms.includes(word));
  return { update: updateVerbs.includes(verb), triples: verb === 'CONSTRUCT' || verb === 'DESCRIBE', ask: verb === 'ASK' };
}

/** Returns PREFIX lines for the known prefixes that a text uses without declaring them. */
export function missingDeclarations(text, prefixes) {
  const tokens = tokenize(text).filter((t) => t.kind !== 'comment' && t.text.trim());
  const prefixOf = (token) => token.text.slice(0, token.text.indexOf(':'));
  const declared = new Set(tokens.filter((_, i) => tokens[i - 1]?.text.toUpperCase() === 'PREFIX').map(prefixOf));
  const missing = new Set(tokens.filter((t) => t.kind === 'name').map(prefixOf).filter((p) => !declared.has(p) && prefixes.namespaces.has(p)));
  return [...missing].map((prefix) => `PREFIX ${prefix}: <${prefixes.namespaces.get(prefix)}>\n`).join('');
}
