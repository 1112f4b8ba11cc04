// Draws nodes and edges on a surface that scrolls, drags and zooms.

import { button } from "../ui/controls.js";
import { fill, h, svg } from "../ui/dom.js";
import { layOut } from "./layout.js";
import { drawWire, place } from "./shapes.js";

const SMALLEST_FIT = 0.75;

export class Canvas {
  #sheet = h(".sheet");
  #frame = h(".frame", this.#sheet);
  #view = h(".view", this.#frame);
  #nodes = [];
  #edges = [];
  #wires = [];
  #zoom = null;
  #drawnAt = null;
  #extent = { width: 1, height: 1 };
  #marked = {};
  #flags = new Map();

  /**
   * `size` has a node's width and least height, and the least gaps.
   * With `grows`, the canvas takes the graph's height. `pick` is given a clicked edge.
   */
  constructor(size, pick) {
    Object.assign(this, { size, pick });
    const control = (label, glyph, zoom) => button(label, zoom, { glyph, bare: true });
    this.element = h(
      "section.canvas",
      { "aria-label": "Stage graph" },
      this.#view,
      h(
        ".zoom",
        control("Zoom out", "minus", () => this.#zoomBy(0.8)),
        control("Fit", "fit", () => this.#scale(Math.min(1, this.#fitting()))),
        control("Zoom in", "plus", () => this.#zoomBy(1.25)),
      ),
    );
    dragToScroll(this.#view);
    this.#view.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const { left, top } = this.#view.getBoundingClientRect();
      this.#zoomBy(Math.exp(-event.deltaY / 400), event.clientX - left, event.clientY - top);
    });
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
    const box = this.#nodes.find((node) => node.id === id)?.element.getBoundingClientRect();
    const view = this.#view.getBoundingClientRect();
    const beyond = (low, high) =>
      Math.min(0, box[low] - view[low] - 24) + Math.max(0, box[high] - view[high] + 24);
    if (box) this.#view.scrollBy(beyond("left", "right"), beyond("top", "bottom"));
  }

  /** Gives these nodes a class, and takes it from the others. It outlasts a redraw. */
  flag(name, ids) {
    this.#flags.set(name, new Set(ids));
    this.#light();
  }

  #light(hovered) {
    const { node, edge } = hovered ?? this.#marked;
    const ends = new Set([node]);
    for (const wire of this.#wires) {
      const { from, to, element, label } = wire;
      const lit = edge ? edge.from === from && edge.to === to : from === node || to === node;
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
    this.#sheet.classList.toggle("tracing", Boolean(hovered));
  }

  #resize() {
    if (this.element.clientWidth === this.#drawnAt) this.#scale(this.#zoom);
    else this.#render();
  }

  #render() {
    if (!this.#nodes.length || !this.element.clientWidth) return;
    const first = this.#drawnAt === null;
    this.#drawnAt = this.element.clientWidth;
    const { width, height, gapX } = this.size;
    const across = this.element.clientWidth / SMALLEST_FIT / (width + gapX);
    const columns = Math.max(Math.min(5, Math.floor(across) + 1), Math.sqrt(this.#nodes.length));
    const focused =
      this.#sheet.contains(document.activeElement) && document.activeElement.dataset.node;
    const { scrollLeft, scrollTop } = this.#view;
    const labels = this.#edges.map(({ label }) => label);
    const elements = this.#nodes.map(({ element }) => element);
    for (const element of elements) place(element, { width, minHeight: height });
    // Text decides the sizes, so everything is on the page before it is placed.
    fill(this.#sheet, elements, labels);
    const { boxes, wires, extent } = layOut(this.#nodes, this.#edges, columns, this.size);
    this.#extent = extent;
    for (const { element, x, y } of boxes) place(element, { left: x - width / 2, top: y });
    this.#wires = wires.map((each) => ({ ...each, element: drawWire(each, this.pick) }));
    this.#sheet.prepend(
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
    this.#nodes.find(({ id }) => id === focused)?.element.focus({ preventScroll: true });
    this.#scale(this.#zoom);
    if (first) this.#view.scrollTo(boxes[0].x * this.scale - this.#view.clientWidth / 2, 0);
    else this.#view.scrollTo(scrollLeft, scrollTop);
    this.#light();
  }

  /** Keeps what is at `x` and `y` of the view, by default its middle, where it is. */
  #zoomBy(factor, x = this.#view.clientWidth / 2, y = this.#view.clientHeight / 2) {
    const { scrollLeft, scrollTop } = this.#view;
    const before = this.scale;
    this.#scale(Math.min(2, Math.max(Math.min(0.2, before), before * factor)));
    const grown = this.scale / before;
    this.#view.scrollTo((scrollLeft + x) * grown - x, (scrollTop + y) * grown - y);
  }

  #fitting() {
    const { clientWidth, clientHeight } = this.element;
    const down = this.size.grows ? Infinity : (clientHeight - 2) / this.#extent.height;
    return Math.min((clientWidth - 2) / this.#extent.width, down);
  }

  /** Null is the largest scale that shows it all, but never too small to read. */
  #scale(zoom) {
    this.#zoom = zoom;
    const least = this.size.grows ? 0 : SMALLEST_FIT;
    this.scale = zoom ?? Math.min(1.1, Math.max(least, this.#fitting()));
    this.#sheet.style.scale = this.scale;
    place(this.#frame, {
      width: this.#extent.width * this.scale,
      height: this.#extent.height * this.scale,
    });
  }
}

/** A finger scrolls by itself. */
function dragToScroll(view) {
  let dragging = false;
  view.addEventListener("pointerdown", ({ pointerType, target, offsetX, offsetY }) => {
    const onBar = target === view && (offsetX > view.clientWidth || offsetY > view.clientHeight);
    dragging = pointerType === "mouse" && !onBar && !target.closest("button, a");
  });
  view.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
    if (dragging && buttons === 1) view.scrollBy(-movementX, -movementY);
  });
}
