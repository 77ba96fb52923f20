// The scrolling piano roll. It glides between the engine's frames, on the engine's clock.

/** @import { Frame, Stroke } from "./messages.js" */
import { Surface } from "./canvas.js";
import { clamp } from "./dom.js";

const PIXELS_PER_S = 110;
const MEMORY_S = 30;
const NOW_MARGIN = 56;
// Past this with no frame the engine has stalled, and the roll stands still with it.
const LONGEST_GLIDE_S = 0.25;
// The share of a frame's lateness that is believed. The rest is the network's jitter.
const CLOCK_PULL = 0.05;
const FEWEST_LANES = 26;
const ZOOM_S = 0.25;
// A wider step in the pitch curve is a new note, and is not joined up.
const LEAP_SEMITONES = 1.5;
const CALM = matchMedia("(prefers-reduced-motion: reduce)");
// For those who ask for less motion, it moves in steps.
const CALM_STEP_S = 0.5;

export class LiveRoll {
  /** @type {Stroke[]} */
  #ended = [];
  /** @type {Stroke[]} */
  #sounding = [];
  /** @type {Frame["curve"]} */
  #curve = [];
  #timeS = 0;
  #offsetS = 0; // the engine's clock less ours
  #drawnS = 0;
  #range = [48, 74];
  #wanted = [48, 74];
  #awake = false;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.surface = new Surface(canvas, () => this.#wake());
  }

  /** @param {Frame} frame */
  take({ time_s: timeS, strokes, curve }) {
    if (timeS < this.#timeS) [this.#ended, this.#curve, this.#drawnS] = [[], [], 0]; // a new take
    const lateS = timeS - performance.now() / 1000 - this.#offsetS;
    this.#offsetS += Math.abs(lateS) > LONGEST_GLIDE_S ? lateS : CLOCK_PULL * lateS;
    this.#timeS = timeS;
    this.#sounding = strokes.filter(([, , endS]) => endS === null);
    this.#ended.push(...strokes.filter(([, , endS]) => endS !== null));
    this.#curve.push(...curve);
    const oldestS = timeS - Math.min(this.surface.width / PIXELS_PER_S || MEMORY_S, MEMORY_S);
    while (this.#ended.length && (this.#ended[0][2] ?? 0) < oldestS) this.#ended.shift();
    while (this.#curve.length && this.#curve[0][0] < oldestS) this.#curve.shift();
    this.#frameNotes();
    if (!CALM.matches || timeS - this.#drawnS >= CALM_STEP_S) this.#wake();
  }

  /** Keep the player's notes in sight, and move only when one would leave it. */
  #frameNotes() {
    const keys = [...this.#ended, ...this.#sounding].filter((s) => !s[3]).map(([key]) => key);
    if (!keys.length) return;
    const [low, high] = [Math.min(...keys) - 2, Math.max(...keys) + 2];
    const span = Math.max(high - low + 4, FEWEST_LANES);
    const [from, to] = this.#wanted;
    if (low < from || high > to || to - from > 1.5 * span) {
      // The band plays below the tune, so more of the spare room goes there.
      const bottom = low - 0.7 * (span - (high - low));
      this.#wanted = [bottom, bottom + span];
    }
  }

  #wake() {
    if (this.#awake) return;
    this.#awake = true;
    requestAnimationFrame((nowMs) => {
      this.#awake = false;
      const glidedS = nowMs / 1000 + this.#offsetS;
      const nowS = Math.min(glidedS, this.#timeS + LONGEST_GLIDE_S);
      if (!this.surface.width) return;
      this.#draw(nowS);
      if (nowS === glidedS && !CALM.matches) this.#wake();
    });
  }

  /** @param {number} nowS */
  #draw(nowS) {
    const { pen, width, height, colours } = this.surface;
    const ease = CALM.matches ? 1 : clamp((nowS - this.#drawnS) / ZOOM_S, 0, 1);
    this.#range = this.#range.map((edge, index) => edge + (this.#wanted[index] - edge) * ease);
    this.#drawnS = nowS;
    const [low, high] = this.#range;
    const [lane, nowX] = [height / (high - low), width - NOW_MARGIN];
    const xOf = (/** @type {number} */ timeS) => nowX - (nowS - timeS) * PIXELS_PER_S;
    const yOf = (/** @type {number} */ pitch) => (high - pitch) * lane;

    pen.fillStyle = colours.surface;
    pen.fillRect(0, 0, width, height);
    this.surface.drawLanes(yOf, low, high);
    for (const ofBand of [true, false]) {
      const thickness = ofBand ? Math.max(lane / 2.5, 2) : Math.max(lane - 1, 3);
      pen.fillStyle = ofBand ? colours.band : colours.accent;
      for (const [key, startS, endS, band] of [...this.#ended, ...this.#sounding]) {
        if (band !== ofBand) continue;
        const [x, end] = [xOf(startS), endS === null ? nowX : xOf(endS)];
        pen.beginPath();
        pen.roundRect(x, yOf(key) - thickness / 2, Math.max(end - x - 2, 3), thickness, 3);
        pen.fill();
      }
    }

    pen.beginPath();
    let before = NaN;
    for (const [timeS, pitch] of this.#curve) {
      if (pitch !== null) {
        const joined = Math.abs(pitch - before) < LEAP_SEMITONES;
        pen[joined ? "lineTo" : "moveTo"](Math.min(xOf(timeS), nowX), yOf(pitch));
      }
      before = pitch ?? NaN;
    }
    Object.assign(pen, { strokeStyle: colours.text, lineWidth: 1.5, lineJoin: "bevel" });
    pen.stroke();
    pen.fillStyle = colours.line;
    pen.fillRect(nowX, 0, 1, height);
    if (Number.isNaN(before)) return;
    pen.beginPath();
    pen.arc(nowX, yOf(before), 4, 0, 2 * Math.PI);
    pen.fillStyle = colours.text;
    pen.fill();
  }
}
