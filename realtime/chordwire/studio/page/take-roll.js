// A take's notes over its waveform. Only what is in the window is drawn, so length costs nothing.

/** @import { Cell, Note, Take } from "./messages.js" */
import { Surface } from "./canvas.js";
import { byId, clamp, firstThat, make } from "./dom.js";

export const RULER = 26;
// The ruler and the chords, as takes.css lays them out.
const HEAD = RULER + 44;
const FOOT = 14;
const MARGIN = 36;
const PEAKS_PER_S = 100;
const FEWEST_LANES = 22;
const ZOOMS = { least: 8, usual: 72, most: 600 }; // pixels a second
const SPARE_LANES = 3;
const NAMED_LANE = 11;

export class TakeRoll {
  /** @type {Take | null} */
  take = null;
  /** The loudest sample of each hundredth of a second, out of 255. */
  peaks = new Uint8Array();
  /** @type {Note | null} the chosen note, which may be in the middle of a drag */
  chosen = null;
  /** @type {[number, number] | null} */
  loop = null;
  /** Called for each picture. Returns where the cursor is, and whether it is moving. */
  cursor = () => ({ timeS: 0, moving: false });
  scroller = byId("scroller");
  #zoom = ZOOMS.usual;
  #range = [48, 72];
  #longestS = 0;
  #laidOut = "";
  #awake = false;
  #cursorX = 0;

  /** @param {(cell: Cell, button: HTMLElement) => void} onChord */
  constructor(onChord) {
    this.onChord = onChord;
    this.surface = new Surface(byId("take-roll", HTMLCanvasElement), () => this.redraw());
    this.scroller.addEventListener("scroll", () => this.redraw(), { passive: true });
  }

  /**
   * @param {Take} take
   * @param {boolean} isNew
   */
  show(take, isNew) {
    let [low, high] = [127, 0];
    this.#longestS = 0;
    for (const [, startS, endS, key] of take.notes) {
      [low, high] = [Math.min(low, key), Math.max(high, key)];
      this.#longestS = Math.max(this.#longestS, endS - startS);
    }
    if (isNew || low - 1 < this.#range[0] || high + 1 > this.#range[1]) {
      const half = Math.max((high - low) / 2 + SPARE_LANES, FEWEST_LANES / 2);
      this.#range = [(low + high) / 2 - half, (low + high) / 2 + half];
    }
    this.take = take;
    if (isNew) [this.#zoom, this.scroller.scrollLeft] = [ZOOMS.usual, 0];
    if (!take.cells) {
      byId("chord-lane").replaceChildren();
      this.#laidOut = "";
    }
    this.#resize();
  }

  /**
   * @param {number} factor
   * @param {number} aroundS the moment that stays where it is
   */
  zoom(factor, aroundS) {
    const x = clamp(this.xOf(aroundS), 0, this.surface.width);
    this.#zoom = clamp(this.#zoom * factor, ZOOMS.least, ZOOMS.most);
    this.#resize();
    this.scroller.scrollLeft += this.xOf(aroundS) - x;
  }

  /** @param {number} timeS */
  reveal(timeS) {
    const [x, { width }] = [this.xOf(timeS), this.surface];
    if (x < 0 || x > width - MARGIN) this.scroller.scrollLeft += x - width / 8;
    this.redraw();
  }

  xOf = (/** @type {number} */ timeS) => MARGIN + timeS * this.#zoom - this.scroller.scrollLeft;
  timeAt = (/** @type {number} */ x) => (x + this.scroller.scrollLeft - MARGIN) / this.#zoom;
  yOf = (/** @type {number} */ key) => HEAD + (this.#range[1] - key) * this.lane;
  keyAt = (/** @type {number} */ y) => this.#range[1] - (y - HEAD) / this.lane;

  get lane() {
    return (this.surface.height - HEAD - FOOT) / (this.#range[1] - this.#range[0]);
  }

  /**
   * The notes that may sound between two moments.
   * @param {number} fromS
   * @param {number} toS
   */
  notesBetween(fromS, toS) {
    const notes = this.take?.notes ?? [];
    const first = firstThat(notes, ([, startS]) => startS >= fromS - this.#longestS);
    const end = firstThat(notes, ([, startS]) => startS > toS);
    return notes.slice(first, end).filter(([, , endS]) => endS >= fromS);
  }

  redraw() {
    if (this.#awake) return;
    this.#awake = true;
    requestAnimationFrame(() => {
      this.#awake = false;
      const { timeS, moving } = this.cursor();
      const { width } = this.surface;
      // It turns the page for a cursor that was in sight, and not for one that was scrolled from.
      if (moving && this.#cursorX >= 0 && this.#cursorX <= width) this.reveal(timeS);
      this.#cursorX = this.xOf(timeS);
      if (this.take && width) this.#draw(this.take);
      if (moving) this.redraw();
    });
  }

  #resize() {
    byId("length").style.width = `${2 * MARGIN + (this.take?.length_s ?? 0) * this.#zoom}px`;
    this.redraw();
  }

  /** @param {Take} take */
  #draw(take) {
    const { pen, width, height, colours } = this.surface;
    // Reading the scroll position is slow, so the picture is drawn from one reading.
    const [fromS, zoom] = [this.timeAt(0), this.#zoom];
    const toS = fromS + width / zoom;
    const xOf = (/** @type {number} */ timeS) => (timeS - fromS) * zoom;
    pen.fillStyle = colours.surface;
    pen.fillRect(0, 0, width, height);
    this.surface.drawLanes(this.yOf, this.#range[0], this.#range[1]);
    this.#drawWave(fromS);
    pen.fillStyle = colours.surface;
    pen.fillRect(0, 0, width, HEAD);
    this.#drawBars(take, fromS, toS, xOf);
    this.#drawNotes(take, fromS, toS, xOf);
    pen.fillStyle = colours.text;
    pen.fillRect(this.#cursorX - 1, 0, 2, height);
    this.#layChords(take, fromS, toS);
  }

  /** @param {number} fromS */
  #drawWave(fromS) {
    const { pen, width, height, colours } = this.surface;
    const [middle, reach] = [(HEAD + height - FOOT) / 2, (0.36 * (height - HEAD - FOOT)) / 255];
    const step = 3;
    const perColumn = (step * PEAKS_PER_S) / this.#zoom;
    pen.fillStyle = colours.wave;
    // Columns are counted from the take's start, so that they keep their heights as it scrolls.
    const first = Math.max(Math.floor((fromS * this.#zoom) / step), 0);
    for (let column = first; column <= first + width / step + 1; column++) {
      const start = Math.floor(column * perColumn);
      const peak = Math.max(0, ...this.peaks.subarray(start, start + Math.ceil(perColumn)));
      const x = Math.round(column * step - fromS * this.#zoom);
      pen.fillRect(x, middle - peak * reach, step - 1, 2 * peak * reach);
    }
  }

  /**
   * @param {Take} take
   * @param {number} fromS
   * @param {number} toS
   * @param {(timeS: number) => number} xOf
   */
  #drawBars({ beats_s: beatsS, bars_s: barsS, bar_1: bar1 }, fromS, toS, xOf) {
    const { pen, height, colours } = this.surface;
    if (this.loop) {
      const [x, end] = this.loop.map(xOf);
      pen.fillStyle = colours.accent;
      pen.fillRect(x, 0, end - x, 3);
      pen.globalAlpha = 0.07;
      pen.fillRect(x, 0, end - x, height);
      pen.globalAlpha = 1;
    }
    pen.fillStyle = colours.line;
    for (let i = firstThat(beatsS, (atS) => atS >= fromS); beatsS[i] <= toS; i++) {
      pen.fillRect(Math.round(xOf(beatsS[i])), RULER - 5, 1, 5);
    }
    Object.assign(pen, { font: `12px ${this.surface.font}`, textBaseline: "middle" });
    const every = this.#zoom < ZOOMS.usual / 3 ? 4 : 1;
    for (let i = firstThat(barsS, (atS) => atS >= fromS - 1); barsS[i] <= toS; i++) {
      const x = Math.round(xOf(barsS[i]));
      pen.fillStyle = colours.line;
      pen.fillRect(x, 0, 1, height);
      pen.fillStyle = colours.faint;
      if (i >= bar1 && (i - bar1) % every === 0)
        pen.fillText(String(i - bar1 + 1), x + 6, RULER / 2);
    }
  }

  /**
   * @param {Take} take
   * @param {number} fromS
   * @param {number} toS
   * @param {(timeS: number) => number} xOf
   */
  #drawNotes(take, fromS, toS, xOf) {
    const { pen, colours } = this.surface;
    const { chosen, lane } = this;
    const thickness = Math.max(lane - 1, 3);
    pen.font = `600 ${Math.min(lane - 2, 12)}px ${this.surface.font}`;
    const others = this.notesBetween(fromS, toS).filter(([id]) => id !== chosen?.[0]);
    for (const note of chosen ? [...others, chosen] : others) {
      const [, startS, endS, key] = note;
      const [x, y] = [xOf(startS), this.yOf(key)];
      const length = Math.max(xOf(endS) - x - 1, 2);
      pen.fillStyle = note === chosen ? colours.text : colours.accent;
      if (length < 8 || thickness < 6) {
        pen.fillRect(x, y - thickness / 2, length, thickness);
        continue;
      }
      pen.beginPath();
      pen.roundRect(x, y - thickness / 2, length, thickness, 3);
      pen.fill();
      if (lane < NAMED_LANE || length < 30) continue;
      pen.fillStyle = note === chosen ? colours.ground : colours["on-accent"];
      pen.fillText(take.note_names[key], x + 4, y + 0.5);
    }
  }

  /**
   * Give the chords within a window's width of the window a button each.
   * @param {Take} take
   * @param {number} fromS
   * @param {number} toS
   */
  #layChords({ name, revision, cells, bars_s: barsS, bar_1: bar1 }, fromS, toS) {
    const spanS = toS - fromS;
    const page = Math.floor(fromS / spanS);
    const layout = [name, revision, this.#zoom, page, this.surface.width].join();
    if (layout === this.#laidOut || !cells) return;
    this.#laidOut = layout;
    const first = firstThat(cells, (cell) => cell.end_s > (page - 0.5) * spanS);
    const end = firstThat(cells, (cell) => cell.start_s > (page + 2.5) * spanS);
    const lane = byId("chord-lane");
    const focused = lane.querySelector(":focus")?.getAttribute("data-start");
    const buttons = cells.slice(first, end).map((cell) => {
      const bar = firstThat(barsS, (atS) => atS > cell.start_s) - bar1;
      const button = make("button", { "data-start": String(cell.start_s) }, cell.name);
      button.ariaLabel = `${bar > 0 ? `Bar ${bar}` : "Lead-in"}: ${cell.name || "no chord"}`;
      button.classList.toggle("continues", cell.continues);
      button.classList.toggle("chosen", cell.chosen);
      button.style.left = `${MARGIN + cell.start_s * this.#zoom + 2}px`;
      button.style.width = `${(cell.end_s - cell.start_s) * this.#zoom - 3}px`;
      button.onclick = () => this.onChord(cell, button);
      return button;
    });
    lane.replaceChildren(...buttons);
    buttons.find((button) => button.dataset.start === focused)?.focus({ preventScroll: true });
  }
}
