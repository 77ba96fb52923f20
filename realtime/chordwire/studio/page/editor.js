// The open take. Every change is asked of the server, which saves it and says what follows.

/** @import { Field } from "./controls.js" */
/** @import { Note, Take } from "./messages.js" */
import { pickChord } from "./chord-picker.js";
import { act, ask, on } from "./connection.js";
import { field, rebuild, segments } from "./controls.js";
import { byId, clock, firstThat, make, placeUnder, setText, toast } from "./dom.js";
import { listenTo } from "./gestures.js";
import { showSheet } from "./sheet.js";
import { addShortcuts, within } from "./shortcuts.js";
import { TakeRoll } from "./take-roll.js";
import { Transport } from "./transport.js";
import { addressOf } from "./views.js";

const EXPORTS = [
  [".mid", "MIDI", "For a DAW: the notes and the band"],
  [".musicxml", "MusicXML", "For a notation program"],
  [".cho", "ChordPro", "For a songbook app"],
  [".wav", "WAV", "The mix, as you hear it now"],
];
const CONTROLS = ["key", "meter", "bpm", "transpose", "style", "pattern", "richness", "preset"];
const NUDGE_S = 0.05;
const ZOOM_STEP = 1.5;
const HELP = "Click a chord or a note to change it. Drag along the bar numbers to loop.";

/** @type {Take | null} */
let take = null;
/** @type {Map<string, Field>} */
let fields = new Map();
const roll = new TakeRoll((cell, button) => take && pickChord(take.name, cell, button));
const transport = new Transport(roll);
const title = byId("title", HTMLInputElement);

/**
 * @param {Take | null} next
 * @param {{inSight?: boolean}} [options]
 */
export function showTake(next, { inSight = true } = {}) {
  if (!inSight) return transport.pause();
  const isNew = next?.name !== take?.name;
  take = next;
  transport.follow(take);
  if (!take) return;
  if (isNew) showMode("roll");
  if (isNew || take.file_has_changed) loadWave(take);
  roll.show(take, isNew);
  choose(isNew ? null : (take.notes.find(([id]) => id === roll.chosen?.[0]) ?? null));
  if (isNew || document.activeElement !== title) title.value = take.title;
  setText(byId("facts"), take.facts);
  byId("file-changed").hidden = !take.file_has_changed;
  for (const [id, step] of Object.entries({ undo: take.undo, redo: take.redo })) {
    const button = byId(id, HTMLButtonElement);
    Object.assign(button, { disabled: !step, title: `${button.ariaLabel} ${step ?? ""}` });
  }
  showSettings();
  if (!byId("sheet").hidden) showSheet(take);
}

/** @param {Take} wanted */
async function loadWave({ name, has_sound: hasSound }) {
  roll.peaks = new Uint8Array();
  if (!hasSound) return;
  const response = await fetch(`takes/wave?${new URLSearchParams({ name })}`).catch(toast);
  const peaks = response?.ok ? await response.arrayBuffer() : new ArrayBuffer(0);
  if (take?.name === name) roll.peaks = new Uint8Array(peaks);
  roll.redraw();
}

function showSettings() {
  for (const [name, { element, show }] of fields) {
    element.hidden = name === "preset" && !take?.has_sound;
    show(take?.settings[name] ?? null);
  }
}

/** @param {{kind: string} & Record<string, unknown>} change */
function request(change) {
  return ask("edit_take", { name: take?.name, edit: change });
}

/** @param {{kind: string} & Record<string, unknown>} change */
async function edit(change) {
  if (!take) return;
  await request(change).catch((error) => [toast(error), showTake(take)]);
}

/** @param {Note | null} note */
function choose(note) {
  roll.chosen = note;
  const about = note && `${take?.note_names[note[3]]} at ${clock(note[1])}`;
  setText(byId("selection"), about ?? HELP);
  byId("selection").className = note ? "" : "faint";
  byId("note-tools").hidden = !note;
  roll.redraw();
}

/** @param {number} onwards 0 or 1 */
function chooseNeighbour(onwards) {
  const notes = take?.notes ?? [];
  const present = notes.findIndex(([id]) => id === roll.chosen?.[0]);
  const atCursor = firstThat(notes, ([, startS]) => startS >= transport.positionS);
  const note = notes[present < 0 ? atCursor + onwards - 1 : present + 2 * onwards - 1];
  if (note) chooseAndGo(note);
}

/** @param {Note | null} note */
function chooseAndGo(note) {
  choose(note);
  if (note && !transport.playing) transport.seek(note[1]);
}

/** @param {{semitones?: number, start_by_s?: number, end_by_s?: number}} move */
function moveNote(move) {
  return roll.chosen && edit({ kind: "move", note: roll.chosen[0], ...move });
}

function deleteNote() {
  return roll.chosen && edit({ kind: "delete", note: roll.chosen[0] });
}

function pickChordAtCursor() {
  const cell = take?.cells?.find(({ end_s: endS }) => endS > transport.positionS);
  if (!take || !cell) return;
  const button = byId("chord-lane").querySelector(`[data-start="${cell.start_s}"]`);
  pickChord(take.name, cell, button instanceof HTMLElement ? button : byId("transport"));
}

/** @param {unknown} mode */
function showMode(mode) {
  const sheet = mode === "sheet";
  for (const id of ["roll-box", "inspector", "zoom-in", "zoom-out"]) byId(id).hidden = sheet;
  byId("sheet").hidden = byId("print").hidden = !sheet;
  modes.show(String(mode));
  return sheet && take && showSheet(take);
}

/**
 * Show that a button's work is going on.
 * @param {HTMLElement} button
 * @param {Promise<unknown>} work
 */
async function whileBusy(button, work) {
  button.ariaBusy = "true";
  await work.catch(toast);
  button.ariaBusy = "false";
}

/** @param {string} suffix */
async function download(suffix) {
  byId("exports").hidePopover();
  const href = await ask("export_take", { name: take?.name, suffix, stems: transport.stems });
  make("a", { href, download: "" }).click();
}

async function printSheet() {
  await showMode("sheet");
  print();
}

const modes = segments(
  byId("take-modes"),
  [
    { value: "roll", label: "Roll" },
    { value: "sheet", label: "Lead sheet" },
  ],
  showMode,
);
showMode("roll");

on("controls", (controls) => {
  fields = new Map();
  for (const name of CONTROLS) {
    const control = controls.find((each) => each.name === name);
    if (!control) continue;
    const byEar = ["bpm", "preset"].includes(name) && { nullable: true, unset: "Find it by ear" };
    const worded = { ...control, hint: "", ...byEar };
    const change = (/** @type {unknown} */ value) =>
      request({ kind: "settings", settings: { [name]: value } });
    fields.set(name, field(worded, change, { eager: false }));
  }
  rebuild(
    byId("take-controls"),
    [...fields.values()].map(({ element }) => element),
  );
  showSettings();
});

listenTo(roll, {
  choose: chooseAndGo,
  seek: (timeS) => transport.seek(timeS),
  loopBars: (fromS, toS) => transport.loopBars(fromS, toS),
  add: (timeS, key) => edit({ kind: "add", start_s: timeS, key }),
  moved: ([, startS, endS, key], [, newStartS, newEndS, newKey]) =>
    moveNote({ semitones: newKey - key, start_by_s: newStartS - startS, end_by_s: newEndS - endS }),
});

byId("exports").append(
  ...EXPORTS.map(([suffix, format, purpose]) =>
    make(
      "button",
      { className: "bare", onclick: () => whileBusy(byId("export"), download(suffix)) },
      make("strong", {}, format),
      purpose,
    ),
  ),
);
byId("exports").addEventListener("toggle", () => placeUnder(byId("exports"), byId("export")));
byId("remove-take").onclick = async () => {
  const name = take?.name;
  location.hash = addressOf("takes");
  const folder = await act("remove_take", { name });
  if (folder) toast(`Moved to ${folder}`);
};
byId("sing-with").onclick = () => {
  const asked = ask("sing_with_take", { name: take?.name });
  whileBusy(
    byId("sing-with"),
    asked.then(() => (location.hash = addressOf("play"))),
  );
};
title.onchange = () => edit({ kind: "title", title: title.value });
title.addEventListener("keydown", ({ key }) => key === "Enter" && title.blur());

const zoom = (/** @type {number} */ closer) =>
  roll.zoom(closer ? ZOOM_STEP : 1 / ZOOM_STEP, transport.positionS);
const moveDownbeat = () => edit({ kind: "downbeat", time_s: transport.positionS });
const ACTIONS = {
  undo: () => edit({ kind: "undo" }),
  redo: () => edit({ kind: "redo" }),
  vary: () => whileBusy(byId("vary"), edit({ kind: "vary" })),
  print: printSheet,
  downbeat: () => whileBusy(byId("downbeat"), moveDownbeat()),
  "zoom-in": () => zoom(1),
  "zoom-out": () => zoom(0),
  "note-up": () => moveNote({ semitones: 1 }),
  "note-down": () => moveNote({ semitones: -1 }),
  "note-delete": deleteNote,
  "keep-edits": () => act("settle_take", { name: take?.name, keep_edits: true }),
  "start-afresh": () => act("settle_take", { name: take?.name, keep_edits: false }),
};
for (const [id, action] of Object.entries(ACTIONS)) byId(id).onclick = action;

const nudge = (/** @type {number} */ later) => (later ? NUDGE_S : -NUDGE_S);
addShortcuts(
  "takes",
  ...within(
    "roll-box",
    {
      keys: ["ArrowLeft", "ArrowRight"],
      does: "Choose a note",
      run: chooseNeighbour,
      repeats: true,
    },
    {
      keys: ["ArrowUp", "ArrowDown"],
      does: "Raise or lower it",
      run: (down) => moveNote({ semitones: down ? -1 : 1 }),
    },
    {
      keys: ["Shift+ArrowLeft", "Shift+ArrowRight"],
      does: "Shorten or lengthen it",
      run: (later) => moveNote({ end_by_s: nudge(later) }),
    },
    {
      keys: ["[", "]"],
      does: "Move it earlier or later",
      run: (later) => moveNote({ start_by_s: nudge(later), end_by_s: nudge(later) }),
    },
    { keys: ["Delete", "Backspace"], does: "Delete it", run: deleteNote },
    {
      keys: ["a"],
      does: "Add a note at the cursor",
      run: () => edit({ kind: "add", start_s: transport.positionS }),
    },
    { keys: ["c"], does: "Change the chord at the cursor", run: pickChordAtCursor },
    { keys: ["d"], does: "A bar starts at the cursor", run: moveDownbeat },
    { keys: ["-", "+", "="], does: "Zoom", run: zoom },
  ),
  { keys: ["Ctrl+z"], does: "Undo", run: ACTIONS.undo },
  { keys: ["Ctrl+Shift+z", "Ctrl+y"], does: "Redo", run: ACTIONS.redo },
  { keys: ["Ctrl+p"], does: "Print the lead sheet", run: () => take && printSheet() },
);
