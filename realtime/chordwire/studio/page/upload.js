// Getting files to the server: by a drop or a dialog, with progress and a way to cancel.

import { latest } from "./connection.js";
import { make, toast } from "./dom.js";

/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/**
 * Send the files one after another.
 * @param {File[]} files
 * @param {string} route
 * @param {HTMLElement} list where their progress shows
 * @returns {Promise<string[]>} the names under which they were kept
 */
export async function upload(files, route, list) {
  const sent = files.map((file) => {
    const [request, cancelled] = [new XMLHttpRequest(), new AbortController()];
    const bar = make("progress", { max: file.size || 1, "aria-label": `Copying ${file.name}` });
    const cancel = make(
      "button",
      { className: "link", onclick: () => cancelled.abort() },
      "Cancel",
    );
    const row = make("li", { className: "upload" }, make("span", {}, file.name), cancel, bar);
    list.append(row);
    request.upload.onprogress = ({ loaded }) => (bar.value = loaded);
    cancelled.signal.onabort = () => [request.abort(), row.remove()];
    const name = queue
      .then(() => (cancelled.signal.aborted ? null : send(request, file, route)))
      .catch(toast)
      .finally(() => row.remove());
    queue = name;
    return name;
  });
  return (await Promise.all(sent)).filter((name) => typeof name === "string");
}

/**
 * `fetch` cannot tell how far an upload has come.
 * @param {XMLHttpRequest} request
 * @param {File} file
 * @param {string} route
 * @returns {Promise<string | null>}
 */
function send(request, file, route) {
  return new Promise((resolve, reject) => {
    const limit = latest.takes?.limit_bytes ?? Infinity;
    if (file.size > limit) throw new Error(`${file.name} is over the limit of ${gigabytes(limit)}`);
    request.onabort = () => resolve(null);
    request.onerror = () => reject(new Error(`${file.name} could not be copied. Is it a folder?`));
    request.onload = () =>
      request.status === 200 ? resolve(request.response) : reject(new Error(request.response));
    request.open("POST", `${route}?${new URLSearchParams({ name: file.name })}`);
    request.send(file);
  });
}

/** @param {number} bytes */
export function gigabytes(bytes) {
  return `${bytes / 1e9} GB`;
}

/** @param {(files: File[]) => void} take */
export function chooseFiles(take) {
  const input = make("input", { type: "file", multiple: true });
  input.onchange = () => take([...(input.files ?? [])]);
  input.click();
}

/** @type {{wanted: (files: File[]) => boolean, take: (files: File[]) => void}[]} */
const catchers = [];

/**
 * Take files that are dropped anywhere in the window.
 * @param {(files: File[]) => boolean} wanted
 * @param {(files: File[]) => void} take
 */
export function onDrop(wanted, take) {
  catchers.push({ wanted, take });
}

addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  document.body.classList.remove("dropping");
  const files = [...(event.dataTransfer?.files ?? [])];
  if (!files.length) return;
  event.preventDefault();
  catchers.find(({ wanted }) => wanted(files))?.take(files);
});
