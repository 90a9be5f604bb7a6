import { debounce, h } from '../lib/dom.js';
import { replaceAddress } from '../lib/route.js';
import { commitView } from '../quality/commit.js';
import { empty, loading, refusal, Region } from '../ui/states.js';
import { button, card, pageHeader } from '../ui/widgets.js';
import { vocabularyOf } from './completion.js';
import { Editor } from './editor.js';
import { classify, missingDeclarations } from './lexer.js';
import { planView } from './plan.js';
import { resultsView } from './results.js';

export async function queryScreen({ dataset, params, signal }) {
  const [prefixes, outline] = await Promise.all([dataset.prefixes(), dataset.outline()]);
  const output = new Region(signal);
  const remember = () => signal.aborted || replaceAddress(dataset.href(['query'], { q: editor.text }));
  const editor = new Editor(params.get('q') ?? firstQuery(outline, prefixes), { prefixes, vocabulary: vocabularyOf(outline, prefixes) },
    { onRun: () => start(run), onChange: debounce(remember, 400) });

  const update = async (text, signal) => commitView(dataset, await (await dataset.sparql(text, { kind: 'update', accept: 'application/json', signal })).json());
  const run = (text, signal) => (classify(text).update ? update(text, signal) : resultsView(dataset, prefixes, text, signal));
  const explain = (text, signal) => planView(dataset, text, signal);
  const idle = (title, text) => output.set(card(null, empty('query', title, text)));

  function start(work) {
    editor.declarePrefixes();
    remember();
    const { text } = editor;
    const stop = () => idle('Stopped', classify(text).update ? 'The update may have been committed before it could be stopped.' : 'The server has dropped the query.');
    output.set(card('Running', loading(), button('Stop', stop)));
    output.show((signal) => work(text, signal), (error) => {
      if (error.details?.line && editor.text === text) editor.markError(error.details.line, error.details.column);
      return refusal(error, dataset);
    });
  }

  // A link can come from anyone, so its text never runs by itself.
  idle('Ready to run', 'Results show here. The address holds the query, so it can be shared.');
  return [
    pageHeader('Query', 'SPARQL queries and updates, on the data that you may see.'),
    h('div.stack',
      h('div.card.overflowing', editor.element, h('div.toolbar',
        button('Run', () => start(run), { kind: 'primary', symbol: 'play' }),
        button('Explain', () => start(explain)),
        h('span.grow'),
        h('small.muted', h('kbd', 'Ctrl'), ' ', h('kbd', 'Enter'), ' runs'),
        h('small.muted', h('kbd', 'Ctrl'), ' ', h('kbd', 'Space'), ' completes'))),
      output.element),
  ];
}

function firstQuery({ types }, prefixes) {
  const commonest = types.reduce((best, type) => (type.objects > (best?.objects ?? 0) ? type : best), undefined);
  const typed = commonest ? `  ?subject a ${prefixes.shorten(commonest.iri)} .\n` : '';
  const text = `SELECT * WHERE {\n${typed}  ?subject ?predicate ?object .\n}\nLIMIT 100`;
  return missingDeclarations(text, prefixes) + text;
}
