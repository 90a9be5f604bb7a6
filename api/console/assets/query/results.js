// Runs a query and shows its answer.
import { fill, h, save } from '../lib/dom.js';
import { bytes, duration, number, plural } from '../lib/format.js';
import { download, firstLines } from '../lib/http.js';
import { splitTriple } from '../lib/terms.js';
import { empty, refusal } from '../ui/states.js';
import { termView } from '../ui/term.js';
import { button, card, stepwise, table } from '../ui/widgets.js';
import { classify } from './lexer.js';

const mostRows = 1000;

const solutionFormats = [['CSV', 'text/csv', 'csv'], ['TSV', 'text/tab-separated-values', 'tsv'], ['JSON', 'application/sparql-results+json', 'srj']];
const graphFormats = [['Turtle', 'text/turtle', 'ttl'], ['N-Triples', 'application/n-triples', 'nt'], ['JSON-LD', 'application/ld+json', 'jsonld']];

/** Resolves to {columns, rows, more, commit}. Both formats have a row on each line, so reading can stop early. */
export async function fetchRows(dataset, text, signal) {
  const response = await dataset.sparql(text, { accept: 'text/tab-separated-values, application/n-triples', signal });
  const commit = response.headers.get('Ontic-Commit');
  if (response.headers.get('Content-Type').startsWith('application/n-triples')) {
    const { lines, more } = await firstLines(response, mostRows);
    return { columns: ['subject', 'predicate', 'object'], rows: lines.map(splitTriple), more, commit };
  }
  const { lines, more } = await firstLines(response, mostRows + 1);
  const [columns, ...rows] = lines.map((line) => line.split('\t'));
  return { columns, rows, more, commit };
}

export function rowsTable(dataset, prefixes, { columns, rows }) {
  return stepwise(rows, 100, (shown) => table(columns, shown.map((row) => row.map((cell) => termView(dataset, prefixes, cell))), 'results'));
}

export async function resultsView(dataset, prefixes, text, signal) {
  const { ask, triples } = classify(text);
  const began = performance.now();
  const took = () => h('span.muted', duration(performance.now() - began));
  if (ask) {
    const answer = await (await dataset.sparql(text, { accept: 'application/sparql-results+json', signal })).json();
    return card(['Answer', took()], h('p.verdict', String(answer.boolean)));
  }
  const answer = await fetchRows(dataset, text, signal);
  const noun = triples ? 'triple' : 'row';
  if (answer.rows.length === 0) return card([`No ${noun}s`, took()], empty('search', 'Nothing matches', 'The query ran, and found nothing in the data that you may see.'));
  const problem = h('div.problem');
  let running = new AbortController();
  const downloader = ([label, accept, extension]) => button(label, async () => {
    running.abort();
    const stopper = (running = new AbortController());
    const progress = h('span.grow', `Downloading ${label}…`);
    fill(problem, h('div.row.padded', progress, button('Stop', () => stopper.abort(), { kind: 'quiet' })));
    try {
      const response = await dataset.sparql(text, { accept, params: { 'as-of': answer.commit }, signal: stopper.signal });
      save(await download(response, (size) => fill(progress, `Downloading ${label}: ${bytes(size)} so far`)), `${dataset.name}.${extension}`);
      fill(problem);
    } catch (error) {
      if (stopper === running) fill(problem, !stopper.signal.aborted && refusal(error, dataset));
    }
  }, { kind: 'quiet', symbol: 'download', title: `Download the whole answer, from the same commit, as ${label}` });
  return card([answer.more ? `The first ${number(mostRows)} ${noun}s` : plural(answer.rows.length, noun), took()],
    [problem, rowsTable(dataset, prefixes, answer)], (triples ? graphFormats : solutionFormats).map(downloader));
}
