// Which view shows. The address says, so a reload and the Back button both work.

/** The view's name, and what is open in it. */
export function place() {
  const [view, ...rest] = location.hash.slice(1).split("/");
  const known = document.getElementById(`view-${view}`);
  return { view: known ? view : "play", item: new URLSearchParams(rest.join("/")).get("open") };
}

/**
 * @param {string} view
 * @param {string} [item]
 */
export function addressOf(view, item) {
  return item ? `#${view}/${new URLSearchParams({ open: item })}` : `#${view}`;
}

/** @param {() => void} listener called when another view, or another tab, comes to the front */
export function onMove(listener) {
  addEventListener("hashchange", listener);
  document.addEventListener("visibilitychange", listener);
}

/** @param {string} view */
export function inSight(view) {
  return place().view === view && !document.hidden;
}

export function showView() {
  const { view } = place();
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== `view-${view}`;
  for (const link of document.querySelectorAll("#top nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#${view}` ? "page" : null;
  }
}
