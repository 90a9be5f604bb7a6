// Starts the console, and shows the screen that the address names.
import { approvalsScreen } from './approvals/screen.js';
import { historyScreen } from './history/screen.js';
import { Dataset } from './lib/dataset.js';
import { fill, h } from './lib/dom.js';
import { sentence } from './lib/format.js';
import { Fault, get, sessionItem } from './lib/http.js';
import { currentRoute, href, replaceAddress, takeAddress } from './lib/route.js';
import { currentSession, enterDemo, leaveForProvider, returnFromProvider } from './lib/session.js';
import { nodeScreen } from './objects/node.js';
import { objectsScreen } from './objects/screen.js';
import { ontologyScreen } from './ontology/screen.js';
import { clusterView } from './operations/cluster.js';
import { operationsScreen } from './operations/screen.js';
import { loadScreen } from './quality/load.js';
import { qualityScreen } from './quality/screen.js';
import { queryScreen } from './query/screen.js';
import { Shell } from './ui/shell.js';
import { resume, signedIn, signingIn, signInScreen } from './ui/sign-in.js';
import { empty, failure, loading } from './ui/states.js';
import { applyTheme } from './ui/theme.js';
import { linkButton } from './ui/widgets.js';

// A screen takes a page, {dataset, session, parts, params, signal}, and resolves to its content.
const screens = new Map([
  ['ontology', ontologyScreen],
  ['objects', objectsScreen],
  ['node', nodeScreen],
  ['query', queryScreen],
  ['load', loadScreen],
  ['quality', qualityScreen],
  ['history', historyScreen],
  ['approvals', approvalsScreen],
  ['operations', operationsScreen],
]);

// A screen that arrives sooner than this replaces the last one without a placeholder in between.
const patienceMs = 200;

const app = document.getElementById('app');
const shell = new Shell();
let visit = new AbortController();
let dataset = null;

async function show() {
  visit.abort();
  takeAddress();
  const { signal } = (visit = new AbortController());
  const waiting = setTimeout(() => signal.aborted || showLoading(), patienceMs);
  shell.showBusy();
  for (const dialog of document.querySelectorAll('dialog')) dialog.close();
  try {
    const content = await open(signal);
    if (!signal.aborted) shell.show(content);
  } catch (error) {
    if (!signal.aborted) fail(error, signal);
  } finally {
    clearTimeout(waiting);
  }
}

function showLoading() {
  if (shell.element.isConnected) shell.showLoading();
  else fill(app, h('main', loading()));
}

async function open(signal) {
  await followDemoLink();
  await followProvider();
  const session = await currentSession();
  const { datasets } = await get('v1/datasets', { signal });
  signal.throwIfAborted();
  const route = completeRoute(datasets);
  const info = datasets.find((d) => d.name === route.dataset);
  if (!dataset?.isCurrent(info, session)) dataset = new Dataset(route.dataset, info, session);
  shell.update({ session, datasets, dataset, section: route.section, signal });
  if (!shell.element.isConnected) fill(app, shell.element);

  const screen = screens.get(route.section);
  if (!screen) return empty('search', 'No such page', 'Choose a screen from the menu.');
  if (!info && route.section !== 'load') return missingDataset(route.dataset, session);
  if (info?.failure && route.section !== 'operations') return empty('alert', 'This dataset is out of service', sentence(info.failure));
  return screen({ dataset, session, parts: route.parts, params: route.params, signal });
}

// The link's secret leaves the address bar, and so the history, before anything else happens.
async function followDemoLink() {
  const secret = new URLSearchParams(location.hash.slice(1)).get('demo');
  if (!secret) return;
  replaceAddress('#/');
  await enterDemo(secret);
}

async function followProvider() {
  await returnFromProvider();
  if (location.hash === signingIn) {
    replaceAddress('#/'); // so that going back does not leave again
    await leaveForProvider(signedIn);
    await Promise.withResolvers().promise; // The page is about to go.
  } else if (location.hash === signedIn) {
    replaceAddress('#/');
    close();
  }
}

function completeRoute(datasets) {
  const { dataset: name, section } = currentRoute();
  const info = name ? datasets.find((d) => d.name === name) : datasets[0];
  if (!section) replaceAddress(href([name || info?.name || 'main', !info ? 'load' : info.ontology ? 'ontology' : 'query']));
  return currentRoute();
}

function missingDataset(name, session) {
  return empty('database', `No dataset “${name}”`, 'It does not exist, or your token does not cover it.',
    session.canManage && linkButton('Create it by loading files', href([name, 'load'])));
}

// Without a quorum no dataset can be listed, which is just when an operator needs to see the members.
function explain(error, signal) {
  const health = h('div');
  if (error.code === 'UNAVAILABLE') clusterView({ signal }).then((view) => fill(health, view), () => health.remove());
  return [failure(error, show), health];
}

function fail(error, signal) {
  if (error instanceof Fault && error.code === 'UNAUTHENTICATED') {
    shell.showLoading(); // the next actor must not glimpse the last one's screen
    fill(app, signInScreen(error.details?.silent ? null : error));
    app.querySelector('input').focus();
  } else if (shell.element.isConnected) {
    shell.show(explain(error, signal));
  } else {
    fill(app, h('main', explain(error, signal)));
  }
}

applyTheme();
addEventListener('hashchange', show);
addEventListener('storage', (event) => event.key === sessionItem && resume());
show();
