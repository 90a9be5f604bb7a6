// A searchable tree of types. Only the open branches are built, so its size does not matter.
import { fill, h } from '../lib/dom.js';
import { number, plural } from '../lib/format.js';
import { inPlace } from '../lib/route.js';
import { icon } from '../ui/icons.js';
import { searchBox, stepwise, typeDot } from '../ui/widgets.js';

export class TypeTree {
  #open = new Set();
  #list = h('nav.tree', { 'aria-label': 'Types' });
  #text = '';
  #current;

  /**
   * hrefOf gives a type's address; choose, if given, shows a type without leaving the screen.
   * @param {import('./hierarchy.js').Hierarchy} hierarchy
   * @param {{hrefOf: (type: any) => string, choose?: (type: any) => void, shows?: (type: any) => boolean}} options
   */
  constructor(hierarchy, { hrefOf, choose, shows = () => true }) {
    this.hierarchy = hierarchy;
    this.hrefOf = hrefOf;
    this.choose = choose;
    this.shows = shows;
    this.branches = hierarchy.types.some((type) => type.children.length);
    const oninput = (event) => {
      this.#text = event.target.value.trim();
      this.#draw();
    };
    const onkeydown = (event) => event.key === 'Enter' && this.#list.querySelector('a')?.click();
    this.element = h('div.card.type-tree', searchBox(`Find among ${plural(hierarchy.types.length, 'type')}`, { oninput, onkeydown }), this.#list);
  }

  select(type) {
    this.#current = type;
    const path = new Set(type ? [type] : []);
    for (const step of path) {
      this.#open.add(step);
      const parent = step.parents.find((p) => this.#open.has(p)) ?? step.parents[0];
      if (parent) path.add(parent);
    }
    const focused = this.#list.contains(document.activeElement);
    this.#draw();
    requestAnimationFrame(() => {
      const row = this.#list.querySelector('[aria-current]');
      const offset = row ? row.getBoundingClientRect().top - this.#list.getBoundingClientRect().top : 0;
      if (offset < 0 || offset > this.#list.clientHeight - 30) this.#list.scrollTop += offset - this.#list.clientHeight / 3;
      if (focused) row?.focus({ preventScroll: true });
    });
  }

  #draw() {
    if (!this.#text) return fill(this.#list, this.#level(this.hierarchy.roots, []));
    const found = this.hierarchy.search(this.#text);
    return fill(this.#list, found.length
      ? stepwise(found, 100, (shown) => h('ul', shown.map((type) => h('li', h('div.tree-row', this.#link(type))))))
      : h('p.muted.padded', 'No type has that name.'));
  }

  #level(types, above) {
    const listed = types.filter((type) => !above.includes(type) && (this.shows(type) || type === this.#current));
    return h('ul', listed.map((type) => this.#branch(type, above)));
  }

  #branch(type, above) {
    const open = this.#open.has(type);
    const toggle = () => {
      this.#open[open ? 'delete' : 'add'](type);
      const redrawn = this.#branch(type, above);
      item.replaceWith(redrawn);
      redrawn.querySelector('button').focus();
    };
    const twisty = type.children.some(this.shows)
      ? h('button.twisty', { type: 'button', onclick: toggle, 'aria-expanded': String(open), 'aria-label': `Subtypes of ${type.name}` }, icon('chevron'))
      : this.branches && h('span.twisty');
    const item = h('li', h('div.tree-row', twisty, this.#link(type)), open && this.#level(type.children, [...above, type]));
    return item;
  }

  #link(type) {
    const onclick = this.choose && inPlace(() => this.choose(type));
    return h('a', { href: this.hrefOf(type), onclick, title: type.name, 'aria-current': type === this.#current && 'page' },
      !this.branches && typeDot(type.name), h('span.grow', type.name), type.objects > 0 && h('small.faint', number(type.objects)));
  }
}
