// At the core, the deltas imported from each enclave. At an enclave, its bundle and local actions.
import { stateBadge } from '../approvals/parts.js';
import { fill, h } from '../lib/dom.js';
import { number, plural, sentence, words } from '../lib/format.js';
import { Fault, request } from '../lib/http.js';
import { FilePicker } from '../ui/files.js';
import { form, submitButton } from '../ui/form.js';
import { empty, Region } from '../ui/states.js';
import { objectLink } from '../ui/term.js';
import { badge, card, facts, notice, stepwise, table, time } from '../ui/widgets.js';

export async function enclavesView(page) {
  const { headers } = await request(page.dataset.url([]), { method: 'HEAD', signal: page.signal });
  return headers.get('Ontic-Authority') === 'local' ? enclaveView(page) : coreView(page);
}

async function coreView({ dataset, signal }) {
  const read = async (signal) => (await dataset.get(['enclave', 'imports'], {}, signal)).enclaves;
  const enclaves = await read(signal);
  if (enclaves.length === 0) return card(null, empty('database', 'No enclaves', 'None is configured for this dataset. An enclave is a site that works offline and sends signed deltas.'));
  const imports = new Region(signal);
  imports.set(importsView(dataset, enclaves));
  const summarise = ({ enclave, judged, annotations, wentBack }) => {
    imports.show(async (signal) => importsView(dataset, await read(signal)));
    return [
      notice('good', `Imported from ${enclave}`, h('p', `${plural(judged, 'action')} newly judged, ${plural(annotations.changed, 'annotation')} merged.`)),
      wentBack && notice('warn', 'This core has gone back, as after a restore', h('p', 'Send the enclave a new bundle. Its next delta offers whatever is still missing.')),
      annotations.refused > 0 && notice('warn', `${plural(annotations.refused, 'annotation')} refused`, h('p', sentence(annotations.reason))),
    ];
  };
  return h('div.stack', imports.element, card('Import a delta', h('div.padded', deltaForm(dataset, summarise))));
}

function importsView(dataset, enclaves) {
  return h('div.stack', enclaves.map(({ enclave, lastImport, total, actions }) => card(
    [enclave, total > actions.length && h('span.muted', `the latest ${number(actions.length)} of ${plural(total, 'action')}`)],
    fatesView(dataset, actions, true),
    h('span.muted', lastImport ? ['Last import ', time(lastImport)] : 'Never imported'))));
}

function deltaForm(dataset, summarise) {
  const picker = new FilePicker('A delta and its .minisig file');
  const outcome = h('div.stack.problem', { role: 'status' });
  async function submit(_, work) {
    fill(outcome);
    const files = await picker.read();
    const [archive, signature] = files.toSorted((a, b) => Number(a.name.endsWith('.minisig')) - Number(b.name.endsWith('.minisig')));
    if (files.length !== 2 || !signature.name.endsWith('.minisig')) throw new Fault({ message: 'choose two files: a delta and its .minisig' });
    const signed = btoa(Array.from(new Uint8Array(await signature.arrayBuffer()), (byte) => String.fromCharCode(byte)).join(''));
    const report = await dataset.send('POST', ['enclave', 'delta'], { body: archive, headers: { 'Content-Type': 'application/x-tar', 'Ontic-Signature': signed } });
    picker.clear();
    work.end('good', `${plural(report.judged, 'action')} newly judged`, () => fill(outcome, summarise(report)));
  }
  return form({ dataset, submit, label: 'The import of a delta' }, [picker.element, outcome], submitButton('Verify and import'));
}

async function enclaveView({ dataset, signal }) {
  const { enclave, bundle, actions, unverified, directWrites, replacedWrites } = await dataset.get(['enclave'], {}, signal);
  return h('div.stack',
    unverified && notice('bad', 'This member has no verified copy of the bundle, so it runs no action'),
    directWrites + replacedWrites > 0 && notice('warn', `${plural(directWrites + replacedWrites, 'direct write')} will never reach the core`,
      h('p', `Bundles have replaced ${number(replacedWrites)} so far. `, h('code', 'ontic enclave writes'), ' prints them all.')),
    card([`This is the enclave ${enclave}`, badge('Local authority', 'warn')], h('div.padded', facts([
      ['Bundle', [`Number ${JSON.stringify(bundle.serial)}, made `, time(bundle.created)]],
      ['Digest', h('code', bundle.digest)],
      ['Signed by', h('code', bundle.key)],
    ]))),
    card('Actions that await the core, and its latest refusals', fatesView(dataset, actions, false)));
}

// A fate's request is the core's, so only there can it be opened.
function fatesView(dataset, fates, atCore) {
  if (fates.length === 0) return h('p.muted.padded', 'No actions.');
  return stepwise(fates, 20, (shown) => table(['Action', 'Object', 'Actor', 'Fate', 'Reason'], shown.map((fate) => [
    atCore && fate.request ? h('a', { href: dataset.href(['approvals', fate.request]) }, words(fate.action)) : words(fate.action),
    objectLink(dataset, { id: fate.object }), fate.actor,
    h('span.values', stateBadge(fate.outcome), fate.performed && badge('Outside call made')),
    [fate.code && h('code.muted', fate.code), ' ', fate.message],
  ]), 'labelled'));
}
