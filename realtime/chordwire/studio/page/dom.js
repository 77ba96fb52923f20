// Building and finding elements. Text is only ever set as text, never parsed as markup.

const SVG = "http://www.w3.org/2000/svg";
const TOAST_MS = 7000;

/**
 * Make an element. Names with a dash, and `role`, are attributes; the others are properties.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]> & {[attribute: `${string}-${string}`]: string}} fields
 * @param {...(Node | string | false)} children
 */
export function make(tag, fields = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(fields)) {
    if (name.includes("-") || name === "role") element.setAttribute(name, String(value));
    else Object.assign(element, { [name]: value });
  }
  element.append(...children.filter((child) => child !== false));
  return element;
}

/**
 * @template {HTMLElement} [Kind=HTMLElement]
 * @param {string} id
 * @param {new () => Kind} [kind]
 * @returns {Kind}
 */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof (kind ?? HTMLElement))) throw new Error(`The page lacks #${id}`);
  return /** @type {Kind} */ (element);
}

/** @param {string} name a symbol of icons.svg */
export function icon(name) {
  const [svg, use] = [document.createElementNS(SVG, "svg"), document.createElementNS(SVG, "use")];
  use.setAttribute("href", `icons.svg#${name}`);
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.append(use);
  return svg;
}

/**
 * Set the text, without a repaint if it is the same.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Show `text` as a sentence, or hide the element if there is none.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function showNote(element, text) {
  setText(element, sentence(text));
  element.hidden = !text;
}

/**
 * The engine's messages are written to follow "error:". A file's name keeps its case.
 * @param {string} text
 */
export function sentence(text) {
  const begun = /^[a-z]+[ ,]/.test(text) ? text[0].toUpperCase() + text.slice(1) : text;
  return /[^.!?…]$/.test(begun) ? `${begun}.` : begun;
}

let toastTimer = 0;

/** @param {unknown} news a message or an error */
export function toast(news) {
  const box = byId("toast");
  showNote(box, news instanceof Error ? news.message : String(news));
  box.classList.toggle("fault", news instanceof Error);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), TOAST_MS);
}

/** @param {number} seconds */
export function clock(seconds) {
  const whole = Math.max(Math.floor(seconds), 0);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

/**
 * Fill the bar, or have it sweep where the share is unknown, or hide it.
 * @param {HTMLProgressElement} bar
 * @param {import("./messages.js").Progress | null} progress
 */
export function showProgress(bar, progress) {
  bar.hidden = !progress;
  if (typeof progress?.share === "number") bar.value = progress.share;
  else bar.removeAttribute("value");
}

/**
 * Put an open popover under `anchor`, within the window.
 * @param {HTMLElement} popover
 * @param {Element} anchor
 */
export function placeUnder(popover, anchor) {
  const { left, bottom } = anchor.getBoundingClientRect();
  popover.style.left = `${clamp(left, 8, innerWidth - popover.offsetWidth - 8)}px`;
  popover.style.top = `${clamp(bottom + 6, 8, innerHeight - popover.offsetHeight - 8)}px`;
}

/**
 * The place of the first item that passes `test`, in a list whose later items all pass it too.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => boolean} test
 */
export function firstThat(items, test) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}
