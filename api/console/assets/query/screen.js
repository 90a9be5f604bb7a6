import { debounce, h } from '../lib/dom.js';
import { clip } from '../lib/format.js';
import { replaceAddress } from '../lib/route.js';
import { commitText, commitView } from '../quality/commit.js';
import { openDialog } from '../ui/form.js';
import { empty, loading, refusal, Region } from '../ui/states.js';
import { button, card, pageHeader } from '../ui/widgets.js';
import { Work } from '../ui/work.js';
import { vocabularyOf } from './completion.js';
import { Editor } from './editor.js';
import { classify, missingDeclarations } from './lexer.js';
import { QueryMemory } from './memory.js';
import { planView } from './plan.js';
import { resultsView } from './results.js';

export async function queryScreen({ dataset, session, params, signal }) {
  const [prefixes, outline] = await Promise.all([dataset.prefixes(), dataset.outline()]);
  const output = new Region(signal);
  const remember = () => signal.aborted || replaceAddress(dataset.href(['query'], { q: editor.text }));
  const memory = new QueryMemory(session.actor, dataset.name);
  const rememberSoon = debounce(remember, 400);
  const onChange = () => {
    memory.keepDraft(editor.text);
    rememberSoon();
  };
  const editor = new Editor(params.get('q') ?? memory.read().draft ?? firstQuery(outline, prefixes), { prefixes, vocabulary: vocabularyOf(outline, prefixes) },
    { onRun: run, onChange });

  const query = (text, signal) => resultsView(dataset, prefixes, text, signal);
  const explain = (text, signal) => planView(dataset, text, signal);
  const idle = (title, text) => output.set(card(null, empty('query', title, text)));

  let updating = false;

  function run(event) {
    // The second click of a double click, and a key that is held down, do not ask for a second run.
    if (event.detail > 1 || event.repeat) return;
    if (classify(editor.text).update) update();
    else start(query);
  }

  function textToSend() {
    editor.declarePrefixes();
    remember();
    memory.keepRun(editor.text);
    return editor.text;
  }

  function explainRefusal(error, text) {
    if (error.details?.line && editor.text === text) editor.markError(error.details.line, error.details.column);
    return refusal(error, dataset);
  }

  function start(work) {
    if (updating) return;
    const text = textToSend();
    output.set(card('Running', loading(), button('Stop', () => idle('Stopped', 'The server has dropped the query.'))));
    output.show((signal) => work(text, signal), (error) => explainRefusal(error, text));
  }

  // Unlike a query, an update goes on when its screen is left.
  async function update() {
    if (updating) return;
    updating = true;
    const [text, stopper, work] = [textToSend(), new AbortController(), new Work(output.element, 'Your update')];
    output.set(card('Running', loading(), button('Stop', () => stopper.abort()))).setAttribute('aria-busy', 'true');
    try {
      const result = await (await dataset.sparql(text, { kind: 'update', accept: 'application/json', signal: stopper.signal })).json();
      work.end('good', commitText(result), () => output.set(commitView(dataset, result)));
    } catch (error) {
      work.fail(error, () => (stopper.signal.aborted
        ? idle('Stopped', 'The update may have been committed before it could be stopped.')
        : output.set(explainRefusal(error, text))));
    } finally {
      updating = false;
    }
  }

  // A link can come from anyone, so its text never runs by itself.
  idle('Ready to run', 'Results show here. The address holds the query, so it can be shared.');
  return [
    pageHeader('Query', 'SPARQL queries and updates, on the data that you may see.'),
    h('div.stack',
      h('div.card.overflowing', editor.element, h('div.toolbar',
        button('Run', run, { kind: 'primary', symbol: 'play' }),
        button('Explain', () => start(explain)),
        button('Earlier…', () => openEarlier(memory.read().earlier, (text) => editor.replaceAll(text)), { kind: 'quiet' }),
        h('span.grow'),
        h('small.muted', h('kbd', 'Ctrl'), ' ', h('kbd', 'Enter'), ' runs'),
        h('small.muted', h('kbd', 'Ctrl'), ' ', h('kbd', 'Space'), ' completes'))),
      output.element),
  ];
}

/** @param {string[]} texts @param {(text: string) => void} use */
function openEarlier(texts, use) {
  openDialog('Earlier queries', (close) => h('div.stack', texts.length === 0 && h('p.muted', 'Nothing has been run in this tab yet.'),
    texts.map((text) => h('div.row', h('pre.document.grow', clip(text.replace(/^PREFIX .*\n/gm, ''), 300)), button('Use', () => {
      close();
      use(text);
    })))));
}

function firstQuery({ types }, prefixes) {
  const commonest = types.reduce((best, type) => (type.objects > (best?.objects ?? 0) ? type : best), undefined);
  const typed = commonest ? `  ?subject a ${prefixes.shorten(commonest.iri)} .\n` : '';
  const text = `SELECT * WHERE {\n${typed}  ?subject ?predicate ?object .\n}\nLIMIT 100`;
  return missingDeclarations(text, prefixes) + text;
}
