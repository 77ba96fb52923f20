// Keyboard shortcuts, and the list of them.

import { byId, make } from "./dom.js";
import { place } from "./views.js";

/**
 * @typedef {object} Shortcut
 * @property {string[]} keys as `KeyboardEvent.key` has them, after "Ctrl+" or "Shift+"
 * @property {string} does
 * @property {(index: number) => unknown} run told which of the keys it was
 * @property {boolean} [repeats] whether holding the key goes on
 * @property {string} [within] the id of an element that must be showing
 */

const HEADINGS = { "": "Everywhere", play: "Play", takes: "Takes" };
/** @type {Record<string, string>} */
const KEY_CAPS = { " ": "Space", ArrowUp: "↑", ArrowDown: "↓", ArrowLeft: "←", ArrowRight: "→" };
/** @type {Record<string, Shortcut[]>} */
const byView = {};

/**
 * @param {keyof typeof HEADINGS} view
 * @param {...Shortcut} shortcuts
 */
export function addShortcuts(view, ...shortcuts) {
  (byView[view] ??= []).push(...shortcuts);
}

/**
 * Have shortcuts wait for an element to show, so that a key meant to scroll changes nothing unseen.
 * @param {string} id
 * @param {...Shortcut} shortcuts
 */
export function within(id, ...shortcuts) {
  return shortcuts.map((shortcut) => ({ ...shortcut, within: id }));
}

export function showShortcuts() {
  const lists = Object.entries(HEADINGS).map(([view, heading]) => {
    const rows = (byView[view] ?? []).flatMap(({ keys, does }) => [
      make("dt", {}, ...keys.map((key) => make("kbd", {}, cap(key)))),
      make("dd", {}, does),
    ]);
    return make(
      "section",
      {},
      make("h3", { className: "caption" }, heading),
      make("dl", {}, ...rows),
    );
  });
  byId("key-lists").replaceChildren(...lists);
  byId("keys", HTMLDialogElement).showModal();
}

/** @param {string} key */
function cap(key) {
  return key.replace(/[^+]+$/, (last) => KEY_CAPS[last] ?? last[0].toUpperCase() + last.slice(1));
}

/**
 * Whether the control that has the focus needs the key for itself.
 * @param {EventTarget | null} target
 * @param {string} key
 */
function isTaken(target, key) {
  if (!(target instanceof Element)) return false;
  if (target.matches("select, input:is([type=text], [type=number]), dialog *")) return true;
  if (target.matches("input")) return /^( |Arrow.*|Home|End)$/.test(key);
  return target.matches("button, a, summary") && (key === " " || key === "Enter");
}

addEventListener("keydown", (event) => {
  if (event.altKey || event.defaultPrevented || isTaken(event.target, event.key)) return;
  // Shift is part of typing "?", and on some keyboards "1".
  const shift = event.shiftKey && (event.key.length > 1 || /[a-z]/i.test(event.key));
  const name = event.key.length > 1 ? event.key : event.key.toLowerCase();
  const key = `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${shift ? "Shift+" : ""}${name}`;
  const shortcuts = [...(byView[place().view] ?? []), ...byView[""]];
  const found = shortcuts.find(({ keys }) => keys.includes(key));
  if (!found || (found.within && !byId(found.within).checkVisibility())) return;
  event.preventDefault();
  if (found.repeats || !event.repeat) found.run(found.keys.indexOf(key));
});

// A control that was clicked would keep keys for itself, and on stage Space has to mean panic.
let byPointer = false;
addEventListener("pointerdown", () => (byPointer = true), { capture: true });
addEventListener("keydown", () => (byPointer = false), { capture: true });
for (const [type, controls] of Object.entries({
  click: "button, nav a, [type=radio], [type=checkbox], [type=range]",
  change: "select",
})) {
  addEventListener(type, ({ target }) => {
    const control = target instanceof Element && target.closest(controls);
    if (byPointer && control instanceof HTMLElement) control.blur();
  });
}
