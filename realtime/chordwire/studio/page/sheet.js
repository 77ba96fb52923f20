// The engraved lead sheet. Each page is a picture, so nothing in it can run.

/** @import { Take } from "./messages.js" */
import { ask } from "./connection.js";
import { byId, make, sentence } from "./dom.js";

let shown = "";
/** @type {Promise<unknown>} */
let ready = Promise.resolve();

/**
 * Resolves once the pages can be printed.
 * @param {Take} take
 */
export function showSheet({ name, title, revision }) {
  const wanted = `${revision} ${name}`;
  if (wanted === shown) return ready;
  const sheet = byId("sheet");
  const note = (/** @type {string} */ text) =>
    sheet.replaceChildren(make("p", { className: "faint", role: "status" }, text));
  if (!shown.endsWith(` ${name}`)) note("Engraving…");
  shown = wanted;
  ready = ask("engrave_take", { name }).then(
    async (/** @type {string[]} */ pages) => {
      const pictures = pages.map((page, index) => {
        const src = URL.createObjectURL(new Blob([page], { type: "image/svg+xml" }));
        return make("img", { src, alt: `${title}, page ${index + 1}` });
      });
      await Promise.allSettled(pictures.map((picture) => picture.decode()));
      if (wanted !== shown) return;
      for (const old of sheet.querySelectorAll("img")) URL.revokeObjectURL(old.src);
      sheet.replaceChildren(...pictures);
    },
    (error) => wanted === shown && [note(sentence(error.message)), (shown = "")],
  );
  return ready;
}
