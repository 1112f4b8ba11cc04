// A sheet that scrolls, drags and zooms within a view.

import { h } from "../ui/dom.js";
import { place } from "./shapes.js";

/** Room for the buttons that lie over the view's corners. */
const CLEARANCE = 52;

export class Viewport {
  sheet = h(".sheet");
  #frame = h(".frame", this.sheet);
  element = h(".view", this.#frame);
  extent = { width: 1, height: 1 };
  scale = 1;
  /** The scale that the user chose, or null. */
  #zoom = null;

  /** `fitting()` gives the scale that shows it all. Unasked, the scale is never below `least`. */
  constructor(fitting, least) {
    Object.assign(this, { fitting, least });
    const view = this.element;
    dragToScroll(view);
    view.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const { left, top } = view.getBoundingClientRect();
      this.zoomBy(Math.exp(-event.deltaY / 400), event.clientX - left, event.clientY - top);
    });
  }

  zoomTo(zoom = this.#zoom) {
    this.#zoom = zoom;
    this.scale = zoom ?? Math.min(1.1, Math.max(this.least, this.fitting()));
    this.sheet.style.scale = this.scale;
    const { width, height } = this.extent;
    place(this.#frame, { width: width * this.scale, height: height * this.scale });
  }

  /** Keeps what is at `x` and `y` of the view, by default its middle, where it is. */
  zoomBy(factor, x = this.element.clientWidth / 2, y = this.element.clientHeight / 2) {
    const { scrollLeft, scrollTop } = this.element;
    const before = this.scale;
    this.zoomTo(Math.min(2, Math.max(Math.min(0.2, before), before * factor)));
    const grown = this.scale / before;
    this.element.scrollTo((scrollLeft + x) * grown - x, (scrollTop + y) * grown - y);
  }

  /** How far the middle of an element's top is from the middle of the view. */
  offsetOf(element) {
    const [box, view] = [element, this.element].map((each) => each.getBoundingClientRect());
    return [
      box.left + box.width / 2 - view.left - view.width / 2,
      box.top - view.top - view.height / 2,
    ];
  }

  moveTo(element, [x, y]) {
    const now = this.offsetOf(element);
    this.element.scrollBy(now[0] - x, now[1] - y);
  }

  /** Centres an element along each axis on which it is not wholly in view. */
  reveal(element) {
    const [box, view] = [element, this.element].map((each) => each.getBoundingClientRect());
    const needed = (low, high, margin) =>
      box[low] < view[low] + margin || box[high] > view[high] - margin
        ? (box[low] + box[high] - view[low] - view[high]) / 2
        : 0;
    this.element.scrollBy(needed("left", "right", 0), needed("top", "bottom", CLEARANCE));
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
