// Every setting, and the routing, beside the stage.

/** @import { Control, Setup, Value } from "./messages.js" */
/** @import { Field } from "./controls.js" */
import { addSongButton } from "./chart.js";
import { act, ask, latest, on } from "./connection.js";
import { field, rebuild, segments } from "./controls.js";
import { byId, make } from "./dom.js";
import { routingControls } from "./routing.js";
import { addShortcuts } from "./shortcuts.js";

// Below this the panel takes room from the stage that it cannot spare.
const WIDE = matchMedia("(min-width: 1040px)");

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
  const midiPorts = [];
  const ports = latest.devices?.ports[shownBackend];
  for (const { ofDevices, ...control } of routingControls(ports, shownBackend === "jack")) {
    const { name } = control;
    const element = add(
      control,
      (value) => ask("prefer", ofDevices ? { devices: { [name]: value } } : { [name]: value }),
      (setup) => Reflect.get(ofDevices ? setup.devices : setup, name) || null,
    );
    // The ports are what people come to this group for.
    if (control.group === "MIDI" && ofDevices) midiPorts.push(element ?? "");
  }
  const look = make("button", { className: "link hint" }, "Look for ports again");
  look.onclick = () => act("look_again");
  groups.get("MIDI")?.prepend(...midiPorts, look);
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
