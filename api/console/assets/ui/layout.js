// Lays out a small directed graph from left to right, with dagre.
import { Graph, layout } from '../libraries/dagre.js';

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{key: string, width: number, height: number}} Box */

/**
 * Gives each box the place of its centre, and each edge its points and the place of its label. Edges join two different boxes.
 * @template {Box} B
 * @template {{from: Box, to: Box, labelWidth: number}} E
 * @param {B[]} boxes
 * @param {E[]} edges
 * @returns {{width: number, height: number, boxes: (B & Point)[], edges: (E & {points: Point[], label: Point})[]}}
 */
export function layOut(boxes, edges) {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({ rankdir: 'LR', nodesep: 14, edgesep: 8, ranksep: 56 });
  // The keys come from data, and dagre keeps its nodes as the members of plain objects.
  const names = new Map(boxes.map((box, i) => [box, `box${i}`]));
  const nameOf = (box) => names.get(box);
  for (const box of boxes) graph.setNode(nameOf(box), { width: box.width, height: box.height });
  edges.forEach(({ from, to, labelWidth }, i) => graph.setEdge(nameOf(from), nameOf(to), { width: Math.max(labelWidth, 1), height: 14, labelpos: 'c' }, `edge${i}`));
  layout(graph);
  const { width, height } = graph.graph();
  return {
    width, height,
    boxes: boxes.map((box) => ({ ...box, x: graph.node(nameOf(box)).x, y: graph.node(nameOf(box)).y })),
    edges: edges.map((edge, i) => {
      const { points, x, y } = graph.edge(nameOf(edge.from), nameOf(edge.to), `edge${i}`);
      return { ...edge, points, label: { x, y } };
    }),
  };
}
