// While playing: the chord, the dials, the roll and the pads.

/** @import { Frame } from "./messages.js" */
import { act, latest, on } from "./connection.js";
import { byId, clock, make, setText, showNote } from "./dom.js";
import { LiveRoll } from "./live-roll.js";
import { meter } from "./meter.js";
import { addShortcuts, within } from "./shortcuts.js";
import { inSight } from "./views.js";

// Twenty missed frames; loading a preset takes far less.
const STALL_MS = 1000;
const NONE = "–";

/** A pad switches a setting, or presses one of the engine's actions. Some need a song, or none. */
const PADS = [
  {
    key: "v",
    label: "Keep verse",
    does: "Follow the verse just sung",
    action: "verse",
    song: false,
  },
  {
    key: "g",
    label: "Count in",
    does: "Count the song in, or stop it",
    action: "start",
    song: true,
  },
  { key: "l", label: "Loop", does: "Loop this section, or play on", action: "section", song: true },
  { key: "h", label: "Hold", does: "Hold the chord", setting: "hold" },
  { key: "t", label: "Tap", does: "Tap the tempo", action: "tap" },
  { key: "n", label: "New take", does: "Keep this take, and begin another", action: "take" },
  { key: "m", label: "Mute", does: "Mute", setting: "mute" },
  { key: " ", label: "Panic", does: "End every note", action: "panic" },
];

const roll = new LiveRoll(byId("live-roll", HTMLCanvasElement));
const showLevel = meter(byId("level"));
let stallTimer = 0;
let heardAny = false;

/**
 * Set a name with its root large and the rest raised, as on a chart.
 * @param {HTMLElement} element
 * @param {string} name
 */
function showChord(element, name) {
  if (element.textContent === name) return;
  const [, letter, sign, rest] = /^(.?)([♭♯]?)(.*)$/.exec(name) ?? [];
  element.replaceChildren(letter, make("sup", {}, sign), make("small", {}, rest));
  element.classList.toggle("long", rest.length > 4);
}

/** @param {Frame} frame */
function showHarmony({ chord, next, note, held }) {
  const chordsOn = latest.setup?.settings.chords !== false;
  const name = (chordsOn ? chord : note) ?? "";
  heardAny ||= Boolean(name);
  // In a rest the last chord stays, dimmed.
  if (name || !heardAny) showChord(byId("chord"), name);
  byId("chord").ariaLabel = name ? `${chordsOn ? "Chord" : "Note"} ${name}` : "No chord";
  byId("chord").classList.toggle("held", held);
  byId("chord").classList.toggle("resting", !name);
  byId("invitation").hidden = heardAny;
  byId("coming").hidden = !(chord && next && next !== chord);
  showChord(byId("next-chord"), next ?? "");
}

/** @param {Frame} frame */
function showDials({ key, bpm, beat, beats_per_bar: count, tuner, reference_hz: referenceHz }) {
  setText(byId("key"), key ?? NONE);
  setText(byId("bpm"), String(bpm ?? NONE));
  const lamps = byId("beats");
  if (lamps.childElementCount !== (count ?? 4)) {
    lamps.replaceChildren(...Array.from({ length: count ?? 4 }, () => make("i")));
  }
  [...lamps.children].forEach((lamp, index) => lamp.classList.toggle("lit", index === beat));
  setText(byId("tuner-note"), tuner?.note ?? NONE);
  const offset = tuner && `${Math.abs(tuner.cents)} cents ${tuner.cents > 0 ? "sharp" : "flat"}`;
  setText(byId("tuner-cents"), tuner?.in_tune ? "In tune" : (offset ?? `A = ${referenceHz} Hz`));
  byId("tuner").classList.toggle("in-tune", Boolean(tuner?.in_tune));
  byId("needle").hidden = !tuner;
  byId("needle").style.translate = `${tuner?.cents ?? 0}%`;
}

/** @param {string} notice the engine's own, which comes first */
function showNotice(notice) {
  const muted = latest.setup?.settings.mute ? "Muted: no notes are sent. Press M to play on." : "";
  showNote(byId("notice"), notice || muted);
}

on("frame", (frame) => {
  roll.take(frame);
  setText(byId("take-time"), clock(frame.take_s));
  clearTimeout(stallTimer);
  stallTimer = setTimeout(showNotice, STALL_MS, "Waiting for the engine…");
  if (!inSight("play")) return;
  showHarmony(frame);
  showDials(frame);
  showLevel(frame.peak);
  showNotice(frame.notice);
  const delay = frame.delay_ms ? `Delay ${frame.delay_ms} ms · ` : "";
  const dropouts = frame.dropouts ? ` · Dropouts ${frame.dropouts}` : "";
  setText(byId("health"), `${delay}Load ${Math.round(100 * frame.load)} %${dropouts}`);
});

on("run", ({ state, route, warnings }) => {
  const playing = state === "playing" || state === "stopping";
  byId("stage").hidden = !playing;
  byId("on-air").hidden = state === "stopped";
  byId("stop").ariaBusy = String(state === "stopping");
  setText(byId("route"), route);
  heardAny &&= playing;
  // Such as a take that the disk would not hold, which only the end of a run can know.
  if (state === "stopped" && warnings.length) showNote(byId("run-warnings"), warnings.join(" "));
  else byId("run-warnings").hidden = true;
  if (!playing) setText(byId("take-time"), clock(0));
});

/** @param {string} setting */
function flip(setting) {
  return act("change", { settings: { [setting]: !latest.setup?.settings[setting] } });
}

for (const { key, label, does, setting, action, song } of PADS) {
  const run = () => (setting ? flip(setting) : act("press", { action }));
  const cap = key === " " ? "Space" : key.toUpperCase();
  const hint = make("kbd", { "aria-hidden": "true" }, cap);
  const pad = make("button", { onclick: run, title: does, "aria-keyshortcuts": cap }, label, hint);
  byId("pads").append(pad);
  addShortcuts("play", ...within("stage", { keys: [key], does, run }));
  pad.hidden = song === true;
  if (song !== undefined) on("chart", (chart) => (pad.hidden = Boolean(chart) !== song));
  if (action === "section") on("setup", ({ settings }) => (pad.ariaPressed = `${!!settings.loop}`));
  if (setting) on("setup", ({ settings }) => (pad.ariaPressed = String(settings[setting])));
}

byId("leave-song").onclick = () => act("change", { settings: { song: null } });
byId("stop").onclick = () => act("stop");
addShortcuts(
  "play",
  { keys: ["q"], does: "Stop, and keep the take", run: () => act("stop") },
  ...within(
    "stage",
    { keys: ["b"], does: "The click, on or off", run: () => flip("click") },
    { keys: ["x"], does: "Leave the song", run: () => byId("leave-song").click() },
    { keys: ["c"], does: "The band, on or off", run: () => flip("chords") },
    {
      keys: ["ArrowUp", "ArrowDown"],
      does: "Transpose",
      run(down) {
        const transpose = Number(latest.setup?.settings.transpose) + (down ? -1 : 1);
        return act("change", { settings: { transpose } });
      },
    },
  ),
);
