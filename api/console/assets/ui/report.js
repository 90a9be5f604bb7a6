// A validation report, grouped by shape and constraint.
import { proofView } from '../history/proof.js';
import { h } from '../lib/dom.js';
import { number, plural, sentence } from '../lib/format.js';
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

/** A result's message, with plain numbers and dates. Where its causes follow, it does not spell out shapes that have no names. */
export function messageOf({ message, causes }, prefixes) {
  const [, demand] = (causes?.length > 0 && /^must conform to (at least one of |all of |)\(?\[/.exec(message)) || [];
  if (demand === undefined) return prefixes.shortenAll(message).replace(/"([^"]*)"\^\^xsd:(integer|decimal|boolean|date|dateTime)\b/g, '$1');
  return demand.startsWith('at least') ? 'must meet at least one of these' : 'must meet these';
}

/** A result's message, with its causes and the inferences that it rests on. */
export function problemView(dataset, prefixes, { value, focusNode, message, causes, inferred }, withValue = false, action = undefined) {
  const named = withValue && value != null && value !== focusNode;
  const text = messageOf({ message, causes }, prefixes);
  const cause = (r) => h('li', r.path && [h('code', pathText(prefixes, r)), ' '], problemView(dataset, prefixes, r, true, action),
    action && r.focusNode !== focusNode && [' ', action(r)]);
  return [
    named && [termView(dataset, prefixes, bracketed(value)), ' '], named || (withValue && value == null) ? text : sentence(text),
    causes?.length > 0 && h('ul.causes', causes.map(cause)),
    inferred?.length > 0 && [h('p.muted', 'This rests on what is inferred:'), proofView(dataset, prefixes, inferred)],
  ];
}

/** @param {(result: any) => unknown} [action] gives what can be done about a result */
export function reportView(dataset, report, prefixes = new Prefixes(report.prefixes), action) {
  const keyOf = (r) => JSON.stringify([r.severity, r.parentShape ?? r.shape, r.path, r.component]);
  const sum = (omissions = []) => omissions.reduce((n, { count }) => n + count, 0);
  const groups = [...Map.groupBy(report.results, keyOf)];
  const omissions = Map.groupBy(report.omitted ?? [], keyOf);
  const [omitted, total] = [sum(report.omitted), report.results.length + sum(report.omitted)];
  const view = ([key, results], i) => groupView(dataset, prefixes, results, results.length + sum(omissions.get(key)), i === 0 || total <= 20, action);
  return h('div.stack',
    total > 1 && h('p.total', h('strong', plural(total, 'result')), omitted > 0 && `, of which ${number(report.results.length)} are listed`),
    stepwise(groups, 50, (shown) => h('div.card.groups', shown.map(view))));
}

function groupView(dataset, prefixes, results, count, open, action) {
  const [first] = results;
  const { name, tone } = severityOf(first);
  const shape = first.parentShape ?? first.shape ?? '';
  const term = (text) => termView(dataset, prefixes, text == null ? '' : bracketed(text));
  const row = (r) => [term(r.focusNode), r.value !== r.focusNode && term(r.value), h('div.row.top', h('div.grow', problemView(dataset, prefixes, r, false, action)), action?.(r))];
  const rows = () => stepwise(results, 10, (shown) => table(['Object', 'Value', 'Problem'], shown.map(row), 'stacked'));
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
