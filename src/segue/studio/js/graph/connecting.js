import { svg } from "../ui/dom.js";

const LEAST_DRAG = 8;
const EDGE = 40;

/**
 * Calls `connect(from, to)` when one node is dragged onto another. A finger starts at the port.
 * `to` is null for a drag from the port to an empty place.
 */
export function dragToConnect(canvas, connect) {
  const view = canvas.element.querySelector(".view");
  view.addEventListener("pointerdown", (down) => {
    const from = down.target.closest("button.node");
    const fromPort = down.target.matches(".port");
    const meant = down.pointerType === "mouse" || fromPort;
    if (!from || !meant || down.button || !canvas.connects) return;
    const line = svg("path");
    const overlay = svg("svg.dragged", line);
    const drag = new AbortController();
    const on = (type, listener) => addEventListener(type, listener, { signal: drag.signal });
    const stop = () => (drag.abort(), overlay.remove());
    on("pointermove", ({ clientX: x, clientY: y }) => {
      if (Math.hypot(x - down.clientX, y - down.clientY) < LEAST_DRAG) return;
      const { left, right, top, bottom } = view.getBoundingClientRect();
      const past = (at, low, high) => Math.min(0, at - low - EDGE) + Math.max(0, at - high + EDGE);
      view.scrollBy(past(x, left, right) / 2, past(y, top, bottom) / 2);
      const box = from.getBoundingClientRect();
      line.setAttribute("d", `M${box.left + box.width / 2},${box.bottom}L${x},${y}`);
      canvas.element.append(overlay);
    });
    on("pointerup", ({ clientX, clientY }) => {
      const under = overlay.isConnected && document.elementFromPoint(clientX, clientY);
      stop();
      if (!under || !view.contains(under)) return;
      const to = under.closest(".node")?.dataset.node ?? null;
      if (to === null ? fromPort : to !== from.dataset.node) connect(from.dataset.node, to);
    });
    on("pointercancel", stop);
    on("keydown", ({ key }) => key === "Escape" && stop());
  });
}
