// A validation report, grouped by shape and constraint.
import { h } from '../lib/dom.js';
import { number, plural } from '../lib/format.js';
import { bracketed, Prefixes } from '../lib/terms.js';
import { icon } from './icons.js';
import { termView } from './term.js';
import { badge, stepwise, table } from './widgets.js';

const shacl = 'http://www.w3.org/ns/shacl#';

export function severityOf({ severity }) {
  if (severity === `${shacl}Violation`) return { name: 'Violation', tone: 'bad' };
  return severity === `${shacl}Warning` ? { name: 'Warning', tone: 'warn' } : { name: 'Info', tone: 'info' };
}

export const pathText = (prefixes, result) => (result.pathTree ? prefixes.shortenAll(result.path) : result.path ? prefixes.shorten(result.path) : '');

export function reportView(dataset, report, prefixes = new Prefixes(report.prefixes)) {
  const groups = [...Map.groupBy(report.results, (r) => JSON.stringify([r.severity, r.parentShape ?? r.shape, r.path, r.component])).values()];
  const omitted = (report.omitted ?? []).reduce((sum, { count }) => sum + count, 0);
  return h('div.stack',
    stepwise(groups, 50, (shown) => h('div.card.groups', shown.map((results, i) => groupView(dataset, prefixes, results, i === 0 || report.results.length <= 20)))),
    omitted > 0 && h('p.muted', `The report leaves out ${plural(omitted, 'more result')}.`));
}

function groupView(dataset, prefixes, results, open) {
  const [first] = results;
  const { name, tone } = severityOf(first);
  const shape = first.parentShape ?? first.shape ?? '';
  const term = (text) => termView(dataset, prefixes, text == null ? '' : bracketed(text));
  const rows = () => stepwise(results, 10, (shown) => table(['Object', 'Value', 'Problem'], shown.map((r) => [term(r.focusNode), term(r.value), prefixes.shortenAll(r.message)])));
  const details = h('details', { open, ontoggle: () => details.children.length === 1 && details.append(rows()) },
    h('summary', icon('chevron'), badge(name, tone),
      h('strong', shape.startsWith('_:') || !shape ? 'Unnamed shape' : prefixes.shorten(shape)),
      h('code', pathText(prefixes, first)),
      h('span.muted.grow', constraintName(prefixes, first.component)),
      h('span.count', number(results.length))),
    open && rows());
  return details;
}

function constraintName(prefixes, component = '') {
  const standard = component.startsWith(shacl) && /#(\w)(\w*)ConstraintComponent$/.exec(component);
  if (!standard) return component && prefixes.shorten(component);
  return standard[0].startsWith('#SPARQL') ? 'sh:sparql' : `sh:${standard[1].toLowerCase()}${standard[2]}`;
}
