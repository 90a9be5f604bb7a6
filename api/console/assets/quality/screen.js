// The dataset's current validation results.
import { h } from '../lib/dom.js';
import { number, plural } from '../lib/format.js';
import { noOntology } from '../ontology/screen.js';
import { icon } from '../ui/icons.js';
import { reportView, severityOf } from '../ui/report.js';
import { empty, Region } from '../ui/states.js';
import { button, card, notice, pageHeader, toast } from '../ui/widgets.js';
import { mendButton } from './mend.js';

export async function qualityScreen(page) {
  const { dataset, session, signal } = page;
  if (!dataset.info.ontology) return [pageHeader('Quality'), noOntology(page)];
  const prefixes = await dataset.prefixes();
  const mend = (result) => session.canWrite && mendButton(dataset, result);
  const content = new Region(signal);
  const validate = () => content.show(async (signal) => {
    const report = await dataset.send('POST', ['validate'], { signal });
    toast('Validated from scratch');
    return findings(dataset, prefixes, report, mend);
  });
  return [
    pageHeader('Quality', 'What the shapes have to report, as of the latest commit.', button('Validate from scratch', validate)),
    content.set(findings(dataset, prefixes, await dataset.violations(), mend)),
  ];
}

function findings(dataset, prefixes, report, mend) {
  const count = (name) => [...report.results, ...report.omitted ?? []].filter((r) => severityOf(r).name === name).reduce((sum, r) => sum + (r.count ?? 1), 0);
  const figure = (label, n, tone = 'plain') => h(`div.card.figure.${n ? tone : 'plain'}`, h('span.muted', label), h('strong', number(n)));
  return h('div.stack',
    h('div.columns',
      figure('Violations', count('Violation'), 'bad'), figure('Warnings', count('Warning'), 'warn'),
      figure('Objects with results', new Set(report.results.map((r) => r.focusNode)).size), figure('Nodes checked', report.focusNodes)),
    report.unchecked?.length > 0 && notice('bad', 'The data could not be judged', h('ul', report.unchecked.map((reason) => h('li', reason)))),
    report.notes?.length > 0 && notesView(report.notes),
    report.results.length > 0 ? reportView(dataset, report, prefixes, mend) : report.conforms && card(null, empty('quality', 'The data conforms', 'No shape has anything to report about the data that you may see.')));
}

const notesView = (notes) => h('div.card.groups', h('details',
  h('summary', icon('chevron'), h('strong', plural(notes.length, 'note')), h('span.muted', 'on what was not checked')),
  h('ul.changes.muted', notes.map((note) => h('li', note)))));
