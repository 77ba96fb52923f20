// What both piano rolls need: a sharp canvas in the page's colours, and lanes for the keys.

const COLOURS = /** @type {const} */ ([
  "ground",
  "surface",
  "lane",
  "line",
  "text",
  "faint",
  "accent",
  "on-accent",
  "band",
  "wave",
]);
const BLACK_KEYS = [1, 3, 6, 8, 10];
const OCTAVE = 12;

export class Surface {
  width = 0;
  height = 0;
  font = "";
  colours = /** @type {Record<(typeof COLOURS)[number], string>} */ ({});

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {() => void} redraw called when its size or the colours have changed
   */
  constructor(canvas, redraw) {
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
    const measure = () => {
      const style = getComputedStyle(canvas);
      for (const name of COLOURS) this.colours[name] = style.getPropertyValue(`--${name}`);
      this.font = style.fontFamily;
      [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
      canvas.width = Math.round(this.width * devicePixelRatio);
      canvas.height = Math.round(this.height * devicePixelRatio);
      this.pen.scale(devicePixelRatio, devicePixelRatio);
      redraw();
    };
    new ResizeObserver(measure).observe(canvas);
    new MutationObserver(measure).observe(document.documentElement, { attributes: true });
  }

  /**
   * Shade the black keys' lanes, and name each C.
   * @param {(pitch: number) => number} yOf the middle of a pitch's lane
   * @param {number} low
   * @param {number} high
   */
  drawLanes(yOf, low, high) {
    const { pen, colours } = this;
    const lane = yOf(0) - yOf(1);
    pen.font = `11px ${this.font}`;
    pen.textBaseline = "bottom";
    // From the top down, so that no lane covers the name of the C below it.
    for (let key = Math.floor(high + 1); key >= Math.floor(low); key--) {
      const [step, bottom] = [key % OCTAVE, yOf(key - 0.5)];
      pen.fillStyle = colours.lane;
      if (BLACK_KEYS.includes(step)) pen.fillRect(0, bottom - lane, this.width, lane);
      if (step) continue;
      pen.fillStyle = colours.line;
      pen.fillRect(0, Math.round(bottom), this.width, 1);
      pen.fillStyle = colours.faint;
      pen.fillText(`C${key / OCTAVE - 1}`, 8, bottom);
    }
  }
}
