// One type's fields and actions, in words first and in SHACL's terms after them.
import { h } from '../lib/dom.js';
import { plural, sentence, words } from '../lib/format.js';
import { severityOf } from '../ui/report.js';
import { badge, card, facts, linkButton, stepwise, table, typeDot } from '../ui/widgets.js';
import { approvalWords, countWords, rulesWords } from './words.js';

/** @typedef {import('../lib/dataset.js').Dataset} Dataset */

/** @param {Dataset} dataset */
export async function typeDetail(dataset, type) {
  const { description, fields, shapes, actions } = await dataset.detail(type.name);
  const rank = (shape) => (shape.path ? 0 : 4) + (shape.type === type.name ? 0 : 2) + (shape.constraints.some(({ name }) => name === 'sh:minCount') ? 0 : 1);
  const ownFirst = shapes.toSorted((a, b) => rank(a) - rank(b) || (a.path ?? '').localeCompare(b.path ?? ''));
  const row = (shape) => shapeRow(dataset, type, shape, fields.find((field) => field.path === shape.path));
  const constraints = shapes.length
    ? stepwise(ownFirst, 20, (shown) => table(['Field', 'Rule', 'In SHACL'], shown.map(row), 'rules stacked'))
    : h('p.muted.padded', 'No shape targets this type.');
  const equivalents = type.equivalents.length > 0 && h('p.values', 'The same class as', type.equivalents.map((other) =>
    h('a', { href: dataset.href(['ontology'], { type: other.name }) }, other.name, other.objects > 0 && ` (${plural(other.objects, 'object')})`)));
  return h('div.stack',
    card([typeDot(type.name), type.name],
      [h('div.padded.stack.tight', description && h('p', description), equivalents, h('code.muted', type.iri)), constraints],
      type.total > 0 && linkButton(type.children.length ? 'Browse objects' : `Browse ${plural(type.objects, 'object')}`, dataset.href(['objects', type.name]))),
    actions.map(actionCard));
}

/** @param {Dataset} dataset @param {{name: string, description?: string}} [field] */
function shapeRow(dataset, type, shape, field) {
  const bound = (name) => shape.constraints.find((c) => c.name === name)?.value;
  const { name, tone } = severityOf(shape);
  const rules = rulesWords(shape.constraints);
  return [
    [field ? h('strong', field.name) : shape.path ? h('code', shape.path) : h('span.muted', 'The object'),
      shape.type !== type.name && h('small.inherited', 'from ', h('a', { href: dataset.href(['ontology'], { type: shape.type }) }, shape.type))],
    [shape.path && h('p', h('strong', countWords(Number(bound('sh:minCount') ?? 0), Number(bound('sh:maxCount') ?? Infinity)))),
      h('p', tone !== 'bad' && [badge(name, tone), ' '], sentence(rules)),
      [field?.description, shape.message].map((text) => text && h('p.muted', text))],
    h('span.values', field && h('code.constraint', shape.path),
      shape.constraints.map((c) => h('code.constraint', h('span.muted', c.name.replace(/^sh:/, '')), ' ', c.value))),
  ];
}

function actionCard({ name, description, input, preconditions = [], refusals, approvalWhen = [], version, reversible }) {
  const list = (items) => items.length > 0 && h('ul.stack.tight', items.map(([text, term]) => h('li', text, ' ', h('code.faint', term))));
  const parameters = Object.entries(input.properties ?? {}).map(([param, schema]) =>
    [[h('strong', schema.title ?? words(param)), input.required?.includes(param) ? ', required. ' : ', optional. ', schema.description], param]);
  return card(['Action: ', words(name)],
    h('div.padded.stack', h('p', description), facts([
      ['Parameters', list(parameters)],
      ['Refused if', list(preconditions.map((condition, i) => [sentence(refusals[i]), condition]))],
      ['Needs approval if', list(approvalWhen.map((rule) => [`${sentence(approvalWords(rule))}.`, rule]))],
    ])),
    badge(`Version ${version}`), badge(reversible ? 'Reversible' : 'Cannot be undone', reversible ? 'good' : 'warn'));
}
