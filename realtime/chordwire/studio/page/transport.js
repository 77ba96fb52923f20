// The editor's transport: play, loop, and which stems are heard.

/** @import { Take } from "./messages.js" */
/** @import { Stem } from "./playback.js" */
/** @import { TakeRoll } from "./take-roll.js" */
import { byId, clamp, clock, firstThat, icon, make, setText } from "./dom.js";
import { Playback } from "./playback.js";
import { addShortcuts } from "./shortcuts.js";

/** @type {[stem: Stem, label: string, key: string][]} */
const STEMS = [
  ["original", "Original", "o"],
  ["notes", "Notes", "n"],
  ["band", "Band", "b"],
];

export class Transport {
  /** @type {Take | null} */
  #take = null;
  #roll;
  #playback = new Playback(() => this.#show());
  #switches = STEMS.map(([stem, label, key]) => {
    const button = make("button", { "aria-keyshortcuts": key.toUpperCase() }, label);
    button.onclick = () => this.#hear({ [stem]: !this.#playback.heard[stem] });
    return button;
  });

  /** @param {TakeRoll} roll */
  constructor(roll) {
    this.#roll = roll;
    roll.cursor = () => {
      const { positionS, playing } = this.#playback;
      setText(byId("position"), `${clock(positionS)} / ${clock(this.#take?.length_s ?? 0)}`);
      return { timeS: positionS, moving: playing };
    };
    byId("stems").append(...this.#switches);
    byId("playing").onclick = () => this.#toggle();
    byId("loop").onclick = () => this.#toggleLoop();
    addShortcuts(
      "takes",
      { keys: [" "], does: "Play or pause", run: () => this.#toggle() },
      { keys: ["Home"], does: "Back to the start", run: () => this.seek(0) },
      { keys: [",", "."], does: "A bar back or on", run: (on) => this.#step(on), repeats: true },
      { keys: ["l"], does: "Loop this bar, or stop looping", run: () => this.#toggleLoop() },
      { keys: ["Shift+l"], does: "Loop one bar more", run: () => this.#lengthenLoop() },
      {
        keys: STEMS.map(([, , key]) => key),
        does: "Hear the original, notes, band",
        run: (index) => this.#switches[index].click(),
      },
    );
  }

  get positionS() {
    return this.#playback.positionS;
  }

  /** Those that are heard. */
  get stems() {
    return STEMS.map(([stem]) => stem).filter((stem) => this.#playback.heard[stem]);
  }

  get playing() {
    return this.#playback.playing;
  }

  /** @param {Take | null} take */
  follow(take) {
    const before = this.#take;
    this.#take = take;
    if (take?.name !== before?.name) {
      this.#roll.loop = this.#playback.loop = null;
      this.#playback.go(0, null);
    }
    // A recording stays in its own key, so under a transposed band the notes take its place.
    const fits = (/** @type {Take | null} */ each) => each?.has_sound && !each.settings.transpose;
    if (take && (!before || fits(take) !== fits(before))) {
      this.#hear({ original: Boolean(fits(take)), notes: !fits(take) });
    }
    this.#show();
  }

  pause() {
    if (this.playing) this.#playback.stop();
  }

  /** @param {number} timeS */
  seek(timeS) {
    const { loop, playing } = this.#playback;
    const toS = clamp(timeS, 0, this.#take?.length_s ?? 0);
    if (loop && (toS < loop[0] || toS >= loop[1])) this.#roll.loop = this.#playback.loop = null;
    this.#playback.go(toS, playing ? this.#take : null);
    this.#roll.reveal(toS);
  }

  /**
   * Loop the bars that hold both moments, and those between.
   * @param {number} oneS
   * @param {number} otherS
   */
  loopBars(oneS, otherS) {
    if (!this.#take) return;
    const { bars_s: barsS, length_s: lengthS } = this.#take;
    const first = firstThat(barsS, (atS) => atS > Math.min(oneS, otherS)) - 1;
    const next = firstThat(barsS, (atS) => atS > Math.max(oneS, otherS));
    const [startS, endS] = [barsS[first] ?? 0, barsS[next] ?? lengthS].map((atS) =>
      clamp(atS, 0, lengthS),
    );
    if (startS >= endS) return;
    this.#roll.loop = this.#playback.loop = [startS, endS];
    const inside = this.positionS >= startS && this.positionS < endS;
    if (!inside) this.#playback.go(startS, this.playing ? this.#take : null);
    this.#show();
  }

  #toggle() {
    if (this.playing) return this.pause();
    this.#roll.reveal(this.positionS);
    this.#playback.go(this.positionS, this.#take);
  }

  #toggleLoop() {
    if (this.#playback.loop) this.#roll.loop = this.#playback.loop = null;
    else this.loopBars(this.positionS, this.positionS);
    // What is queued already was cut for the old loop.
    this.#playback.go(this.positionS, this.playing ? this.#take : null);
  }

  #lengthenLoop() {
    this.loopBars(...(this.#playback.loop ?? [this.positionS, this.positionS]));
  }

  /** @param {number} onwards 0 or 1 */
  #step(onwards) {
    const barsS = this.#take?.bars_s ?? [];
    // Back from just after a bar line means the bar before.
    const next = firstThat(barsS, (atS) => atS > this.positionS - (onwards ? 0 : 0.3));
    this.seek((onwards ? barsS[next] : barsS[next - 1]) ?? onwards * this.positionS);
  }

  /** @param {Partial<Playback["heard"]>} changes */
  #hear(changes) {
    Object.assign(this.#playback.heard, changes);
    this.#playback.mix();
    this.#show();
  }

  #show() {
    const { playing, loop, heard } = this.#playback;
    byId("playing").replaceChildren(icon(playing ? "pause" : "play"));
    byId("playing").ariaLabel = playing ? "Pause" : "Play";
    byId("loop").ariaPressed = String(Boolean(loop));
    STEMS.forEach(([stem], index) => (this.#switches[index].ariaPressed = String(heard[stem])));
    this.#switches[0].disabled = !this.#take?.has_sound;
    this.#roll.redraw();
  }
}
