// The keyboard: one listener, which leaves typing and the browser's own shortcuts alone.

import { $ } from "./dom.js";

/** A step's options get these keys in turn. The letters are those that no command uses. */
export const OPTION_KEYS = "1234567890qweyozvfhl";

// Holding a key must not label, skip or undo a whole run of items.
const REPEATABLE = new Set(["j", "k", "ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"]);

function keyOf({ key, code, shiftKey }) {
  // On some layouts the digits need Shift. Caps Lock should change nothing.
  if (/^Digit\d$/.test(code) && !shiftKey) return code.at(-1);
  if (/^[a-z]$/i.test(key)) return shiftKey ? key.toUpperCase() : key.toLowerCase();
  return key;
}

/** `handlers()` gives the keys that apply at the moment. */
export function listen(handlers) {
  document.addEventListener("keydown", (event) => {
    const { target } = event;
    if (event.isComposing || $("dialog[open]")) return;
    const key = keyOf(event);
    if ((event.ctrlKey || event.metaKey || event.altKey) && key !== "Enter") return;
    if (target.matches("textarea, input, select")) {
      if (key === "Escape") return $("#reader").focus();
      if (key !== "Enter" || event.shiftKey || target.matches("select")) return;
    } else if (["Enter", " "].includes(key) && target.matches("a, button, summary")) {
      return;
    }
    const handler = handlers()[key];
    if (!handler) return;
    if (event.repeat && key !== " " && !REPEATABLE.has(key)) return event.preventDefault();
    if (handler() !== false) event.preventDefault();
  });

  // After a click on a fold or a button, Enter should still save, and not click it again.
  document.addEventListener("click", ({ target, detail }) => {
    const control = detail && target.closest("a, button, summary");
    if (control && control === document.activeElement && !control.closest("dialog")) {
      $("#reader").focus({ preventScroll: true });
    }
  });
}
