// The Train view: what to learn and from what, the wait, and the verdict.

/** @import { Training, Verdict } from "./messages.js" */
import { act, latest, on } from "./connection.js";
import { field, rebuild } from "./controls.js";
import { byId, icon, make, setText, showNote, showProgress, toast } from "./dom.js";
import { chooseFiles, onDrop, upload } from "./upload.js";
import { addressOf, onMove, place } from "./views.js";

const SUBJECTS = {
  instrument: {
    setting: "preset",
    base: "voice",
    name: "My instrument",
    help:
      "Chordwire can ask you for a few notes and a tune, which takes three minutes. " +
      "Or drop in recordings of you playing alone: the more, the better.",
    wait: "It takes a few minutes.",
  },
  style: {
    setting: "style",
    base: "general",
    name: "My songbook",
    help:
      "Drop in lead sheets that have both a melody and chords: MusicXML, ABC or MIDI. " +
      "Twenty songs are a good start.",
    wait: "It takes about a minute.",
  },
};
const MOST_LISTED = 30;

/** @type {keyof typeof SUBJECTS} */
let subject = "instrument";
let played = ""; // the instrument that is chosen in Play
let shownVerdict = "";
/** @type {{sound: HTMLAudioElement, button: HTMLElement}[]} */
let players = [];

function buildFields() {
  const chosen = SUBJECTS[subject];
  const choices = latest.controls?.find(({ name }) => name === chosen.setting)?.choices ?? [];
  const fields = /** @type {const} */ ([
    { name: "base", label: "Start from", kind: "choice", choices, hint: "The nearest to yours" },
    { name: "name", label: "Call it", kind: "text" },
  ]).map((control) => {
    const made = field(control, async (value) => (chosen[control.name] = String(value ?? "")));
    made.show(chosen[control.name]);
    return made.element;
  });
  rebuild(byId("train-fields"), fields);
  if (latest.training) show(latest.training);
}

/** @param {Training} training */
function show({ install, material, busy, error, verdict }) {
  byId("no-trainer").hidden = !install;
  setText(byId("trainer-command"), install);
  showNote(byId("train-error"), error);
  byId("train-form").hidden = Boolean(busy || verdict);
  byId("train-form").inert = Boolean(install);
  byId("train-busy").hidden = !busy;
  byId("verdict").hidden = !verdict;

  const files = material[subject];
  const more = files.length > MOST_LISTED ? [`and ${files.length - MOST_LISTED} more`] : [];
  const names = [...files.slice(0, MOST_LISTED), ...more];
  byId("material").replaceChildren(...names.map((name) => make("li", {}, name)));
  byId("clear-material").hidden = !files.length;
  byId("record-lesson").hidden = subject !== "instrument";
  byId("train", HTMLButtonElement).disabled = !files.length;
  setText(byId("material-help"), SUBJECTS[subject].help);
  setText(
    byId("train-help"),
    files.length ? SUBJECTS[subject].wait : "It needs something to learn from.",
  );

  setText(byId("train-prompt"), busy?.stage ?? "");
  showProgress(byId("train-progress", HTMLProgressElement), busy);
  byId("train-log").replaceChildren(...(busy?.log ?? []).map((line) => make("li", {}, line)));
  if (verdict && JSON.stringify(verdict) !== shownVerdict) showVerdict(verdict);
  if (!verdict) hush();
  shownVerdict = JSON.stringify(verdict);
}

/** @param {Verdict} verdict */
function showVerdict({ name, word, sentences, notes, table, sounds, kept }) {
  setText(byId("verdict-name"), name);
  setText(byId("verdict-word"), word);
  setText(byId("verdict-text"), sentences.join(" "));
  byId("verdict-notes").replaceChildren(...notes.map((note) => make("li", {}, note)));
  const rows = table.map((cells, row) =>
    make("tr", {}, ...cells.map((cell, column) => make(row && column ? "td" : "th", {}, cell))),
  );
  byId("scores").replaceChildren(...rows);
  hush();
  players = Object.entries(sounds).map(([label, address]) => player(label, address));
  byId("comparison").replaceChildren(...players.map(({ button }) => button));
  byId("use-result").hidden = !kept;
}

/**
 * A button that plays one of the sounds. It takes over at the place where the other was.
 * @param {string} label
 * @param {string} address
 */
function player(label, address) {
  const [sound, bar] = [new Audio(address), make("progress", { value: 0, "aria-hidden": "true" })];
  const button = make("button", { className: "option" });
  const showState = () => {
    button.replaceChildren(icon(sound.paused ? "play" : "pause"), label, bar);
    button.ariaPressed = String(!sound.paused);
  };
  button.onclick = () => {
    if (!sound.paused) return sound.pause();
    const other = players.find((each) => !each.sound.paused);
    if (other) sound.currentTime = other.sound.currentTime;
    hush();
    sound.play().catch((error) => error.name === "AbortError" || toast(error));
  };
  sound.onplay = sound.onpause = showState;
  sound.ontimeupdate = () => (bar.value = sound.currentTime / sound.duration || 0);
  showState();
  return { sound, button };
}

function hush() {
  for (const { sound } of players) sound.pause();
}

/** @param {File[]} files */
function add(files) {
  return upload(files, `training/${subject}`, byId("material-uploads"));
}

for (const radio of byId("train-form").querySelectorAll("input")) {
  radio.onchange = () => {
    subject = radio.value === "style" ? "style" : "instrument";
    buildFields();
  };
}
on("controls", buildFields);
on("setup", ({ settings }) => {
  if (settings.preset === played) return;
  SUBJECTS.instrument.base = played = String(settings.preset);
  buildFields();
});
on("training", show);
onMove(hush);
onDrop(() => place().view === "train", add);
byId("add-material").onclick = () => chooseFiles(add);
byId("clear-material").onclick = () => act("clear_material", { subject });
byId("record-lesson").onclick = () => act("record_lesson", { base: SUBJECTS.instrument.base });
byId("train").onclick = () => {
  const { base, name } = SUBJECTS[subject];
  act("train", { subject, base, name });
};
byId("cancel-training").onclick = byId("dismiss-result").onclick = () => act("stop_training");
byId("use-result").onclick = async () => {
  await act("use_trained");
  location.hash = addressOf("play");
};
