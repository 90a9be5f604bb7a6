// The frame around every screen: the menu, the choice of dataset, and who is signed in.
import { fill, h } from '../lib/dom.js';
import { hueOf, plural, valueText } from '../lib/format.js';
import { get } from '../lib/http.js';
import { keepCurrent } from '../lib/live.js';
import { go, href, refresh } from '../lib/route.js';
import { becomeDemoActor, signOut } from '../lib/session.js';
import { icon } from './icons.js';
import { signInButton } from './sign-in.js';
import { failure, loading } from './states.js';
import { toggleTheme } from './theme.js';
import { button, iconButton, select } from './widgets.js';

/** @type {[string, string[][]][]} */
const menu = [
  ['Explore', [['ontology', 'Ontology'], ['objects', 'Objects'], ['query', 'Query']]],
  ['Maintain', [['load', 'Load'], ['quality', 'Quality'], ['history', 'History']]],
  ['Govern', [['approvals', 'Approvals'], ['operations', 'Operations']]],
];

// These screens would lose their reader's place if they changed by themselves.
const showsOneCommit = ['ontology', 'objects', 'node', 'quality', 'history'];

const mostCounted = 99;

export class Shell {
  #main = h('main', { tabindex: -1 });
  #side = h('aside.sidebar');
  #alarm = h('div');
  #waiting = h('span.count.accent', { hidden: true });
  element = h('div.shell',
    button('Skip to the content', () => this.#main.focus(), { 'data-skip': true }),
    this.#side, h('div.workspace', this.#alarm, this.#main));

  showBusy() {
    this.#main.setAttribute('aria-busy', 'true');
  }

  showLoading() {
    fill(this.#main, loading());
  }

  show(content) {
    fill(this.#main, content).removeAttribute('aria-busy');
    document.title = [this.#main.querySelector('h1')?.textContent, 'Ontic'].filter(Boolean).join(' · ');
    (this.#main.querySelector('[autofocus]') ?? this.#main).focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  update({ session, datasets, dataset, section, signal }) {
    const size = h('small.muted', dataset.info && !dataset.info.failure ? plural(dataset.info.quads, 'statement') : 'Not available');
    // Only a phone shows this, and hides the rest until it is pressed.
    const toggle = h('button.button.quiet.menu-toggle', { type: 'button', 'aria-expanded': 'false', onclick: () => toggle.setAttribute('aria-expanded', this.#side.classList.toggle('open')) },
      icon('menu'), 'Menu');
    this.#side.classList.remove('open');
    fill(this.#side,
      h('a.brand', { href: dataset.href([]) }, h('img', { src: 'console/icon.svg', alt: '', width: 24, height: 24 }), 'Ontic'),
      toggle, datasetPicker(datasets, dataset, section, size),
      h('nav.menu', { 'aria-label': 'Screens' }, menu.map(([group, entries]) => [
        h('span.eyebrow', group),
        entries.map(([name, label]) => h('a', { href: dataset.href([name]), 'aria-current': name === (section === 'node' ? 'objects' : section) && 'page' },
          icon(name), h('span.grow', label), name === 'approvals' && this.#waiting)),
      ])),
      session.demo.length > 0 && this.#demoSwitch(session),
      identity(session));
    this.#showWhatWaits(dataset, signal);
    if (dataset.info && showsOneCommit.includes(section)) offerNewerData(dataset, size, signal);
  }

  // This also speaks for the screens that keep themselves current, when none of them can.
  #showWhatWaits(dataset, signal) {
    const ask = (route, params) => dataset.info?.ontology && dataset.get(route, params, signal);
    const read = async () => {
      // Where there is nothing else to ask, this still finds out that the session has ended.
      const [page, controls] = await Promise.all([ask(['requests'], { state: 'needs_approval', limit: mostCounted + 1 }), ask(['controls']) || get('v1/session', { signal })]);
      return { count: page?.requests.length ?? 0, owner: controls?.suspension?.owner };
    };
    const show = ({ count, owner }) => {
      fill(this.#waiting, count > mostCounted ? `${mostCounted}+` : count).hidden = count === 0;
      fill(this.#alarm, owner && h('a.alarm', { href: dataset.href(['operations', 'rollout']) },
        icon('alert'), `Actions are suspended. ${owner} answers for resuming them.`));
    };
    const fail = (error) => {
      this.#waiting.hidden = true;
      const ended = error.code === 'UNAUTHENTICATED';
      fill(this.#alarm, (ended || error.retryable) && h('div.alarm', { role: 'alert', 'data-session-ended': ended }, icon('alert'),
        ended ? ['Your session has ended.', signInButton()] : `This page may be out of date: ${error.message}.`));
    };
    keepCurrent(signal, { read, show, fail });
  }

  #demoSwitch(session) {
    const become = (actor) => becomeDemoActor(actor).then(refresh, (error) => this.show(failure(error, refresh)));
    return h('div.demo', { role: 'group', 'aria-label': 'Demo actors' }, h('span.eyebrow', 'Demo: act as'),
      session.demo.map(({ actor, purpose }) => h('button', { type: 'button', value: actor, 'aria-pressed': String(actor === session.actor), onclick: () => become(actor) },
        avatar(actor), h('span', h('strong', actor), h('small', purpose)))));
  }
}

/** @param {import('../lib/dataset.js').Dataset} dataset @param {HTMLElement} place @param {AbortSignal} signal */
function offerNewerData(dataset, place, signal) {
  let [after, changed] = [dataset.info.commit.id, false];
  async function read() {
    if (changed) return true;
    // A commit without an actor has changed nothing that this reader may see.
    const { commits } = await dataset.get(['commits'], { after }, signal);
    after = commits.at(-1)?.id ?? after;
    return (changed = commits.some((commit) => commit.actor));
  }
  keepCurrent(signal, { first: false, read, show: () => fill(place, button('The data has changed: refresh', refresh, { kind: 'link' })) });
}

function datasetPicker(datasets, { name }, section, size) {
  const names = new Set([...datasets.map((d) => d.name), name]);
  const onchange = (event) => go(href([event.target.value, section === 'node' ? 'objects' : section]));
  return h('div.dataset', select([...names], name, { 'aria-label': 'Dataset', onchange }), size);
}

const avatar = (actor) => h('span.avatar', { '--hue': hueOf(actor), 'aria-hidden': 'true' }, [...actor][0]);

function identity({ actor, roles, attributes }) {
  const traits = [...roles, ...Object.entries(attributes).map(([name, value]) => `${name}=${valueText(value)}`)].join(', ');
  return h('div.identity',
    h('span.grow', { title: traits }, h('strong', actor), h('small', traits || 'No roles')),
    iconButton('theme', 'Switch between light and dark', toggleTheme),
    iconButton('exit', 'Sign out', () => signOut().then(refresh)));
}
