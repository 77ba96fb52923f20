// Picking one of the likely chords, or typing another.

/** @import { Cell } from "./messages.js" */
import { ask } from "./connection.js";
import { field, segments } from "./controls.js";
import { byId, make, placeUnder, toast } from "./dom.js";

const picker = byId("chord-picker");
let asked = 0;

/**
 * @param {string} name the take's
 * @param {Cell} cell
 * @param {HTMLElement} anchor
 */
export function pickChord(name, { start_s: start, middle_s: middle, end_s: end, ...cell }, anchor) {
  const parts = [
    [start, end],
    ...(middle === null
      ? []
      : [
          [start, middle],
          [middle, end],
        ]),
  ];
  let span = { start_s: start, end_s: end };

  /** @param {unknown} symbol null leaves the choice to Chordwire again */
  async function choose(symbol) {
    await ask("edit_take", { name, edit: { kind: "chord", ...span, symbol } });
    picker.hidePopover();
  }

  /** @param {unknown} part */
  async function showLikely(part) {
    const [startS, endS] = parts[Number(part)];
    const mine = ++asked;
    span = { start_s: startS, end_s: endS };
    /** @type {string[]} */
    const symbols = await ask("likely_chords", { name, ...span });
    if (mine !== asked) return;
    const buttons = symbols.map((symbol) => {
      const onclick = () => choose(symbol).catch(toast);
      return make("button", { onclick, ariaPressed: String(symbol === cell.name) }, symbol);
    });
    byId("likely").replaceChildren(...buttons);
  }

  const labels = ["All of it", "First half", "Second half"];
  const choices = parts.map((_, value) => ({ value, label: labels[value] }));
  segments(byId("chord-parts"), choices, (part) => showLikely(part).catch(toast)).show(0);
  byId("chord-parts").hidden = middle === null;
  const typed = field(
    { name: "chord", label: "Or type one", kind: "text", nullable: true, unset: "F#m7, C/E, N.C." },
    async (symbol) => symbol && choose(symbol),
  );
  const release = make("button", { className: "link" }, "Leave it to Chordwire again");
  release.onclick = () => choose(null).catch(toast);
  byId("typed-chord").replaceChildren(typed.element, ...(cell.chosen ? [release] : []));
  byId("likely").replaceChildren();
  picker.showPopover();
  placeUnder(picker, anchor);
  typed.element.querySelector("input")?.focus();
  showLikely(0).catch(toast);
}

picker.addEventListener("toggle", () => {
  if (!picker.matches(":popover-open") && document.activeElement === document.body) {
    byId("scroller").focus({ preventScroll: true });
  }
});
