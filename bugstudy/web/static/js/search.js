// The dialog that finds an item. With nothing typed, it lists what `find` thinks most useful.

import { $, el, fill } from "./dom.js";

const TYPING_PAUSE_MS = 120;

/** `find(text)` gives `{caption, items}`. Returns the function that opens the dialog. */
export function searchDialog({ find, open }) {
  const dialog = $("#search");
  const input = $("input", dialog);
  let items = [];
  let at = 0;
  let shownFor = null;
  let timer;

  function choose(item) {
    dialog.close();
    open(item.id);
  }

  function draw() {
    const rows = items.map((item, position) =>
      el(
        "li",
        { role: "option", "aria-selected": position === at, onclick: () => choose(item) },
        el("span.ref", {}, item.ref),
        el("span.title", {}, item.title),
        item.state && el(`span.tag${item.done ? ".good" : ""}`, {}, item.state),
      ),
    );
    fill($("ul", dialog), rows);
    rows[at]?.scrollIntoView({ block: "nearest" });
  }

  async function look() {
    clearTimeout(timer);
    const text = input.value;
    const found = await find(text.trim()).catch((error) => ({ caption: error.message, items: [] }));
    if (text !== input.value) return;
    [items, at, shownFor] = [found.items, 0, text];
    $(".caption", dialog).textContent = found.caption;
    draw();
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(look, TYPING_PAUSE_MS);
  });
  input.addEventListener("keydown", async (event) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!by && event.key !== "Enter") return;
    event.preventDefault();
    if (shownFor !== input.value) await look();
    if (!items.length || shownFor !== input.value) return;
    if (!by) return choose(items[at]);
    at = (at + by + items.length) % items.length;
    draw();
  });

  return () => {
    [input.value, items, shownFor] = ["", [], null];
    draw();
    dialog.showModal();
    look();
  };
}
