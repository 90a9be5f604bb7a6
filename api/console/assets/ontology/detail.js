// One type's constraints and actions.
import { h } from '../lib/dom.js';
import { plural, words } from '../lib/format.js';
import { severityOf } from '../ui/report.js';
import { badge, card, facts, linkButton, stepwise, table, typeDot } from '../ui/widgets.js';

export async function typeDetail(dataset, type) {
  const { description, shapes, actions } = await dataset.detail(type.name);
  const ownFirst = shapes.toSorted((a, b) => Number(a.type !== type.name) - Number(b.type !== type.name) || (a.path ?? '').localeCompare(b.path ?? ''));
  const constraints = shapes.length
    ? stepwise(ownFirst, 20, (shown) => table(['Path', 'Count', 'Constraints'], shown.map((shape) => shapeRow(dataset, type, shape))))
    : h('p.muted.padded', 'No shape targets this type.');
  return h('div.stack',
    card([typeDot(type.name), type.name],
      [h('div.padded.stack.tight', description && h('p', description), h('code.muted', type.iri)), constraints],
      type.total > 0 && linkButton(type.children.length ? 'Browse objects' : `Browse ${plural(type.objects, 'object')}`, dataset.href(['objects', type.name]))),
    actions.map(actionCard));
}

function shapeRow(dataset, type, shape) {
  const bound = (name) => shape.constraints.find((c) => c.name === name)?.value;
  const [min, max] = [bound('sh:minCount') ?? '0', bound('sh:maxCount') ?? '*'];
  const others = shape.constraints.filter((c) => c.name !== 'sh:minCount' && c.name !== 'sh:maxCount');
  const { name, tone } = severityOf(shape);
  return [
    [shape.path ? h('code', shape.path) : h('span.muted', 'The object'),
      shape.type !== type.name && h('small.inherited', 'from ', h('a', { href: dataset.href(['ontology'], { type: shape.type }) }, shape.type))],
    shape.path && h('span.cardinality', min === max ? min : `${min}..${max}`),
    [h('span.values', tone !== 'bad' && badge(name, tone), others.map((c) => h('code.constraint', h('span.muted', c.name.replace(/^sh:/, '')), ' ', c.value))),
      shape.message && h('p.muted', shape.message)],
  ];
}

function actionCard(action) {
  const codes = (texts) => texts?.length > 0 && h('span.values', texts.map((text) => h('code.constraint', text)));
  return card(['Action: ', words(action.name)],
    h('div.padded.stack', h('p', action.description), facts([
      ['Parameters', codes(Object.keys(action.input.properties ?? {}))],
      ['Preconditions', codes(action.preconditions)],
      ['Needs approval if', codes(action.approvalWhen)],
    ])),
    badge(`Version ${action.version}`), badge(action.reversible ? 'Reversible' : 'Cannot be undone', action.reversible ? 'good' : 'warn'));
}
