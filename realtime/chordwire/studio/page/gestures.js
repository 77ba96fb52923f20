// What a mouse, a pen or a finger does on a take's roll.

/** @import { Note } from "./messages.js" */
/** @import { TakeRoll } from "./take-roll.js" */
import { RULER } from "./take-roll.js";

// A hand moves this much in a click, and misses a small note by as much.
const SLACK = 5;
const EDGE = 7;
const SHORTEST_S = 0.03;

/**
 * @typedef {object} Hands
 * @property {(timeS: number) => void} seek
 * @property {(fromS: number, toS: number) => void} loopBars
 * @property {(note: Note | null) => void} choose
 * @property {(before: Note, after: Note) => void} moved
 * @property {(timeS: number, key: number) => void} add
 */

/**
 * @param {TakeRoll} roll
 * @param {Hands} hands
 */
export function listenTo(roll, hands) {
  const { scroller } = roll;

  /** @param {MouseEvent | Touch} event */
  const pointOf = ({ clientX, clientY }) => {
    const { left, top } = scroller.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  };

  /** @param {{x: number, y: number}} point */
  const noteAt = ({ x, y }) => {
    const distance = (/** @type {Note} */ [, startS, endS, key]) =>
      Math.max(
        Math.abs(roll.yOf(key) - y) - roll.lane / 2,
        roll.xOf(startS) - x,
        x - roll.xOf(endS),
      );
    const near = roll.notesBetween(roll.timeAt(x - SLACK), roll.timeAt(x + SLACK));
    return near.filter((n) => distance(n) <= SLACK).sort((a, b) => distance(a) - distance(b))[0];
  };

  /**
   * Which end of `note` is at `x`: 1 for its start and 2 for its end, as in `Note`, or else 0.
   * @param {Note} note
   * @param {number} x
   */
  const endAt = ([, startS, endS], x) => {
    const [left, right] = [roll.xOf(startS), roll.xOf(endS)];
    return right - left < 3 * EDGE ? 0 : x < left + EDGE ? 1 : x > right - EDGE ? 2 : 0;
  };

  /** @type {{drag: (x: number, y: number) => void, drop: (dragged: boolean) => void} | null} */
  let gesture = null;
  let [start, dragged] = [{ x: 0, y: 0 }, false];

  scroller.onpointerdown = (event) => {
    [start, dragged] = [pointOf(event), false];
    const onChord = event.target instanceof HTMLButtonElement;
    if (event.button || onChord || start.y > scroller.clientHeight) return;
    scroller.setPointerCapture(event.pointerId);
    const startS = roll.timeAt(start.x);
    const note = start.y > RULER ? noteAt(start) : undefined;
    if (!note) {
      gesture = {
        drag: (x) => start.y <= RULER && hands.loopBars(startS, roll.timeAt(x)),
        drop: (wasDrag) => wasDrag || [hands.choose(null), hands.seek(startS)],
      };
      return;
    }
    hands.choose(note);
    const [id, onS, offS, key, velocity] = note;
    const end = endAt(note, start.x);
    gesture = {
      drag(x, y) {
        const byS = Math.abs(x - start.x) > 2 * SLACK || end ? roll.timeAt(x) - startS : 0;
        const [from, to] = [
          [Math.max(onS + byS, 0), offS + Math.max(byS, -onS)],
          [Math.min(Math.max(onS + byS, 0), offS - SHORTEST_S), offS],
          [onS, Math.max(offS + byS, onS + SHORTEST_S)],
        ][end];
        const steps = end ? 0 : Math.round(roll.keyAt(y) - roll.keyAt(start.y));
        roll.chosen = [id, from, to, key + steps, velocity];
        roll.redraw();
      },
      drop: (wasDrag) => wasDrag && roll.chosen && hands.moved(note, roll.chosen),
    };
  };

  scroller.onpointermove = (event) => {
    const { x, y } = pointOf(event);
    if (gesture) {
      dragged ||= Math.hypot(x - start.x, y - start.y) > SLACK;
      if (dragged) gesture.drag(x, y);
      return;
    }
    const note = noteAt({ x, y });
    scroller.style.cursor = note ? (endAt(note, x) ? "ew-resize" : "grab") : "";
  };

  scroller.onpointerup = () => {
    gesture?.drop(dragged);
    gesture = null;
  };
  scroller.onpointercancel = () => (gesture = null);

  scroller.ondblclick = (event) => {
    const point = pointOf(event);
    if (event.target instanceof HTMLButtonElement || point.y <= RULER || noteAt(point)) return;
    hands.add(roll.timeAt(point.x), Math.round(roll.keyAt(point.y)));
  };

  // A finger on a note or on the ruler drags it. Elsewhere it scrolls.
  scroller.addEventListener("touchstart", (event) => {
    const point = pointOf(event.touches[0]);
    if (point.y <= RULER || noteAt(point)) event.preventDefault();
  });

  scroller.addEventListener(
    "wheel",
    (event) => {
      if (event.ctrlKey) roll.zoom(1.01 ** -event.deltaY, roll.timeAt(pointOf(event).x));
      else if (Math.abs(event.deltaY) > Math.abs(event.deltaX)) scroller.scrollLeft += event.deltaY;
      else return;
      event.preventDefault();
    },
    { passive: false },
  );
}
