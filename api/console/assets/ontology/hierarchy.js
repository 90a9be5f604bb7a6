// The types of an outline, joined to one another. Subclass relations may form cycles.

export class Hierarchy {
  constructor(outline) {
    this.types = outline.types.map(({ links = [], objects = 0, ...type }) => ({ ...type, links, objects, children: [], total: 0 }));
    this.byName = new Map(this.types.map((type) => [type.name, type]));
    for (const type of this.types) type.parents = (type.parents ?? []).map((name) => this.byName.get(name));
    for (const type of this.types) {
      type.equivalents = (type.equivalents ?? []).map((name) => this.byName.get(name));
      dropImpliedParents(type);
      for (const parent of type.parents) parent.children.push(type);
    }
    // An object with two classes under one ancestor counts twice, so total is an upper bound.
    for (const type of this.types.filter((t) => t.objects)) for (const above of reach(type, 'parents')) above.total += type.objects;
    this.roots = this.types.filter((type) => !type.parents.length);
    const rooted = new Set(this.roots.flatMap((root) => reach(root, 'children')));
    for (const type of this.types) {
      if (rooted.has(type)) continue;
      this.roots.push(type);
      for (const below of reach(type, 'children')) rooted.add(below);
    }
  }

  /**
   * Finds types by the words of their names or of an equivalent class's. Those with objects come first.
   * @param {string} text
   */
  search(text) {
    const fold = (name) => name.toLowerCase().replace(/[_-]/g, '');
    const wanted = fold(text).split(/\s+/);
    const found = this.types.map((type) => {
      const names = reach(type, 'equivalents').map(({ name }) => name).filter((name) => wanted.every((word) => fold(name).includes(word)));
      return { type, shortest: Math.min(...names.map((name) => name.length)), own: names.includes(type.name) };
    });
    return found.filter(({ shortest }) => shortest < Infinity)
      .sort((a, b) => Number(b.type.total > 0) - Number(a.type.total > 0) || a.shortest - b.shortest || Number(b.own) - Number(a.own)).map(({ type }) => type);
  }
}

// A grandparent that is also stated as a parent adds nothing but a second line and a second branch.
function dropImpliedParents(type) {
  for (const parent of type.parents) {
    type.parents = type.parents.filter((other) => other !== parent);
    if (!reach(type, 'parents').includes(parent)) type.parents.push(parent);
  }
}

/** Returns a type and then its ancestors or descendants, the nearest first. */
export function reach(type, direction) {
  const reached = new Set([type]);
  for (const next of reached) for (const other of next[direction]) reached.add(other);
  return [...reached];
}
