// Before playing: the microphone, the instrument, Start, and the sound check.

/** @import { Input } from "./messages.js" */
import { addSongButton } from "./chart.js";
import { act, ask, latest, on } from "./connection.js";
import { field, rebuild } from "./controls.js";
import { byId, icon, make, sentence, setText, showNote } from "./dom.js";
import { meter } from "./meter.js";
import { addShortcuts } from "./shortcuts.js";
import { addressOf, inSight, onMove } from "./views.js";

/** @type {Record<string, string | undefined>} */
const INSTRUMENTS = {
  voice: "Sing, hum or whistle",
  solo: "Wind, brass or strings",
  bass: "Electric or upright",
  guitar: "Acoustic or electric",
  piano: "Or any keyboard",
  ensemble: "Several players",
};
const VERDICTS = { ok: "Good", warning: "Mind", fault: "Mend" };

/** @type {{input: Input, radio: HTMLInputElement}[]} */
let inputs = [];
/** @type {((peak: number) => void)[]} */
let meters = [];
/** @type {import("./controls.js").Field | undefined} */
let song;
let watching = false;

/** The microphone is open only while someone can see its meter. */
function watch() {
  const wanted = Boolean(latest.connected) && inSight("play") && latest.run?.state === "stopped";
  if (wanted !== watching && latest.connected) act("watch_inputs", { watching: wanted });
  watching = wanted;
}

/**
 * A radio button in the shape of a tile, with its instrument's picture.
 * @param {import("./messages.js").Choice} choice
 * @param {() => unknown} onchange
 */
function instrumentTile({ value, label }, onchange) {
  const factory = INSTRUMENTS[String(value)];
  return make(
    "label",
    { className: "option tile" },
    make("input", { type: "radio", name: "instrument", value: String(value), onchange }),
    icon(factory ? String(value) : "own"),
    make("strong", {}, label),
    make("span", { className: "faint" }, factory ?? "Your own preset"),
  );
}

function showChosen() {
  const { devices = {}, settings = {} } = latest.setup ?? {};
  for (const { input, radio } of inputs) {
    radio.checked = input.input === devices.input && input.channel === (devices.channel ?? 1);
  }
  for (const radio of byId("instruments").querySelectorAll("input")) {
    radio.checked = radio.value === settings.preset;
  }
  song?.show(settings.song ?? null);
}

/** @param {Input} input */
function choose({ backend, input, channel }) {
  return ask("prefer", { devices: { backend, input, channel } });
}

/**
 * With no input chosen, the first is the system's default.
 * @param {string} action
 */
async function withAnInput(action) {
  if (inputs.length && !latest.setup?.devices.input) await choose(inputs[0].input);
  await act(action);
}

on("devices", (devices) => {
  [inputs, meters] = [[], []];
  const cards = (devices?.inputs ?? []).map((input) => {
    const radio = make("input", { type: "radio", name: "input", onchange: () => choose(input) });
    const bar = make("span", { className: "meter", hidden: !input.metered }, make("i"));
    inputs.push({ input, radio });
    if (input.metered) meters.push(meter(bar));
    const name = make("strong", {}, input.name);
    const detail = make("span", { className: "faint" }, input.detail);
    return make("label", { className: "option source" }, radio, name, detail, bar);
  });
  rebuild(byId("inputs"), cards);
  const none = ["No microphone was found. Plug one in, and look again", ...(devices?.faults ?? [])];
  const note = !devices ? ["Looking for microphones…"] : cards.length ? [] : none;
  showNote(byId("inputs-note"), note.map(sentence).join(" "));
  showChosen();
});

on("levels", ({ peaks, cure }) => {
  meters.forEach((show, index) => show(peaks[index] ?? 0));
  showNote(byId("inputs-note"), cure && `Every input is silent. ${cure}`);
});

on("controls", (controls) => {
  const presets = controls.find(({ name }) => name === "preset")?.choices ?? [];
  const tiles = presets.map((choice) =>
    instrumentTile(choice, () => act("change", { settings: { preset: choice.value } })),
  );
  rebuild(byId("instruments"), tiles);
  const control = controls.find(({ name }) => name === "song");
  song = control && field(control, (value) => ask("change", { settings: { song: value } }));
  song?.element.append(addSongButton());
  rebuild(byId("welcome-song"), song ? [song.element] : []);
  showChosen();
});

on("setup", showChosen);

on("run", ({ state, progress, error, take }) => {
  byId("welcome").hidden = state === "playing" || state === "stopping";
  byId("start").ariaBusy = String(state === "starting");
  setText(byId("start-progress"), progress || (state === "starting" ? "Starting…" : ""));
  showNote(byId("run-error"), error && `The engine has stopped: ${error}`);
  byId("last-take").hidden = !take;
  byId("open-last-take", HTMLAnchorElement).href = addressOf("takes", take);
  watch();
});

on("sound_check", ({ prompt, findings }) => {
  const checking = prompt !== null;
  byId("sound-check").hidden = false;
  byId("start", HTMLButtonElement).disabled = checking;
  setText(byId("check-sound"), checking ? "Stop the check" : "Sound check");
  showNote(byId("check-prompt"), prompt ?? "");
  const rows = findings.map(({ verdict, topic, detail, cure }) =>
    make(
      "li",
      { className: verdict },
      make("span", { className: "verdict" }, VERDICTS[verdict]),
      make("strong", {}, topic),
      make("span", {}, sentence(detail), make("span", { className: "cure" }, cure)),
    ),
  );
  byId("findings").replaceChildren(...rows);
  if (checking) byId("sound-check").scrollIntoView({ block: "nearest" });
});

on("connected", watch);
onMove(watch);
setText(byId("inputs-note"), "Looking for microphones…");
byId("look-again").onclick = () => act("look_again");
byId("start").onclick = () => withAnInput("start");
byId("check-sound").onclick = () =>
  latest.sound_check?.prompt ? act("stop") : withAnInput("check_sound");
addShortcuts("play", { keys: ["Enter"], does: "Start", run: () => byId("start").click() });
