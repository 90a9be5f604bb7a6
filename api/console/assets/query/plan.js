// A query's plan, with the rows that each step was expected to give and gave.
import { h } from '../lib/dom.js';
import { number } from '../lib/format.js';
import { card, table } from '../ui/widgets.js';

const flatten = (step, depth) => [{ ...step, depth }, ...(step.children ?? []).flatMap((child) => flatten(child, depth + 1))];

export async function planView(dataset, text, signal) {
  const response = await dataset.sparql(text, { accept: 'application/json', params: { explain: true }, signal });
  const steps = flatten(await response.json(), 0);
  const most = steps.reduce((n, step) => Math.max(n, step.actual), 1);
  return card('Plan', table(['Step', 'Estimated rows', 'Actual rows', ''], steps.map((step) => [
    h('div.step', { '--depth': step.depth }, h('strong', step.operator), ' ', h('code.muted', step.detail)),
    number(step.estimated),
    number(step.actual),
    h('meter', { max: most, value: step.actual, 'aria-hidden': 'true' }),
  ])));
}
