// Every setting, and the routing, beside the stage.

/** @import { Control, Setup, Value } from "./messages.js" */
/** @import { Field } from "./controls.js" */
import { addSongButton } from "./chart.js";
import { act, ask, latest, on } from "./connection.js";
import { field, rebuild, segments } from "./controls.js";
import { byId, make } from "./dom.js";
import { addShortcuts } from "./shortcuts.js";

// Below this the panel takes room from the stage that it cannot spare.
const WIDE = matchMedia("(min-width: 1040px)");
const PORTS = [
  ["output", "output", "Mixer", "Speakers", "The system's own"],
  ["midi_out", "midi_out", "MIDI", "Send notes to", "A port called Chordwire"],
  ["midi_in", "midi_in", "MIDI", "Keyboard or pedals", "None"],
  ["clock", "midi_in", "MIDI", "Follow the clock of", "Nothing"],
];

const panel = byId("panel");
const toggles = [...document.querySelectorAll(".toggle-panel")];
/** @type {{field: Field, value: (setup: Setup) => Value}[]} */
let rows = [];
let shownGroup = "Band";
let shownBackend = "";
let playing = false;

/** @param {boolean} open */
function setOpen(open) {
  panel.hidden = !open;
  for (const toggle of toggles) toggle.ariaExpanded = String(open);
}

function build() {
  if (!latest.controls || !latest.setup) return;
  /** @type {Map<string, HTMLElement>} */
  const groups = new Map();
  rows = [];
  /**
   * @param {Control} control
   * @param {(value: Value) => Promise<unknown>} change
   * @param {(setup: Setup) => Value} value
   */
  const add = (control, change, value) => {
    const name = control.group;
    if (!name) return;
    if (!groups.has(name)) groups.set(name, make("div", { role: "group", "aria-label": name }));
    const row = { field: field(control, change), value };
    groups.get(name)?.append(row.field.element);
    rows.push(row);
    return row.field.element;
  };
  for (const control of latest.controls) {
    const { name } = control;
    const element = add(
      control,
      (value) => ask("change", { settings: { [name]: value } }),
      ({ settings }) => settings[name],
    );
    const mute = latest.controls.find((each) => `${each.name}_db` === `mute_${name}`);
    if (mute) element?.append(muteButton(mute));
    if (name === "song") element?.append(addSongButton());
  }
  shownBackend = backendOf(latest.setup);
  for (const [name, list, group, label, unset] of PORTS) {
    const ports = latest.devices?.ports[shownBackend]?.[list] ?? [];
    const choices = ports.map((port) => ({ value: port, label: port }));
    if (list === "midi_in") choices.push({ value: "virtual", label: "A port of Chordwire's own" });
    add(
      { name, group, label, unset, choices, kind: "choice", nullable: true },
      (value) => ask("prefer", { devices: { [name]: value } }),
      ({ devices }) => devices[name] || null,
    );
  }
  for (const [name, group, label, hint] of /** @type {const} */ ([
    ["send_clock", "MIDI", "Send MIDI clock", ""],
    ["record", "Input", "Keep the sound", "With each take: 9 MB a minute"],
  ])) {
    add(
      { name, group, label, hint, kind: "switch" },
      (value) => ask("prefer", { [name]: value }),
      (setup) => setup[name],
    );
  }
  const usualPedals = "Controllers 80 to 83 tap, mute, count in and keep the verse";
  add(
    {
      name: "pedals",
      group: "MIDI",
      label: "Pedals",
      kind: "text",
      nullable: true,
      unset: "As in 20=tap",
      hint: usualPedals,
    },
    (pedals) => ask("prefer", { pedals }),
    ({ pedals }) => pedals,
  );
  const inMs = /** @type {const} */ ({
    group: "Input",
    kind: "number",
    unit: "ms",
    nullable: true,
  });
  add(
    { ...inMs, name: "latency", label: "Extra latency", unset: "None", hint: "See Sound check" },
    (latency) => ask("prefer", { devices: { latency } }),
    ({ devices }) => devices.latency,
  );
  if (shownBackend !== "jack") {
    add(
      { ...inMs, name: "buffer", label: "Buffer", unset: "Smallest", hint: "More ends dropouts" },
      (value) => ask("prefer", { buffer_ms: value }),
      (setup) => setup.buffer_ms,
    );
  }
  rebuild(byId("panel-groups"), [...groups.values()]);

  /** @param {Value} chosen */
  const showGroup = (chosen) => {
    shownGroup = String(chosen);
    for (const [name, group] of groups) group.hidden = name !== chosen;
  };
  const names = [...groups.keys()].map((name) => ({ value: name, label: name }));
  segments(byId("panel-tabs"), names, showGroup).show(shownGroup);
  showGroup(shownGroup);
  show(latest.setup);
}

/** @param {Control} control */
function muteButton({ name, label }) {
  const element = make("button", { "aria-label": label }, "Mute");
  element.onclick = () => act("change", { settings: { [name]: !latest.setup?.settings[name] } });
  const showMuted = (/** @type {Value} */ muted) => (element.ariaPressed = String(muted));
  rows.push({ field: { element, show: showMuted }, value: ({ settings }) => settings[name] });
  return element;
}

/** @param {Setup} setup */
function backendOf(setup) {
  return String(setup.devices.backend ?? "portaudio").toLowerCase();
}

/** @param {Setup} setup */
function show(setup) {
  for (const row of rows) row.field.show(row.value(setup));
}

on("controls", build);
on("devices", build);
on("setup", (setup) => (backendOf(setup) === shownBackend ? show(setup) : build()));
on("run", ({ state }) => {
  if (state !== (playing ? "stopped" : "playing")) return;
  playing = !playing;
  setOpen(playing && WIDE.matches);
});

const toggle = () => setOpen(Boolean(panel.hidden));
for (const button of toggles) button.addEventListener("click", toggle);
addShortcuts("play", { keys: ["s"], does: "Show or hide the settings", run: toggle });
setOpen(false);
