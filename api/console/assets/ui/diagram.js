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
  const edges = mergeLinks(links.filter((l) => l.from !== l.to && boxes.has(l.from) && boxes.has(l.to)), boxes);
  const placed = layOut([...boxes.values()], edges);
  const [width, height] = [placed.width + 2 * margin, placed.height + 2 * margin];
  const picture = svg('svg', { viewBox: `${-margin} ${-margin} ${width} ${height}`, role: 'group', 'aria-label': label },
    placed.edges.map(drawLine), placed.edges.map(drawLabel), placed.boxes.map(drawBox));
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

/** @param {{from: Node, to: Node, points: import('./layout.js').Point[], subtype?: boolean}} edge */
function drawLine({ from, to, points, subtype }) {
  // The line bends around each inner point, and ends where the head begins.
  const [first, ...inner] = subtype ? points.toReversed() : points;
  const [tip, before] = [inner.pop(), inner.at(-1) ?? first];
  const angle = Math.atan2(tip.y - before.y, tip.x - before.x);
  const end = { x: tip.x - 7 * Math.cos(angle), y: tip.y - 7 * Math.sin(angle) };
  const halfway = (a, b) => `${(a.x + b.x) / 2} ${(a.y + b.y) / 2}`;
  const bends = inner.map((point, i) => `L${halfway(inner[i - 1] ?? first, point)}Q${point.x} ${point.y} ${halfway(point, inner[i + 1] ?? end)}`);
  return svg(`g.edge${subtype ? '.subtype' : ''}${from.current || to.current ? '.near' : ''}`,
    svg('path.line', { d: `M${first.x} ${first.y}${bends.join('')}L${end.x} ${end.y}` }),
    svg('path.head', { d: 'M0 0l-8 -4v8z', transform: `translate(${tip.x} ${tip.y}) rotate(${angle * 180 / Math.PI})` }));
}

const drawLabel = ({ label, text, names }) => text && svg('text.edge-label', { x: label.x, y: label.y + 3.5 }, svg('title', names), text);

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
    const [current, seen] = [picture.querySelector('[aria-current]')?.getBoundingClientRect(), viewport.getBoundingClientRect()];
    if (current) viewport.scrollBy(current.x + current.width / 2 - seen.x - seen.width / 2, current.y + current.height / 2 - seen.y - seen.height / 2);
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
