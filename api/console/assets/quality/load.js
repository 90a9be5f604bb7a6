// Loading files, as data or as the next version of the ontology.
import { commitText, commitView, previewView } from '../history/commit.js';
import { Dataset } from '../lib/dataset.js';
import { fill, h } from '../lib/dom.js';
import { bytes } from '../lib/format.js';
import { Fault, queryString, upload } from '../lib/http.js';
import { go } from '../lib/route.js';
import { Prefixes } from '../lib/terms.js';
import { differenceView } from '../ontology/versions.js';
import { FilePicker } from '../ui/files.js';
import { form, reconsider, submitButton } from '../ui/form.js';
import { reportView } from '../ui/report.js';
import { empty } from '../ui/states.js';
import { button, card, checkbox, field, linkButton, notice, pageHeader, tabs } from '../ui/widgets.js';

/**
 * The outcome of a load into another dataset, on its way to that dataset's own screen.
 * @type {{dataset: string, content: unknown} | null}
 */
let carried = null;

export async function loadScreen(page) {
  const { dataset, session, params } = page;
  const header = pageHeader('Load', 'All the files go in as one validated commit, or none does.');
  if (!session.canWrite) return [header, card(null, empty('lock', 'Your token cannot write', 'Loading needs the role writer or admin.'))];
  const asOntology = session.canManage && params.get('as') === 'ontology';
  const kinds = h('div');
  // The tabs lead to the dataset that the form names, which need not be the one that the screen began with.
  const showKinds = (target) => fill(kinds, session.canManage
    && tabs('What to load', [['Data', target.href(['load']), !asOntology], ['Ontology', target.href(['load'], { as: 'ontology' }), asOntology]]));
  return [header, showKinds(dataset), uploadForm(page, asOntology ? ontologyUpload(dataset) : dataUpload(dataset.info ? await dataset.prefixes() : new Prefixes()), showKinds)];
}

/** @param {Prefixes} prefixes */
function dataUpload(prefixes) {
  const graph = h('input', { name: 'graph', placeholder: 'The default graph', spellcheck: 'false' });
  const replace = checkbox('Replace the graphs that these files put triples in');
  return {
    fields: field('Named graph', graph), option: replace,
    buttons: [submitButton('Preview', { kind: undefined, value: 'preview' }), submitButton('Load', { symbol: 'load' })],
    send: (call, verb) => call('POST', 'load', { graph: graph.value.trim(), replace: replace.control.checked || null, 'dry-run': verb === 'preview' || null }),
    summary: commitText,
    view: (dataset, result) => (result.dryRun ? previewView(dataset, prefixes, result) : [commitView(dataset, result),
      h('div.row', linkButton('Query the data', dataset.href(['query'])), linkButton('Check its quality', dataset.href(['quality'])))]),
  };
}

function ontologyUpload({ name, info }) {
  const accept = checkbox('Install even if existing data violates the shapes');
  return {
    option: accept,
    fields: h('p.muted', info?.ontology && `${name} has an ontology, now at version ${info.ontology.number}. `,
      'The files replace the shapes. The policy, the actions and the options stay: change those with ', h('code', 'ontic apply'), '.'),
    buttons: [submitButton('Preview', { kind: undefined, value: 'preview' }), submitButton('Install')],
    send: (call, verb) => call('PUT', 'ontology', { 'accept-existing': accept.control.checked || null, 'dry-run': verb === 'preview' || null }),
    summary: ({ version }) => `Version ${version.number} is installed`,
    view: appliedView,
  };
}

/**
 * @param {string} title
 * @param {{id: string, action: string, reason: string}[]} requests
 */
const affectedView = (title, requests) =>
  requests.length > 0 && notice('warn', `${title}: ${requests.length}`, requests.slice(0, 20).map(({ id, action, reason }) => h('p', h('code', id), ` (${action}): ${reason}`)));

function appliedView(dataset, { dryRun, wouldRefuse, version, diff, report, warnings = [], widens = [], ends = [], waitsFor = [] }) {
  return [
    dryRun
      ? notice(wouldRefuse ? 'bad' : 'info', wouldRefuse ? 'This would be refused: existing data violates it' : 'This can be installed. Nothing has changed yet.')
      : notice('good', `Version ${version.number} is installed`, h('p', h('a', { href: dataset.href(['ontology']) }, 'See the ontology'))),
    widens.map(({ readers, gains }) => notice('warn', `Widens access for ${readers.join(', ')}`, h('ul', gains.map((gain) => h('li', gain))))),
    affectedView(dryRun ? 'Would end requests that wait for approval' : 'Ended requests that waited for approval', ends),
    affectedView('Would wait for requests under way', waitsFor),
    warnings.length > 0 && notice('warn', 'Warnings', warnings.slice(0, 20).map((text) => h('p', text))),
    report?.results.length > 0 && reportView(dataset, report),
    diff && card('Differences', differenceView(diff)),
  ];
}

function uploadForm({ dataset, session, params }, kind, onTarget) {
  const [progress, outcome] = [h('div.problem'), h('div.stack', carried?.dataset === dataset.name && carried.content)];
  carried = null;
  // A verdict is about the files and the settings that were sent, so any change to them ends it.
  let changes = 0;
  function changed() {
    changes++;
    fill(outcome);
    reconsider(progress);
  }
  const picker = new FilePicker('Turtle, TriG, N-Triples, N-Quads, RDF/XML or JSON-LD, plain or as .gz, .bz2 or .zst', changed);
  const named = () => new Dataset(name.value.trim() || dataset.name);
  const name = h('input', { name: 'dataset', value: dataset.name, required: true, readonly: !session.canManage, spellcheck: 'false', oninput: () => onTarget(named()) });
  function show(target, result) {
    const content = kind.view(target, result);
    if (result.dryRun || target.name === dataset.name) return fill(outcome, content);
    carried = { dataset: target.name, content };
    return go(target.href(['load'], Object.fromEntries(params)));
  }
  /** @param {string} verb @param {import('../ui/work.js').Work} work */
  async function submit(verb, work) {
    fill(outcome);
    const [target, sent, files] = [named(), changes, await picker.read()];
    const body = multipart(files);
    const sending = progressView(files.reduce((sum, file) => sum + file.size, 0));
    fill(progress, sending.element);
    try {
      const result = await kind.send((method, route, query) => upload(method, target.url([route]) + queryString(query), body, sending), verb);
      if (result.dryRun) return sent === changes && show(target, result);
      if (sent === changes) picker.clear();
      kind.option.control.checked = false; // Each load that is to replace or to excuse something must be told so.
      return work.end('good', `${kind.summary(result)} in ${target.name}`, () => show(target, result));
    } catch (error) {
      if (!sending.signal.aborted) throw error;
      return fill(outcome, notice('info', 'Stopped', h('p', 'Nothing was changed, unless the server had already received every file.')));
    } finally {
      fill(progress);
    }
  }
  return h('div.stack.narrow', h('div.card.padded', form({ dataset, submit, label: 'Your load' }, [
    picker.element,
    h('div.stack', { oninput: changed }, h('div.columns', field('Dataset', name, session.canManage && 'A new name creates one.'), kind.fields), kind.option),
    progress,
  ], kind.buttons)), outcome);
}

// The parts go as plain text, so that each file's name and not the system's guess tells its format.
function multipart(files) {
  if (files.length === 0) throw new Fault({ message: 'choose at least one file' });
  const body = new FormData();
  for (const file of files) body.append('file', file.slice(0, file.size, 'text/plain'), file.name);
  return body;
}

function progressView(size) {
  const stopper = new AbortController();
  const [bar, text] = [h('progress', { value: 0, 'aria-label': 'Progress' }), h('span.grow', 'Sending…')];
  function onProgress(fraction) {
    if (fraction < 1) bar.value = fraction;
    else bar.removeAttribute('value');
    fill(text, fraction < 1 ? `Sent ${bytes(size * fraction)} of ${bytes(size)}` : 'Indexing and validating…');
  }
  return { onProgress, signal: stopper.signal, element: h('div.stack.tight', h('div.row', text, button('Stop', () => stopper.abort(), { kind: 'quiet' })), bar) };
}
