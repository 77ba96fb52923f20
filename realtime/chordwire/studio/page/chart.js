// The song's chart, four bars to a line, with the cursor on the bar that is being played.

/** @import { Chart } from "./messages.js" */
import { latest, on } from "./connection.js";
import { byId, make, setText } from "./dom.js";
import { chooseFiles, onDrop, upload } from "./upload.js";
import { place } from "./views.js";

const STATES = {
  waiting: "Waiting for you",
  counting: "Counting in",
  playing: "",
  ended: "The end",
};

/** @type {HTMLElement[]} */
let bars = [];
let shown = "";

/**
 * Whether a file that is dropped on the Play view is a song, and not a take.
 * @param {File} file
 */
export function isChart({ name }) {
  return !latest.takes?.suffixes.some((suffix) => name.toLowerCase().endsWith(suffix));
}

/** @param {File[]} files */
function addSongs(files) {
  return upload(files, "songs", byId("song-uploads"));
}

export function addSongButton() {
  const onclick = () => chooseFiles(addSongs);
  return make("button", { className: "link hint", onclick }, "Add a chart or a lead sheet");
}

/** @param {Chart} chart */
function linesOf({ sections, line_starts: starts, has_pickup: hasPickup }) {
  const names = new Map(sections.map(({ bar, name }) => [bar, name]));
  return starts.map((first, line) => {
    const number = first + (hasPickup ? 0 : 1);
    const label = make("span", { className: "caption" }, names.get(first) || String(number || ""));
    return make("div", { className: "line" }, label, ...bars.slice(first, starts[line + 1]));
  });
}

on("chart", (chart) => {
  byId("song").hidden = !chart;
  byId("stage").classList.toggle("with-song", Boolean(chart));
  shown = "";
  bars = (chart?.bars ?? []).map((cells, number) =>
    make(
      "div",
      { className: "bar" },
      make("div", {}, ...cells.map((cell) => make("b", {}, cell))),
      Boolean(chart?.words.length) && make("p", {}, chart?.words[number] ?? ""),
    ),
  );
  setText(byId("song-title"), chart?.title ?? "");
  byId("chart").classList.toggle("with-words", Boolean(chart?.words.length));
  byId("chart").classList.toggle("with-names", Boolean(chart?.sections.some(({ name }) => name)));
  byId("chart").replaceChildren(...(chart ? linesOf(chart) : []));
});

on("frame", ({ place: here }) => {
  const now = JSON.stringify([here?.bar, here?.state, here?.loop]);
  if (!here || now === shown || place().view !== "play" || byId("stage").hidden) return;
  shown = now;
  const [first, end] = here.loop ?? [0, bars.length];
  bars.forEach((bar, number) => {
    bar.ariaCurrent = number === here.bar ? "step" : null;
    bar.classList.toggle("skipped", number < first || number >= end);
  });
  // With no melody to listen for, singing does not start it.
  const needsCount = here.state === "waiting" && !latest.chart?.has_melody;
  setText(byId("song-state"), needsCount ? "Press Count in" : STATES[here.state]);
  byId("chart").scrollTop = bars[here.bar]?.parentElement?.offsetTop ?? 0;
});

onDrop((files) => place().view === "play" && files.some(isChart), addSongs);
