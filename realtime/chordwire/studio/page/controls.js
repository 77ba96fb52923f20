// A labelled control for one setting, drawn from the server's description of it.

/** @import { Choice, Control, Value } from "./messages.js" */
import { clamp, icon, make, showNote } from "./dom.js";

/**
 * @typedef {{input: HTMLElement, around?: HTMLElement, show: (value: Value) => void}} Widget
 * @typedef {(value: Value) => void} Send
 * @typedef {{element: HTMLElement, show: (value: Value) => void}} Field
 */

const MOST_SEGMENTS = 3;
// A number with more steps than this is typed.
const MOST_STEPS = 100;

let lastId = 0;

/**
 * @param {Control} control
 * @param {(value: Value) => Promise<unknown>} change rejects with the reason for a refusal
 * @param {{eager?: boolean}} [options] an eager slider sends values while it is dragged
 * @returns {Field}
 */
export function field(control, change, { eager = true } = {}) {
  const id = `field-${++lastId}`;
  const refusal = make("p", { className: "refusal", role: "alert", hidden: true });
  /** @type {Value} */
  let present = null;
  /** @type {Send} */
  const send = (value) =>
    change(value).then(
      () => showNote(refusal, ""),
      (error) => {
        showNote(refusal, error.message);
        if (control.kind !== "text") widget.show(present);
      },
    );
  const widget = WIDGETS[control.kind](control, send, eager);
  widget.input.id = id;
  widget.input.setAttribute("aria-labelledby", `${id}-label`);
  widget.input.setAttribute("aria-describedby", `${id}-hint`);
  const element = make(
    "div",
    { className: `field ${control.kind}` },
    make("label", { id: `${id}-label`, htmlFor: id }, control.label),
    widget.around ?? widget.input,
    make("p", { id: `${id}-hint`, className: "hint", hidden: !control.hint }, control.hint ?? ""),
    refusal,
  );
  let shown = false;
  return {
    element,
    show(value) {
      if (!shown || value !== present) widget.show(value);
      [shown, present] = [true, value];
    },
  };
}

/**
 * A row of radio buttons that look like one switch.
 * @param {HTMLElement} group
 * @param {Choice[]} choices
 * @param {Send} send
 * @returns {Widget}
 */
export function segments(group, choices, send) {
  const name = `segments-${++lastId}`;
  const radios = choices.map(({ value }) =>
    make("input", { type: "radio", name, onchange: () => send(value) }),
  );
  group.replaceChildren(
    ...choices.map(({ label }, index) => make("label", {}, radios[index], make("span", {}, label))),
  );
  return {
    input: group,
    show: (value) => radios.forEach((radio, i) => (radio.checked = choices[i].value === value)),
  };
}

/** @type {Record<Control["kind"], (control: Control, send: Send, eager: boolean) => Widget>} */
const WIDGETS = {
  switch(_, send) {
    const input = make("input", { type: "checkbox", role: "switch" });
    input.onchange = () => send(input.checked);
    return { input, show: (value) => (input.checked = Boolean(value)) };
  },

  fader(control, send, eager) {
    const slider = WIDGETS.slider(control, send, eager);
    const reading = make("output", { "aria-hidden": "true" });
    slider.input.ondblclick = () => send(0);
    slider.around?.append(reading);
    return {
      ...slider,
      show(value) {
        slider.show(value);
        reading.value = `${Number(value) > 0 ? "+" : ""}${value} ${control.unit}`.replace("-", "−");
        slider.input.ariaValueText = reading.value;
      },
    };
  },

  slider({ kind, min, max, ends = [] }, send, eager) {
    const step = kind === "fader" ? "1" : "0.05";
    const input = make("input", { type: "range", min: `${min}`, max: `${max}`, step });
    const fill = () => {
      const share = (input.valueAsNumber - (min ?? 0)) / ((max ?? 1) - (min ?? 0));
      input.style.setProperty("--share", `${100 * share}%`);
    };
    let dragging = false;
    input.onpointerdown = () => (dragging = true);
    input.onpointerup = input.onpointercancel = () => (dragging = false);
    input.addEventListener("input", fill);
    input.addEventListener(eager ? "input" : "change", () => send(input.valueAsNumber));
    const words = make("div", { className: "ends" }, ...ends.map((end) => make("span", {}, end)));
    return {
      input,
      around: make("div", { className: "track" }, input, ends.length > 0 && words),
      show(value) {
        if (!dragging) input.value = String(value);
        fill();
      },
    };
  },

  number({ label, min, max, nullable, unset, unit }, send) {
    const [low, high] = [min ?? -Infinity, max ?? Infinity];
    const input = make("input", {
      type: "number",
      step: "any",
      placeholder: nullable ? unset : "",
    });
    Object.assign(input, { min, max });
    input.onchange = () => send(input.value === "" ? null : input.valueAsNumber);
    const stepper = (/** @type {number} */ step) =>
      make(
        "button",
        {
          className: "bare",
          tabIndex: -1, // The arrow keys do the same.
          "aria-label": `${label} ${step > 0 ? "up" : "down"}`,
          onclick() {
            input.valueAsNumber = clamp((input.valueAsNumber || 0) + step, low, high);
            send(input.valueAsNumber);
          },
        },
        icon(step > 0 ? "add" : "less"),
      );
    const stepped = !nullable && high - low <= MOST_STEPS;
    const around = stepped
      ? make("div", { className: "stepper" }, stepper(-1), input, stepper(1))
      : make("div", { className: "with-unit" }, input, make("span", {}, unit ?? ""));
    return { input, around, show: (value) => (input.value = String(value ?? "")) };
  },

  choice({ choices = [], nullable, unset = "" }, send) {
    const all = nullable ? [{ value: null, label: unset }, ...choices] : [...choices];
    if (!nullable && all.length > 1 && all.length <= MOST_SEGMENTS) {
      return segments(make("div", { className: "segments", role: "radiogroup" }), all, send);
    }
    const input = make("select", {}, ...all.map(({ label }) => new Option(label)));
    input.onchange = () => send(all[input.selectedIndex].value);
    return {
      input,
      show(value) {
        // A remembered port or file that has gone is still what would be used.
        if (!all.some((choice) => choice.value === value)) {
          all.push({ value, label: String(value).replace(/.*[\\/]/, "") });
          input.add(new Option(all[all.length - 1].label));
        }
        input.selectedIndex = all.findIndex((choice) => choice.value === value);
      },
    };
  },

  text({ nullable, unset }, send) {
    const input = make("input", { type: "text", placeholder: nullable ? unset : "" });
    input.spellcheck = false;
    input.onchange = () => send(input.value.trim() || null);
    return { input, show: (value) => (input.value = String(value ?? "")) };
  },
};

/**
 * Replace a container's children, and give the focus back to the control in the same place.
 * @param {HTMLElement} container
 * @param {Node[]} children
 */
export function rebuild(container, children) {
  const controls = () => [...container.querySelectorAll("input, select, button, a")];
  const focused = controls().findIndex((control) => control === document.activeElement);
  container.replaceChildren(...children);
  const heir = controls()[focused];
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}
