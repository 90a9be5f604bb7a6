// The dataset's current validation results.
import { h } from '../lib/dom.js';
import { number } from '../lib/format.js';
import { noOntology } from '../ontology/screen.js';
import { reportView, severityOf } from '../ui/report.js';
import { empty, Region } from '../ui/states.js';
import { button, card, notice, pageHeader, toast } from '../ui/widgets.js';

export async function qualityScreen(page) {
  const { dataset, signal } = page;
  if (!dataset.info.ontology) return [pageHeader('Quality'), noOntology(page)];
  const content = new Region(signal);
  const validate = () => content.show(async (signal) => {
    const report = await dataset.send('POST', ['validate'], { signal });
    toast('Validated from scratch');
    return findings(dataset, report);
  });
  return [
    pageHeader('Quality', 'Kept up to date at every commit. Follow a result to its object to mend it.', button('Validate from scratch', validate)),
    content.set(findings(dataset, await dataset.get(['violations'], {}, signal))),
  ];
}

function findings(dataset, report) {
  const count = (name) => [...report.results, ...report.omitted ?? []].filter((r) => severityOf(r).name === name).reduce((sum, r) => sum + (r.count ?? 1), 0);
  const figure = (label, n, tone = 'plain') => h(`div.card.figure.${n ? tone : 'plain'}`, h('span.muted', label), h('strong', number(n)));
  return h('div.stack',
    h('div.columns',
      figure('Violations', count('Violation'), 'bad'), figure('Warnings', count('Warning'), 'warn'),
      figure('Objects with results', new Set(report.results.map((r) => r.focusNode)).size), figure('Nodes checked', report.focusNodes)),
    report.notes?.map((note) => notice('info', note)),
    report.results.length > 0 ? reportView(dataset, report) : card(null, empty('quality', 'The data conforms', 'No shape has anything to report about the data that you may see.')));
}
