// Runs in the console's page, and resolves to a list of failures.
(async () => {
  const load = (name) => import(`${location.origin}/console/${name}.js`);
  const [{ layOut }, { tokenize, classify }, { parseTerm }, { Hierarchy, reach }] =
    await Promise.all(['ui/layout', 'query/lexer', 'lib/terms', 'ontology/hierarchy'].map(load));
  const failures = [];
  const expect = (holds, what) => holds || failures.push(what);
  let seed = 7;
  const below = (n) => (seed = (seed * 48271) % 2147483647) % n;
  const several = (n, make) => Array.from({ length: n }, (_, i) => make(i));

  for (let round = 0; round < 60; round++) {
    const boxes = several(1 + below(16), (i) => ({ key: ['constructor', '__proto__'][i] ?? `${i}`, width: 60 + below(120), height: 28 + 18 * below(2) }));
    const edges = several(below(24), () => ({ from: boxes[below(boxes.length)], to: boxes[below(boxes.length)], labelWidth: below(80) })).filter((e) => e.from !== e.to);
    const placed = layOut(boxes, edges);
    const items = [...placed.boxes, ...placed.edges.map((edge) => ({ ...edge.label, width: edge.labelWidth, height: 10 }))];
    const apart = (a, b) => a === b || Math.abs(a.x - b.x) * 2 >= a.width + b.width || Math.abs(a.y - b.y) * 2 >= a.height + b.height;
    const inside = (a) => Math.abs(2 * a.x - placed.width) + a.width <= placed.width + 0.01 && Math.abs(2 * a.y - placed.height) + a.height <= placed.height + 0.01;
    const touches = (point, { key }) => placed.boxes.some((box) => box.key === key && !apart(box, { ...point, width: 1, height: 1 }));
    expect(items.every((a) => inside(a) && items.every((b) => apart(a, b))), `layout ${round}: something overlaps or lies outside`);
    expect(placed.edges.every(({ points, from, to }) => touches(points[0], from) && touches(points.at(-1), to)), `layout ${round}: an edge misses its box`);
  }

  for (let round = 0; round < 100; round++) {
    const count = 1 + below(10);
    const types = several(count, (i) => ({ name: `t${i}`, parents: [...new Set(several(below(3), () => `t${below(count)}`))].filter((name) => name !== `t${i}`) }));
    const hierarchy = new Hierarchy({ types });
    const stated = (type) => {
      const names = new Set([type.name]);
      for (const name of names) for (const parent of types[name.slice(1)].parents) names.add(parent);
      return [...names].sort().join();
    };
    expect(types.every((type) => stated(type) === reach(hierarchy.byName.get(type.name), 'parents').map((t) => t.name).sort().join()), `hierarchy ${round}: ancestors changed`);
    expect(new Set(hierarchy.roots.flatMap((root) => reach(root, 'children'))).size === count, `hierarchy ${round}: a type is not in the tree`);
  }

  const pieces = ['"', "'", '"""', '\\', '<', '>', '#', '\n', '\t', ' ', '?x', 'c:', '.', '1', 'SELECT', 'é', '😀'];
  for (let round = 0; round < 300; round++) {
    const text = several(below(20), () => pieces[below(pieces.length)]).join('');
    expect(tokenize(text).map((token) => token.text).join('') === text, `the tokens of ${JSON.stringify(text)} are not the text`);
    expect(parseTerm(`${JSON.stringify(text)}@en`).value === text, `the literal ${JSON.stringify(text)} is misread`);
  }
  expect(!classify('# DELETE\nPREFIX insert: <urn:drop> SELECT ("CLEAR" AS ?add) {}').update, 'a query is taken for an update');
  expect(classify('prefix a: <urn:select> insert { ?s ?p 1 } where { select * {} }').update, 'an update is taken for a query');
  return failures;
})()
