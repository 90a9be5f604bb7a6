// Draws boxes and arrows, in a frame that can be zoomed, dragged and walked with the Tab key.
import { h, svg } from '../lib/dom.js';
import { clip, hueOf } from '../lib/format.js';
import { inPlace } from '../lib/route.js';
import { layOut } from './layout.js';
import { iconButton } from './widgets.js';

const margin = 20;
const smallestFit = 0.7;
const ruler = document.createElement('canvas').getContext('2d');

function measure(text, font) {
  ruler.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}

/** @typedef {{key: string, title: string, caption?: string, type?: string, href?: string, follow?: () => void, current?: boolean}} Node */

/**
 * A link is {from, to, label, subtype}; a subtype link leads from the parent.
 * @param {string} label
 * @param {Node[]} nodes
 */
export function diagram(label, nodes, links) {
  const boxes = new Map(nodes.map((node) => [node.key, sized(node)]));
  /** @type {any[]} The layout adds to them. */
  const edges = mergeLinks(links.filter((l) => l.from !== l.to && boxes.has(l.from) && boxes.has(l.to)), boxes);
  const size = layOut([...boxes.values()], edges);
  const [width, height] = [size.width + 2 * margin, size.height + 2 * margin];
  const picture = svg('svg', { viewBox: `${-margin} ${-margin} ${width} ${height}`, role: 'group', 'aria-label': label },
    edges.map(drawEdge), [...boxes.values()].map(drawBox));
  return frame(picture, width, height, legend(edges));
}

function sized(node) {
  const [title, caption] = [clip(node.title, 34), clip(node.caption ?? '', 34)];
  const width = Math.max(measure(title, '600 13px'), measure(caption, '11px'), 50) + 40;
  return { ...node, fullTitle: node.title, title, caption, width, height: caption ? 46 : 28 };
}

function mergeLinks(links, boxes) {
  return [...Map.groupBy(links, (l) => JSON.stringify([l.from, l.to, l.subtype])).values()].map((same) => {
    const names = [...new Set(same.map((l) => l.label))].join(', ');
    const text = clip(names, 22);
    return { from: boxes.get(same[0].from), to: boxes.get(same[0].to), subtype: same[0].subtype, names, text, labelWidth: measure(text, '11px') + 6 };
  });
}

function drawBox({ x, y, width, height, title, fullTitle, caption, type, href, follow, current }) {
  const attributes = { href, onclick: follow && inPlace(follow), 'aria-current': current && 'true', '--hue': type && hueOf(type) };
  return svg(`${href ? 'a' : 'g'}.box${type ? '' : '.untyped'}`, attributes, svg('title', fullTitle),
    svg('g', { transform: `translate(${x - width / 2} ${y - height / 2})` },
      svg('rect', { width, height, rx: 7 }),
      svg('circle', { cx: 15, cy: caption ? 16 : 14, r: 4 }),
      svg('text.title', { x: 27, y: caption ? 20.5 : 18.5 }, title),
      caption && svg('text.caption', { x: 27, y: 35.5 }, caption)));
}

function drawEdge({ from, to, left, points, label, text, names, subtype }) {
  const head = subtype ? from : to;
  const way = head === left ? -1 : 1;
  const stops = points.map(({ x, y, width }) => ({ entry: x - width / 2, exit: x + width / 2, y }));
  const steps = stops.slice(1).map((stop, i) => {
    const [previous, last] = [stops[i], i === stops.length - 2];
    const start = previous.exit + (i === 0 && way < 0 ? 7 : 0);
    const end = stop.entry - (last && way > 0 ? 7 : 0);
    const middle = (start + end) / 2;
    return `${i ? 'L' : 'M'}${start} ${previous.y}C${middle} ${previous.y} ${middle} ${stop.y} ${end} ${stop.y}`;
  });
  return svg(`g.edge${subtype ? '.subtype' : ''}${from.current || to.current ? '.near' : ''}`,
    svg('path.line', { d: steps.join('') }),
    svg('path.head', { d: `M${head.x - way * head.width / 2} ${head.y}l${-8 * way} -4v8z` }),
    text && svg('text', { x: label.x, y: label.y - 5 }, svg('title', names), text));
}

function legend(edges) {
  const sample = (kind, text) => h('small.muted.row', svg('svg', { width: 26, height: 10, 'aria-hidden': 'true' },
    svg(`g.edge.${kind}`, svg('path.line', { d: 'M0 5h17' }), svg('path.head', { d: 'M25 5l-8 -4v8z' }))), text);
  return [edges.some((e) => !e.subtype) && sample('near', 'links to'), edges.some((e) => e.subtype) && sample('subtype', 'is a kind of')];
}

function frame(picture, width, height, key) {
  const viewport = h('div.viewport', picture);
  let scale = 1;
  const zoom = (to) => {
    scale = Math.min(Math.max(to, 0.2), 2);
    picture.setAttribute('width', width * scale);
    picture.setAttribute('height', height * scale);
  };
  const fitting = () => Math.min(1, (viewport.offsetWidth - 2) / width, (parseFloat(getComputedStyle(viewport).maxHeight) - 2) / height);
  const firstSight = new ResizeObserver(() => {
    if (!viewport.isConnected) return;
    firstSight.disconnect();
    zoom(Math.max(fitting(), smallestFit));
  });
  firstSight.observe(viewport);
  zoom(1);
  viewport.addEventListener('pointermove', (event) => {
    if (event.buttons === 1 && event.pointerType === 'mouse') viewport.scrollBy(-event.movementX, -event.movementY);
  });
  return h('div', viewport, h('div.diagram-bar', key, h('span.grow'),
    iconButton('minus', 'Zoom out', () => zoom(scale / 1.25)),
    iconButton('plus', 'Zoom in', () => zoom(scale * 1.25)),
    iconButton('fit', 'Fit', () => zoom(fitting()))));
}
