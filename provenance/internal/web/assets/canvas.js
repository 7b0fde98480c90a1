// A frame in which the diagram can be zoomed, and moved by dragging or scrolling.
import { html, show } from "./dom.js";

const zoomStep = 1.25;
const [leastZoom, mostZoom] = [0.1, 2.5];
// A press that moves fewer pixels than this is a click.
const leastDrag = 5;

function dragToPan(frame) {
  let dragged = false;
  frame.addEventListener("pointerdown", (press) => {
    if (press.pointerType === "touch" || press.button !== 0 || press.target === frame) return; // fingers and scroll bars do it themselves
    const [left, top] = [frame.scrollLeft, frame.scrollTop];
    const drag = new AbortController();
    addEventListener("pointermove", (move) => {
      const [dx, dy] = [move.clientX - press.clientX, move.clientY - press.clientY];
      dragged ||= Math.hypot(dx, dy) > leastDrag;
      if (dragged) frame.scrollTo(left - dx, top - dy);
    }, { signal: drag.signal });
    function release() {
      drag.abort();
      setTimeout(() => (dragged = false)); // after the click that follows
    }
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, release, { signal: drag.signal });
  });
  frame.addEventListener("dragstart", (event) => event.preventDefault());
  frame.addEventListener("click", (event) => dragged && event.detail > 0 && event.preventDefault(), { capture: true }); // Enter has no detail
}

// reveal scrolls sideways to a box, as Firefox does not for the parts of a picture.
function reveal(frame, element) {
  const [box, view] = [element.getBoundingClientRect(), frame.getBoundingClientRect()];
  if (box.right > view.right || box.left < view.left) frame.scrollBy(box.x + box.width / 2 - view.x - view.width / 2, 0);
}

// mountCanvas returns its frame, its buttons, and the function that puts a picture in it.
export function mountCanvas() {
  const frame = html("div", { class: "canvas" });
  const size = () => frame.firstChild.viewBox.baseVal;
  const bounds = () => frame.firstChild.getBoundingClientRect();
  const present = () => bounds().width / size().width;

  // zoomTo keeps one point of the window where it is: by default, the frame's middle.
  function zoomTo(zoom, about) {
    const [box, before] = [frame.getBoundingClientRect(), bounds()];
    const { clientX, clientY } = about ?? { clientX: box.x + box.width / 2, clientY: box.y + box.height / 2 };
    frame.classList.add("zoomed");
    frame.style.setProperty("--zoom", Math.min(mostZoom, Math.max(leastZoom, zoom)));
    const after = bounds();
    const growth = after.width / before.width;
    frame.scrollBy(after.x + (clientX - before.x) * growth - clientX, after.y + (clientY - before.y) * growth - clientY);
  }

  function fit() {
    frame.classList.add("zoomed"); // which may let the frame grow
    zoomTo(Math.min(1, (frame.offsetWidth - 2) / size().width, (parseFloat(getComputedStyle(frame).maxHeight) - 2) / size().height));
    frame.scrollIntoView({ block: "nearest" });
  }

  frame.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // a pinch on a touchpad comes with Ctrl
    event.preventDefault();
    zoomTo(present() * zoomStep ** Math.max(-1, Math.min(1, -event.deltaY / 50)), event);
  }, { passive: false });
  dragToPan(frame);
  const button = (text, label, onclick) => html("button", { "aria-label": label, title: label, onclick }, text);
  const buttons = [
    button("−", "Zoom out", () => zoomTo(present() / zoomStep)),
    button("+", "Zoom in", () => zoomTo(present() * zoomStep)),
    button("Fit", "Fit the whole diagram", fit),
  ];
  frame.addEventListener("focusin", ({ target, relatedTarget }) => relatedTarget && target.matches(":focus-visible") && reveal(frame, target));

  async function draw(picture) {
    const isFirst = !frame.firstChild;
    await show(frame, picture);
    if (isFirst) reveal(frame, picture.querySelector("a")); // the first box is a source
  }
  return { frame, buttons, draw };
}
