const directions = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function centre(element) {
  const box = element.getBoundingClientRect();
  return [box.x + box.width / 2, box.y + box.height / 2];
}

function nearest(from, links, [dx, dy]) {
  const [x, y] = centre(from);
  const distance = (link) => {
    const [toX, toY] = centre(link);
    const ahead = (toX - x) * dx + (toY - y) * dy;
    // Up and down go to the very next row, and left and right keep to their own.
    const aside = dx ? Math.abs(toY - y) * 50 : Math.abs(toX - x) / 50;
    return ahead > 4 ? ahead + aside : Infinity;
  };
  return links.map((link) => [distance(link), link]).filter(([far]) => far < Infinity).sort(([a], [b]) => a - b)[0]?.[1];
}

// arrowKeys makes a group of links one stop for Tab, to be crossed with the arrows.
export function arrowKeys(group) {
  const links = [...group.querySelectorAll("a")];
  const makeStop = (stop) => links.forEach((link) => link.setAttribute("tabindex", link === stop ? 0 : -1));
  makeStop(group.querySelector(".chosen a, a.chosen") ?? group.querySelector("a[data-id]") ?? links[0]);
  group.addEventListener("focusin", (event) => makeStop(event.target));
  group.addEventListener("keydown", (event) => {
    if (!directions[event.key] || event.altKey || event.metaKey) return;
    event.preventDefault();
    nearest(event.target, links, directions[event.key])?.focus();
  });
  return group;
}

// shortcuts binds single keys, wherever they would not be typing.
export function shortcuts(actions) {
  addEventListener("keydown", (event) => {
    const typing = event.target.matches?.("input:not([type=range]), select");
    if (typing && event.key === "Escape") {
      event.preventDefault(); // a search box would lose its text
      return event.target.blur();
    }
    const action = actions[event.key.toLowerCase()];
    const command = event.metaKey || event.ctrlKey !== event.altKey; // both together are AltGr
    if (!action || typing || command) return;
    event.preventDefault();
    action();
  });
}
