// The members of the cluster, and each dataset's replicas.
import { fill, h } from '../lib/dom.js';
import { bytes, number, words } from '../lib/format.js';
import { get } from '../lib/http.js';
import { keepCurrent } from '../lib/live.js';
import { badge, card, table } from '../ui/widgets.js';

export async function clusterView({ signal }) {
  const read = () => get('v1/cluster', { signal });
  const [first, element] = [await read(), h('div')];
  const show = (status) => fill(element, statusView(status));
  keepCurrent(signal, { first, read, show });
  return show(first);
}

function statusView({ member: answering, members, shards }) {
  return h('div.stack',
    card('Members', table(['Member', 'Health', 'State', 'Address', 'Free disk'], members.map((m) => [
      [h('strong', m.name), m.name === answering && h('span.muted', ' (this one)')],
      h('span.values', m.ready ? badge('Ready', 'good') : badge(m.reachable ? 'Not ready' : 'Unreachable', 'bad'), m.problem),
      [words(m.state), m.readReplica && ', read replica'], h('code', m.http || '–'), m.reachable ? bytes(m.freeBytes) : '–',
    ]), 'labelled')),
    card('Replicas', table(['Dataset', 'Leader', 'Latest commit', 'Replicas'], shards.map(shardRow), 'labelled')));
}

function shardRow({ dataset, leader, replicas }) {
  const newest = (key) => Math.max(0, ...replicas.map((replica) => replica[key]));
  const replicaBadge = ({ member, running, state, applied, failure }) => {
    const behind = newest('applied') - applied;
    const [note, tone] = !running ? ['down', 'bad'] : failure ? ['damaged', 'bad'] : state !== 'serving' ? [state, 'info'] : behind ? [`${number(behind)} behind`, 'warn'] : ['up to date', 'good'];
    return badge(`${member || 'A lost disk'}: ${note}`, tone);
  };
  return [dataset ? h('strong', dataset) : h('span.muted', 'The catalog'), leader || badge('No leader', 'bad'), dataset && number(newest('commit')), h('span.values', replicas.map(replicaBadge))];
}
