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
  const keyOf = (r) => JSON.stringify([r.severity, r.parentShape ?? r.shape, r.path, r.component]);
  const sum = (omissions = []) => omissions.reduce((n, { count }) => n + count, 0);
  const groups = [...Map.groupBy(report.results, keyOf)];
  const omissions = Map.groupBy(report.omitted ?? [], keyOf);
  const [omitted, total] = [sum(report.omitted), report.results.length + sum(report.omitted)];
  const view = ([key, results], i) => groupView(dataset, prefixes, results, results.length + sum(omissions.get(key)), i === 0 || total <= 20);
  return h('div.stack',
    total > 1 && h('p.total', h('strong', plural(total, 'result')), omitted > 0 && `, of which ${number(report.results.length)} are listed`),
    stepwise(groups, 50, (shown) => h('div.card.groups', shown.map(view))));
}

function groupView(dataset, prefixes, results, count, open) {
  const [first] = results;
  const { name, tone } = severityOf(first);
  const shape = first.parentShape ?? first.shape ?? '';
  const term = (text) => termView(dataset, prefixes, text == null ? '' : bracketed(text));
  const cause = (r) => h('li', r.path && [h('code', pathText(prefixes, r)), ' '], r.value != null && [term(r.value), ' '], problem(r));
  const problem = ({ message, causes }) => [prefixes.shortenAll(message), causes?.length > 0 && h('ul.causes', causes.map(cause))];
  const rows = () => stepwise(results, 10, (shown) => table(['Object', 'Value', 'Problem'], shown.map((r) => [term(r.focusNode), term(r.value), problem(r)])));
  const details = h('details', { open, ontoggle: () => details.children.length === 1 && details.append(rows()) },
    h('summary', icon('chevron'), badge(name, tone),
      h('strong', shape.startsWith('_:') || !shape ? 'Unnamed shape' : prefixes.shorten(shape)),
      h('code', pathText(prefixes, first)),
      h('span.muted.grow', constraintName(prefixes, first.component)),
      h('span.count', number(count))),
    open && rows());
  return details;
}

function constraintName(prefixes, component = '') {
  const standard = component.startsWith(shacl) && /#(\w)(\w*)ConstraintComponent$/.exec(component);
  if (!standard) return component && prefixes.shorten(component);
  return standard[0].startsWith('#SPARQL') ? 'sh:sparql' : `sh:${standard[1].toLowerCase()}${standard[2]}`;
}
