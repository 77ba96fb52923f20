// The Takes view: the shelf, and whichever of the editor, a wait or an invitation is beside it.

/** @import { Listed, Take } from "./messages.js" */
import { isChart } from "./chart.js";
import { act, ask, latest, on } from "./connection.js";
import { rebuild } from "./controls.js";
import { byId, icon, make, setText, showNote, showProgress } from "./dom.js";
import { showTake } from "./editor.js";
import { chooseFiles, gigabytes, onDrop, upload } from "./upload.js";
import { addressOf, onMove, place } from "./views.js";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @type {string | null} */
let openName = null;
/** @type {Take | null} */
let take = null;
let refusal = "";
let [loading, stale] = [false, false];
let [shelved, lastRun] = ["", ""];

/** Fetch the open take. Changes that come meanwhile are worth one more fetch, not one each. */
async function load() {
  stale = true;
  if (loading) return;
  loading = true;
  while (stale && openName && latest.connected) {
    const name = openName;
    stale = false;
    const answer = await ask("open_take", { name }).catch((error) => error);
    if (name !== openName || !latest.connected) continue;
    [take, refusal] = answer instanceof Error ? [null, answer.message] : [answer, ""];
    showTake(take);
    show();
  }
  loading = false;
}

function move() {
  const { view, item } = place();
  if (view !== "takes") return showTake(take, { inSight: false });
  if (latest.connected) act("list_takes");
  if (item !== openName) {
    [openName, take, refusal] = [item, null, ""];
    showTake(null);
  }
  show();
  load();
}

function show() {
  const { takes = [], folder = "", limit_bytes: limit = 0 } = latest.takes ?? {};
  const listed = takes.find(({ name }) => name === openName);
  const error = refusal || listed?.error || "";
  const editing = take && !(listed?.busy && take.cells);
  byId("view-takes").classList.toggle("has-open", Boolean(openName));
  byId("no-take").hidden = Boolean(openName);
  byId("editor").hidden = !editing;
  byId("take-wait").hidden = !openName || Boolean(editing) || !(listed?.busy || error);
  setText(byId("wait-title"), listed?.title ?? openName ?? "");
  setText(byId("wait-stage"), listed?.busy?.stage ?? "");
  showProgress(byId("wait-progress", HTMLProgressElement), listed?.busy ?? null);
  showNote(byId("wait-error"), error);
  showNote(byId("take-notice"), error);
  byId("cancel-take").hidden = !listed?.busy;
  byId("retry-take").hidden = byId("remove-failed").hidden = !listed || Boolean(listed.busy);
  setText(byId("takes-folder"), `Kept in ${folder}`);
  setText(byId("upload-limit"), `WAV, MP3, M4A, FLAC, video and more, up to ${gigabytes(limit)}`);

  // Progress comes many times a second, and a click must not fall between two lists.
  const shelf = JSON.stringify([
    openName,
    takes.map((each) => [each.name, each.title, aside(each)]),
  ]);
  if (shelf !== shelved) rebuild(byId("take-list"), takes.map(row));
  shelved = shelf;
}

/** @param {Listed} listed */
function aside({ busy, error, made_s: madeS }) {
  return busy ? `${busy.stage}…` : error ? "Could not be opened" : WHEN.format(1000 * madeS);
}

/** @param {Listed} listed */
function row(listed) {
  const link = make(
    "a",
    {
      href: addressOf("takes", listed.name),
      ariaCurrent: listed.name === openName ? "true" : null,
    },
    icon(listed.has_sound ? "own" : "ensemble"),
    make("strong", {}, listed.title),
    make("span", { className: "faint" }, aside(listed)),
  );
  return make("li", {}, link);
}

/** @param {File[]} files */
async function add(files) {
  if (place().view !== "takes") location.hash = addressOf("takes");
  const [first] = await upload(files, "takes", byId("uploads"));
  if (first && place().view === "takes") location.hash = addressOf("takes", first);
}

/** @param {string} action one that closes the open take */
async function leave(action) {
  const name = openName;
  location.hash = addressOf("takes");
  await act(action, { name });
}

on("takes", show);
on("take_changed", ({ name }) => name === openName && load());
on("connected", (connected) => connected && move());
on("run", ({ state, take: name }) => {
  if (`${state} ${name}` !== lastRun) move();
  lastRun = `${state} ${name}`;
});
onMove(move);
onDrop(() => place().view === "takes", add);
onDrop((files) => place().view === "play" && !files.some(isChart), add);
byId("add-take").onclick = byId("choose-take").onclick = () => chooseFiles(add);
byId("cancel-take").onclick = () =>
  take ? act("cancel_take", { name: openName }) : leave("cancel_take");
byId("remove-failed").onclick = () => leave("remove_take");
byId("retry-take").onclick = () => act("cancel_take", { name: openName, keep: true }).then(load);
