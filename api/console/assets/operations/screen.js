import { region } from '../ui/states.js';
import { pageHeader, tabs } from '../ui/widgets.js';
import { auditView } from './audit.js';
import { clusterView } from './cluster.js';
import { enclavesView } from './enclaves.js';
import { rolloutView } from './rollout.js';
import { sourcesView } from './sources.js';
import { tokensView } from './tokens.js';

/** @type {Map<string, [string, (page: any) => Promise<unknown>]>} */
const views = new Map([
  ['audit', ['Audit trail', auditView]],
  ['rollout', ['Rollout and kill switch', rolloutView]],
  ['cluster', ['Cluster', clusterView]],
  ['sources', ['Sources', sourcesView]],
  ['enclaves', ['Enclaves', enclavesView]],
  ['tokens', ['Tokens', tokensView]],
]);

/** @param {string} view @param {{roles: string[], canManage: boolean, datasets?: string[]}} session */
function isOffered(view, { roles, canManage, datasets }) {
  if (view === 'sources' || view === 'enclaves') return roles.includes('admin');
  if (view === 'tokens') return canManage && !datasets;
  return view !== 'cluster' || (!datasets && (roles.includes('admin') || roles.includes('monitor')));
}

export async function operationsScreen(page) {
  const current = views.has(page.parts[0]) ? page.parts[0] : 'audit';
  const [, view] = views.get(current);
  return [
    pageHeader('Operations', 'What was done, what may be done, and how the servers are.'),
    tabs('Operations', [...views].filter(([name]) => name === current || isOffered(name, page.session)).map(([name, [label]]) => [label, page.dataset.href(['operations', name]), name === current])),
    region(page.signal, () => view(page)),
  ];
}
