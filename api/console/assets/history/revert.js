// Taking a commit back. What that would do is shown first.
import { h } from '../lib/dom.js';
import { number, plural } from '../lib/format.js';
import { refresh } from '../lib/route.js';
import { form, openDialog, submitButton } from '../ui/form.js';
import { refusal, Region } from '../ui/states.js';
import { termView } from '../ui/term.js';
import { button, checkbox, notice } from '../ui/widgets.js';
import { commitText, previewView } from './commit.js';

/** @typedef {import('../lib/dataset.js').Dataset} Dataset */

/** @param {Dataset} dataset @param {{id: string, number: number, request?: string}} commit */
export function openRevert(dataset, commit) {
  const preview = new Region(new AbortController().signal);
  const confirm = submitButton('Revert', { kind: 'danger', disabled: true });
  const skip = checkbox('Leave those as they are, and undo the rest', { onchange: rehearse });
  skip.hidden = true;
  const send = (dryRun) => dataset.send('POST', ['revert'], { params: { commit: commit.id, 'skip-conflicts': skip.control.checked || null, 'dry-run': dryRun || null } });
  function rehearse() {
    confirm.disabled = true;
    return preview.show(async (signal) => {
      const [prefixes, outcome] = await Promise.all([dataset.prefixes(), send(true).catch((error) => (error.details?.conflictCount ? error.details : Promise.reject(error)))]);
      signal.throwIfAborted();
      if (outcome.conflictCount > 0) skip.hidden = false;
      confirm.disabled = !outcome.dryRun || !(outcome.changed || outcome.added + outcome.removed > 0);
      return h('div.stack', outcome.dryRun && previewView(dataset, prefixes, outcome),
        outcome.ontology && notice('warn', 'This also installs the ontology’s previous version'), conflictsView(dataset, prefixes, outcome));
    }, (error) => refusal(error, dataset));
  }
  const submit = async (_, work) => work.announce('good', commitText(await send(false)), refresh);
  openDialog(`Revert commit ${number(commit.number)}`, (close) => form({ dataset, submit, label: `Your revert of commit ${number(commit.number)}` }, [
    h('p.muted', 'A revert is a new commit, and keeps what later commits did.', commit.request && ' It changes only the data: no call that the action made is undone.'),
    rehearse(), skip,
  ], [button('Cancel', close), confirm]));
}

/**
 * @param {Dataset} dataset
 * @param {import('../lib/terms.js').Prefixes} prefixes
 * @param {{conflictCount: number, conflicts?: {subject: string, predicate: string, commit: number}[]}} outcome
 */
function conflictsView(dataset, prefixes, { conflictCount, conflicts = [] }) {
  const term = (text) => termView(dataset, prefixes, text);
  return conflictCount > 0 && notice('warn', `Later commits have changed ${plural(conflictCount, 'property', 'properties')} that this one set`,
    h('ul', conflicts.slice(0, 10).map(({ subject, predicate, commit }) => h('li', term(subject), ' ', term(predicate), ` in commit ${number(commit)}`))));
}
