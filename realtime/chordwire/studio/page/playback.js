// Playing a take. The server renders it a moment ahead; the page only queues and mixes the pieces.

/** @import { Take } from "./messages.js" */
import { toast } from "./dom.js";

/** Each stem's channels in a piece, which holds one channel after another as 32-bit floats. */
export const STEMS = { original: [0], notes: [1, 2], band: [3, 4] };
const CHANNELS = 5;
const PIECE_S = 1;
// An edit is heard this soon, and the server may be this late.
const AHEAD_S = 1.5;
const START_S = 0.05;
const FADE_S = 0.01;

/** @typedef {keyof typeof STEMS} Stem */

export class Playback {
  /** @type {[number, number] | null} */
  loop = null;
  playing = false;
  /** @type {Record<Stem, boolean>} */
  heard = { original: true, notes: false, band: true };
  #restS = 0;
  /** @type {AudioContext | undefined} */
  #context;
  /** @type {Map<Stem, GainNode>} */
  #gains = new Map();
  /** @type {{atS: number, fromS: number, lengthS: number}[]} */
  #pieces = [];
  #run = new AbortController();

  /** @param {() => void} onChange called when it starts or stops */
  constructor(onChange) {
    this.onChange = onChange;
  }

  /** Where in the take it is. */
  get positionS() {
    const nowS = (this.#context?.currentTime ?? 0) - (this.#context?.outputLatency ?? 0);
    const piece = this.#pieces.findLast(({ atS }) => atS <= nowS);
    return piece ? piece.fromS + Math.min(nowS - piece.atS, piece.lengthS) : this.#restS;
  }

  /**
   * Go to `timeS`, and play from there if there is a `take`.
   * @param {number} timeS
   * @param {Take | null} take
   */
  go(timeS, take) {
    this.#run.abort();
    for (const gain of this.#gains.values()) this.#fade(gain, 0);
    [this.#restS, this.#pieces, this.#gains, this.playing] = [timeS, [], new Map(), Boolean(take)];
    if (take) {
      const { signal } = (this.#run = new AbortController());
      this.#play(take, signal).catch((error) => {
        if (signal.aborted) return;
        this.stop();
        toast(error);
      });
    }
    this.onChange();
  }

  stop() {
    this.go(this.positionS, null);
  }

  /** Apply `heard`. */
  mix() {
    for (const [stem, gain] of this.#gains) this.#fade(gain, Number(this.heard[stem]));
  }

  /**
   * @param {GainNode} node
   * @param {number} level
   */
  #fade(node, level) {
    node.gain.setTargetAtTime(level, node.context.currentTime, FADE_S);
  }

  /**
   * @param {Take} take
   * @param {AbortSignal} signal
   */
  async #play({ name, rate_hz: rate, length_s: lengthS }, signal) {
    // At any other rate the browser would resample each piece by itself, with a click at each join.
    if (this.#context?.sampleRate !== rate) {
      this.#context?.close();
      this.#context = new AudioContext({ sampleRate: rate });
    }
    const context = this.#context;
    for (const stem of /** @type {Stem[]} */ (Object.keys(STEMS))) {
      const gain = new GainNode(context, { gain: Number(this.heard[stem]) });
      gain.connect(context.destination);
      this.#gains.set(stem, gain);
    }
    let [frame, dueFrame] = [Math.round(this.#restS * rate), 0];
    for (;;) {
      const [first, end] = (this.loop ?? [0, lengthS]).map((timeS) => Math.round(timeS * rate));
      if (this.loop && (frame >= end || frame < first)) frame = first;
      if (frame >= end) break;
      const frames = Math.min(PIECE_S * rate, end - frame);
      const query = new URLSearchParams({ name, start: `${frame}`, frames: `${frames}` });
      const response = await fetch(`takes/sound?${query}`, { signal });
      if (!response.ok) throw new Error(await response.text());
      const samples = new Float32Array(await response.arrayBuffer());
      signal.throwIfAborted();
      dueFrame = Math.max(dueFrame, Math.ceil((context.currentTime + START_S) * rate));
      this.#queue(context, samples, dueFrame / rate);
      const piece = { atS: dueFrame / rate, fromS: frame / rate, lengthS: frames / rate };
      this.#pieces = [...this.#pieces.slice(-16), piece];
      [frame, dueFrame] = [frame + frames, dueFrame + frames];
      await until(context, dueFrame / rate - AHEAD_S, signal);
    }
    await until(context, dueFrame / rate, signal);
    this.go(0, null);
  }

  /**
   * @param {AudioContext} context
   * @param {Float32Array<ArrayBuffer>} samples
   * @param {number} atS
   */
  #queue(context, samples, atS) {
    const length = samples.length / CHANNELS;
    for (const [stem, gain] of this.#gains) {
      const buffer = context.createBuffer(STEMS[stem].length, length, context.sampleRate);
      STEMS[stem].forEach((channel, index) =>
        buffer.copyToChannel(samples.subarray(channel * length, (channel + 1) * length), index),
      );
      const source = new AudioBufferSourceNode(context, { buffer });
      source.connect(gain);
      source.start(atS);
    }
  }
}

/**
 * Wait on the sound's clock, which stands still until the browser lets the page play.
 * @param {AudioContext} context
 * @param {number} timeS
 * @param {AbortSignal} signal
 */
async function until(context, timeS, signal) {
  while (context.currentTime < timeS && !signal.aborted) {
    const waitMs = Math.max(1000 * (timeS - context.currentTime), 20);
    await new Promise((resolve) => setTimeout(resolve, waitMs));
  }
  signal.throwIfAborted();
}
