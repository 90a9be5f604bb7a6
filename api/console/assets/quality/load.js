// Loading files, as data or as the next version of the ontology.
import { Dataset } from '../lib/dataset.js';
import { fill, h } from '../lib/dom.js';
import { bytes } from '../lib/format.js';
import { Fault, queryString, upload } from '../lib/http.js';
import { differenceView } from '../ontology/versions.js';
import { FilePicker } from '../ui/files.js';
import { form, submitButton } from '../ui/form.js';
import { reportView } from '../ui/report.js';
import { empty } from '../ui/states.js';
import { button, card, checkbox, field, linkButton, notice, pageHeader, tabs } from '../ui/widgets.js';
import { commitView } from './commit.js';

export async function loadScreen(page) {
  const { dataset, session, params } = page;
  const header = pageHeader('Load', 'All the files go in as one validated commit, or none does.');
  if (!session.canWrite) return [header, card(null, empty('lock', 'Your token cannot write', 'Loading needs the role writer or admin.'))];
  const asOntology = session.canManage && params.get('as') === 'ontology';
  return [
    header,
    session.canManage && tabs('What to load', [['Data', dataset.href(['load']), !asOntology], ['Ontology', dataset.href(['load'], { as: 'ontology' }), asOntology]]),
    uploadForm(page, asOntology ? ontologyUpload() : dataUpload()),
  ];
}

function dataUpload() {
  const graph = h('input', { name: 'graph', placeholder: 'The default graph', spellcheck: 'false' });
  const replace = checkbox('Replace the graphs that these files put triples in');
  return {
    fields: field('Named graph', graph), option: replace, buttons: submitButton('Load', { symbol: 'load' }),
    send: (call) => call('POST', 'load', { graph: graph.value.trim(), replace: replace.control.checked || null }),
    view: (dataset, result) => [commitView(dataset, result),
      h('div.row', linkButton('Query the data', dataset.href(['query'])), linkButton('Check its quality', dataset.href(['quality'])))],
  };
}

function ontologyUpload() {
  const accept = checkbox('Install even if existing data violates the shapes');
  return {
    option: accept,
    fields: h('p.muted', 'The files replace the shapes. The policy, the actions and the options stay: change those with ', h('code', 'ontic apply'), '.'),
    buttons: [submitButton('Preview', { kind: undefined, value: 'preview' }), submitButton('Install')],
    send: (call, verb) => call('PUT', 'ontology', { 'accept-existing': accept.control.checked || null, 'dry-run': verb === 'preview' || null }),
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

function uploadForm({ dataset, session }, kind) {
  const picker = new FilePicker('Turtle, TriG, N-Triples, N-Quads, RDF/XML or JSON-LD, plain or as .gz, .bz2 or .zst');
  const name = h('input', { name: 'dataset', value: dataset.name, required: true, readonly: !session.canManage, spellcheck: 'false' });
  const [progress, outcome] = [h('div.problem'), h('div.stack')];
  async function submit(verb) {
    const target = new Dataset(name.value.trim());
    const body = multipart(picker.files);
    fill(outcome);
    const sending = progressView(picker.files.reduce((sum, file) => sum + file.size, 0));
    fill(progress, sending.element);
    try {
      const result = await kind.send((method, route, params) => upload(method, target.url([route]) + queryString(params), body, sending), verb);
      if (!result.dryRun) picker.clear();
      fill(outcome, kind.view(target, result));
    } catch (error) {
      if (!sending.signal.aborted) throw error;
      fill(outcome, notice('info', 'Stopped', h('p', 'Nothing was changed, unless the server had already received every file.')));
    } finally {
      fill(progress);
    }
  }
  return h('div.stack.narrow', h('div.card.padded', form({ dataset, submit }, [
    picker.element,
    h('div.columns', field('Dataset', name, session.canManage && 'A new name creates one.'), kind.fields),
    kind.option, progress,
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
