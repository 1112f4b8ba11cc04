// Draws nodes and edges in a viewport, and singles out those that are chosen or pointed at.

import { button } from "../ui/controls.js";
import { fill, h, svg } from "../ui/dom.js";
import { layOut } from "./layout.js";
import { colourLongWires, drawWire, place } from "./shapes.js";
import { Viewport } from "./viewport.js";

const SMALLEST_UNASKED = 0.8;
const SMALLEST_LEGIBLE = 0.55;

export class Canvas {
  #viewport;
  #nodes = [];
  #edges = [];
  #wires = [];
  /** The nodes that are on the sheet, which are the old ones until a new drawing is rendered. */
  #placed = [];
  #drawnAt = null;
  #overview = false;
  #overviewButton;
  #marked = {};
  #flags = new Map();

  /**
   * `size` has a node's width and the layout's spacing. Its `overview` is the spacing with names
   * only, and with `grows` the canvas takes the graph's height. `pick` is given a clicked edge.
   */
  constructor(size, pick) {
    Object.assign(this, { size, pick });
    const viewport = new Viewport(() => this.#fitting(), size.grows ? 0 : SMALLEST_UNASKED);
    this.#viewport = viewport;
    const control = (label, glyph, zoom) => button(label, zoom, { glyph, bare: true });
    this.#overviewButton =
      size.overview &&
      button("Overview", () => this.#showOverview(!this.#overview), {
        kind: "quiet",
        "aria-pressed": "false",
      });
    this.element = h(
      "section.canvas",
      { "aria-label": "Stage graph", style: { "--node-width": `${size.width}px` } },
      viewport.element,
      h(
        ".zoom",
        this.#overviewButton,
        control("Zoom out", "minus", () => viewport.zoomBy(0.8)),
        control("Fit", "fit", () => this.#fit()),
        control("Zoom in", "plus", () => viewport.zoomBy(1.25)),
      ),
    );
    new ResizeObserver(() => requestAnimationFrame(() => this.#resize())).observe(this.element);
  }

  /** Nodes are {id, element}. Edges are {from, to, kind, title, weight, label}. */
  draw(nodes, edges) {
    [this.#nodes, this.#edges, this.#wires] = [nodes, edges, []];
    for (const { id, element } of nodes) {
      element.addEventListener("pointerenter", () => this.#light({ node: id }));
      element.addEventListener("pointerleave", () => this.#light());
    }
    this.#render();
  }

  /** Singles out a node with its edges, or one `edge`, given as {from, to}. */
  mark(marked) {
    this.#marked = marked;
    this.#light();
  }

  reveal(id) {
    const element = this.#elementOf(id);
    if (element) this.#viewport.reveal(element);
  }

  /** Brings the marked node, or the marked edge's label, into view. */
  revealMarked() {
    const { node, edge } = this.#marked;
    const label = edge && !this.#overview && this.#wires.find(joins(edge))?.label;
    if (label) this.#viewport.reveal(label);
    else this.reveal(node ?? edge?.from);
  }

  /** Gives these nodes a class, and takes it from the others. It outlasts a redraw. */
  flag(name, ids) {
    this.#flags.set(name, new Set(ids));
    this.#light();
  }

  #elementOf(id) {
    return this.#nodes.find((node) => node.id === id)?.element;
  }

  #light(hovered) {
    const { node, edge } = hovered ?? this.#marked;
    const ends = new Set([node]);
    for (const wire of this.#wires) {
      const { from, to, element, label } = wire;
      const lit = edge ? joins(edge)(wire) : from === node || to === node;
      if (lit) ends.add(from).add(to);
      label?.classList.toggle("lit", lit);
      // Lit wires go on top of those that share their track. Moving a hovered one would lose its click.
      if (element.classList.toggle("lit", lit) && edge !== wire) element.parentNode.append(element);
    }
    for (const { id, element } of this.#nodes) {
      element.ariaCurrent = id === this.#marked.node ? "true" : null;
      element.classList.toggle("lit", ends.has(id));
      for (const [name, ids] of this.#flags) element.classList.toggle(name, ids.has(id));
    }
    this.#viewport.sheet.classList.toggle("tracing", Boolean(hovered));
  }

  #resize() {
    if (this.element.clientWidth === this.#drawnAt) return this.#viewport.zoomTo();
    this.#render();
    this.revealMarked();
  }

  #fit() {
    const illegible = this.size.overview && this.#fitting() < SMALLEST_LEGIBLE;
    if (illegible && !this.#overview) this.#showOverview(true);
    else this.#viewport.zoomTo(Math.min(1, this.#fitting()));
  }

  #showOverview(on) {
    this.#overview = this.#viewport.sheet.classList.toggle("overview", on);
    this.#overviewButton.ariaPressed = String(on);
    this.#render();
    this.#viewport.zoomTo(on ? Math.min(1.1, this.#fitting()) : null);
    const { node, edge } = this.#marked;
    const element = this.#elementOf(node ?? edge?.from) ?? this.#nodes[0]?.element;
    if (element) this.#viewport.moveTo(element, [0, 0]);
  }

  /** The node that a new layout leaves where it is: the marked one, or the nearest to the middle. */
  #anchor() {
    const { node, edge } = this.#marked;
    const { clientWidth, clientHeight } = this.element;
    const distance = ({ id, offset: [x, y] }) => {
      const inView = Math.abs(x) < clientWidth / 2 && Math.abs(y) < clientHeight / 2;
      return inView && id === (node ?? edge?.from) ? -1 : Math.hypot(x, y);
    };
    return this.#placed
      .filter(({ id }) => this.#elementOf(id))
      .map(({ id, element }) => ({ id, offset: this.#viewport.offsetOf(element) }))
      .sort((a, b) => distance(a) - distance(b))[0];
  }

  #render() {
    if (!this.#nodes.length || !this.element.clientWidth) return;
    const viewport = this.#viewport;
    const { sheet } = viewport;
    const anchor = this.#anchor() ?? { id: this.#nodes[0].id, offset: [0, 0] };
    const focused = sheet.contains(document.activeElement) && document.activeElement.dataset.node;
    [this.#drawnAt, this.#placed] = [this.element.clientWidth, this.#nodes];
    // Text decides the sizes, so everything is on the page before it is placed.
    fill(
      sheet,
      this.#nodes.map(({ element }) => element),
      this.#edges.map(({ label }) => label),
    );
    const spacing = this.#overview ? this.size.overview : this.size;
    const { boxes, wires, extent } = layOut(this.#nodes, this.#edges, this.#columns(), spacing);
    for (const { element, x, y, width } of boxes) place(element, { left: x - width / 2, top: y });
    this.#wires = wires.map((each) => ({ ...each, element: drawWire(each, this.pick) }));
    colourLongWires(this.#wires, this.#nodes);
    sheet.prepend(
      svg(
        "svg.wires",
        { ...extent, "aria-hidden": "true" },
        this.#wires.map(({ element }) => element),
      ),
    );
    for (const wire of this.#wires) {
      for (const part of [wire.element, wire.label].filter(Boolean)) {
        part.onpointerenter = () => this.#light({ edge: wire });
        part.onpointerleave = () => this.#light();
      }
    }
    this.#elementOf(focused)?.focus({ preventScroll: true });
    viewport.extent = extent;
    viewport.zoomTo();
    viewport.moveTo(this.#elementOf(anchor.id), anchor.offset);
    this.#light();
  }

  /** The most nodes in a row. An overview's nodes are wide and low, so it has fewer. */
  #columns() {
    const square = Math.sqrt(this.#nodes.length);
    if (this.#overview) return Math.max(4, square / 2);
    const across = this.element.clientWidth / SMALLEST_UNASKED / (this.size.width + this.size.gapX);
    return Math.max(Math.min(5, Math.floor(across) + 1), square);
  }

  #fitting() {
    const { clientWidth, clientHeight } = this.element;
    const { width, height } = this.#viewport.extent;
    const down = this.size.grows ? Infinity : (clientHeight - 2) / height;
    return Math.min((clientWidth - 2) / width, down);
  }
}

const joins = (edge) => (wire) => wire.from === edge.from && wire.to === edge.to;
