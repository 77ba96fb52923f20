// The frame around the views.

import { act, connect, latest, on } from "./connection.js";
import { byId, icon, showNote } from "./dom.js";
import "./panel.js";
import { addShortcuts, showShortcuts } from "./shortcuts.js";
import "./stage.js";
import "./takes.js";
import "./train.js";
import { addressOf, onMove, showView } from "./views.js";
import "./welcome.js";

const VIEWS = ["play", "takes", "train"];

for (const element of document.querySelectorAll("[data-icon]")) {
  element.prepend(icon(element.getAttribute("data-icon") ?? ""));
}

on("connected", (connected) => {
  byId("offline").hidden = connected;
  for (const main of document.querySelectorAll("main")) main.inert = !connected;
  if (!connected) byId("on-air").hidden = true;
});
on("tabs", (count) => (byId("other-tabs").hidden = count < 2));
on("setup", ({ theme, fault }) => {
  document.documentElement.dataset.theme = theme;
  byId("theme").ariaPressed = String(theme === "light");
  showNote(byId("setup-fault"), fault);
});

byId("theme").onclick = () =>
  act("prefer", { theme: latest.setup?.theme === "light" ? "dark" : "light" });
byId("show-keys").onclick = showShortcuts;
byId("close-keys").onclick = () => byId("keys", HTMLDialogElement).close();
addShortcuts(
  "",
  {
    keys: ["1", "2", "3"],
    does: "Play, Takes, Train",
    run: (index) => (location.hash = addressOf(VIEWS[index])),
  },
  { keys: ["?"], does: "This list", run: showShortcuts },
);

onMove(showView);
showView();
connect();
