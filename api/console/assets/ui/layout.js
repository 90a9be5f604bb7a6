// Lays out a small directed graph from left to right, in layers (Sugiyama's method). Boxes take the
// even layers. An edge is a chain of waypoints, one in each layer that it crosses, and one of those
// has the size of its label, so that neither edges nor labels can run over a box.

const layerGap = 30;
const rowGap = 12;
const sweeps = 6;
const attempts = 12;

/**
 * Gives each box, {width, height}, the x and y of its centre, and each edge, {from, to, labelWidth},
 * its points and its label's place. Edges join two different boxes. Returns the whole size.
 */
export function layOut(boxes, edges) {
  const joined = boxes.filter((box) => edges.some((e) => e.from === box || e.to === box));
  for (const box of joined) Object.assign(box, { before: [], after: [] });
  assignLayers(joined, edges);
  const all = [...joined, ...edges.flatMap(threadEdge)];
  const layers = [...Map.groupBy(all, (item) => item.layer)].sort((a, b) => a[0] - b[0]).map(([, items]) => items);
  untangle(layers);
  const size = { width: placeColumns(layers), height: placeRows(layers, all) };
  return shelve(boxes.filter((box) => !joined.includes(box)), size);
}

// An edge that closes a cycle is laid out backwards.
function assignLayers(boxes, edges) {
  const order = [];
  const seen = new Set();
  const visit = (box) => {
    if (seen.has(box)) return;
    seen.add(box);
    for (const edge of edges) if (edge.from === box) visit(edge.to);
    order.unshift(box);
  };
  boxes.forEach(visit);
  for (const edge of edges) [edge.left, edge.right] = [edge.from, edge.to].sort((a, b) => order.indexOf(a) - order.indexOf(b));
  for (const box of order) box.layer = Math.max(0, ...edges.filter((e) => e.right === box).map((e) => e.left.layer + 2));
  for (const box of order.toReversed()) {
    const leaving = edges.filter((e) => e.left === box);
    if (leaving.length > edges.filter((e) => e.right === box).length) box.layer = Math.min(...leaving.map((e) => e.right.layer - 2));
  }
}

function threadEdge(edge) {
  const waypoints = [];
  for (let layer = edge.left.layer + 1; layer < edge.right.layer; layer++) waypoints.push({ layer, width: 0, height: 2, before: [], after: [] });
  edge.label = Object.assign(waypoints.at(-1), { width: edge.labelWidth, height: 10 });
  edge.points = [edge.left, ...waypoints, edge.right];
  edge.points.slice(1).forEach((item, i) => {
    item.before.push(edge.points[i]);
    edge.points[i].after.push(item);
  });
  return waypoints;
}

const mean = (items, property, otherwise) => (items.length ? items.reduce((sum, item) => sum + item[property], 0) / items.length : otherwise);

// Sorts each layer by the mean place of its neighbours, to and fro, and keeps the best order seen.
// That can stick, so it starts afresh from other orders, which are the same on every run.
function untangle(layers) {
  const renumber = (layer) => layer.forEach((item, row) => { item.row = row; });
  let seed = 1;
  const shuffle = (layer) => {
    for (const item of layer) item.row = seed = (seed * 48_271) % 2_147_483_647;
    renumber(layer.sort((a, b) => a.row - b.row));
  };
  let best = { crossings: Infinity };
  for (let sweep = 0; sweep < sweeps * attempts && best.crossings > 0; sweep++) {
    if (sweep % sweeps === 0) layers.forEach(sweep ? shuffle : renumber);
    const side = sweep % 2 ? 'after' : 'before';
    for (const layer of sweep % 2 ? layers.toReversed() : layers) {
      renumber(layer.sort((a, b) => mean(a[side], 'row', a.row) - mean(b[side], 'row', b.row)));
    }
    const crossings = layers.reduce((sum, layer) => sum + crossingsAfter(layer), 0);
    if (crossings < best.crossings) best = { crossings, layers: layers.map((layer) => [...layer]) };
  }
  layers.splice(0, layers.length, ...best.layers);
}

function crossingsAfter(layer) {
  const lines = layer.flatMap((item) => item.after.map((next) => [item.row, next.row]));
  return lines.reduce((sum, [a, b]) => sum + lines.filter(([c, d]) => a < c && b > d).length, 0);
}

function placeColumns(layers) {
  let x = 0;
  for (const layer of layers) {
    const width = Math.max(...layer.map((item) => item.width));
    for (const item of layer) Object.assign(item, { x: x + width / 2, width });
    x += width + layerGap;
  }
  return Math.max(0, x - layerGap);
}

function placeRows(layers, all) {
  for (const item of all) item.y = 0;
  for (let sweep = 0; sweep < 4 * sweeps; sweep++) {
    for (const layer of sweep % 2 ? layers.toReversed() : layers) {
      settle(layer, layer.map((item) => mean([...item.before, ...item.after], 'y', item.y)));
    }
  }
  // A label goes level with the less busy of its two neighbours, so that its edge bends only once.
  const level = ({ before: [left], after: [right] }) => (left.after.length < right.before.length ? left.y : right.y);
  for (const layer of layers) if (layer[0].layer % 2) settle(layer, layer.map(level));
  const top = Math.min(...all.map((item) => item.y - item.height / 2));
  for (const item of all) item.y -= top;
  return Math.max(0, ...all.map((item) => item.y + item.height / 2));
}

// Puts a layer's items as near to the wanted heights as their order and sizes allow. With the room
// that each needs subtracted, that is isotonic regression: neighbours out of order are pooled.
function settle(layer, wanted) {
  let room = 0;
  const offsets = layer.map((item) => (room += item.height + rowGap) - item.height / 2);
  const pools = [];
  layer.forEach((_, i) => {
    const pool = { sum: wanted[i] - offsets[i], count: 1 };
    while (pools.length && pools.at(-1).sum / pools.at(-1).count > pool.sum / pool.count) {
      const previous = pools.pop();
      pool.sum += previous.sum;
      pool.count += previous.count;
    }
    pools.push(pool);
  });
  pools.flatMap(({ sum, count }) => Array(count).fill(sum / count)).forEach((y, i) => { layer[i].y = y + offsets[i]; });
}

// Boxes without edges go in rows underneath.
function shelve(boxes, size) {
  const limit = Math.max(size.width, 720);
  let x = 0;
  let y = size.height && size.height + 3 * rowGap;
  for (const box of boxes) {
    if (x + box.width > limit) [x, y] = [0, size.height + rowGap];
    Object.assign(box, { x: x + box.width / 2, y: y + box.height / 2 });
    size = { width: Math.max(size.width, x + box.width), height: Math.max(size.height, y + box.height) };
    x += box.width + rowGap;
  }
  return size;
}
