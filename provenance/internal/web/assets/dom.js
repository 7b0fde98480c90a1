// Elements are built here, and nowhere from markup, so users' text stays text.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child !== false && child != null);

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const classes = (...names) => names.filter(Boolean).join(" ");

// A click is lost if its element is replaced between the press and the release.
let release = null;
addEventListener("pointerdown", (press) => {
  if (!press.target.closest("a, button, svg")) return;
  release = new Promise((resolve) => {
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => setTimeout(resolve), { once: true });
    setTimeout(resolve, 1000);
  }).then(() => (release = null));
});

const focusable = (container) => [...container.querySelectorAll("a[href], button, select, summary, [tabindex]")];

// show replaces what a container holds, and keeps the keyboard's place and any scrolling.
export async function show(container, ...children) {
  if (release) await release;
  const scrollers = () => [...container.querySelectorAll(".scroll")];
  const focused = focusable(container).indexOf(document.activeElement);
  const scrolled = scrollers().map((element) => [element.scrollLeft, element.scrollTop]);
  container.replaceChildren(...present(children));
  scrollers().forEach((element, i) => scrolled[i] && element.scrollTo(...scrolled[i]));
  if (focused >= 0) {
    const now = focusable(container);
    now[Math.min(focused, now.length - 1)]?.focus({ preventScroll: true });
  }
}
