import { commitText, commitView, previewView } from '../history/commit.js';
import { debounce, fill, h } from '../lib/dom.js';
import { replaceAddress } from '../lib/route.js';
import { empty, loading, refusal, Region } from '../ui/states.js';
import { button, card, pageHeader } from '../ui/widgets.js';
import { Work } from '../ui/work.js';
import { vocabularyOf } from './completion.js';
import { classify, missingDeclarations } from './lexer.js';
import { QueryMemory } from './memory.js';
import { planView } from './plan.js';
import { resultsView } from './results.js';
import { openQueries, openSaving } from './saved.js';

export async function queryScreen({ dataset, session, params, signal }) {
  // No other screen needs CodeMirror, which is larger than all the rest.
  const [prefixes, outline, { Editor }] = await Promise.all([dataset.prefixes(), dataset.outline(), import('./editor.js')]);
  const output = new Region(signal);
  const remember = () => signal.aborted || replaceAddress(dataset.href(['query'], { q: editor.text }));
  const memory = new QueryMemory(session.actor, dataset.name);
  const rememberSoon = debounce(remember, 400);
  const onChange = () => {
    memory.keepDraft(editor.text);
    rememberSoon();
    labelRehearsal();
  };
  const editor = new Editor(params.get('q') ?? memory.read().draft ?? firstQuery(outline, prefixes), { prefixes, vocabulary: vocabularyOf(outline, prefixes) },
    { onRun: run, onChange });
  signal.addEventListener('abort', () => editor.destroy());

  const query = (text, signal) => resultsView(dataset, prefixes, text, signal);
  const explain = (text, signal) => planView(dataset, text, signal);
  const preview = async (text, signal) => {
    const response = await dataset.sparql(text, { kind: 'update', accept: 'application/json', params: { 'dry-run': true }, signal });
    return previewView(dataset, prefixes, await response.json());
  };
  const rehearsal = button('Explain', () => start(classify(editor.text).update ? preview : explain));
  const labelRehearsal = () => fill(rehearsal, classify(editor.text.slice(0, 20_000)).update ? 'Preview' : 'Explain');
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
        labelRehearsal(),
        button('Save…', () => openSaving(memory, editor.text), { kind: 'quiet' }),
        button('Saved and earlier…', () => openQueries(memory, (text) => editor.replaceAll(text)), { kind: 'quiet' }),
        h('span.grow'),
        h('small.muted.keys', h('kbd', 'Ctrl'), ' ', h('kbd', 'Enter'), ' runs'),
        h('small.muted.keys', h('kbd', 'Ctrl'), ' ', h('kbd', 'Space'), ' completes'))),
      output.element),
  ];
}

function firstQuery({ types }, prefixes) {
  const commonest = types.reduce((best, type) => (type.objects > (best?.objects ?? 0) ? type : best), undefined);
  const typed = commonest ? `  ?subject a ${prefixes.shorten(commonest.iri)} .\n` : '';
  const text = `SELECT * WHERE {\n${typed}  ?subject ?predicate ?object .\n}\nLIMIT 100`;
  return missingDeclarations(text, prefixes) + text;
}
