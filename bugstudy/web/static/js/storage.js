// What the browser remembers for this study and rater: unsaved input, and what can be undone.

import { settings } from "./api.js";

// A browser may refuse storage. The page then works on, with only what is in memory.
function store(area) {
  const memory = new Map();
  const name = (key) => `bugstudy:${settings.key}:${key}`;
  return {
    get(key) {
      try {
        return JSON.parse(window[area].getItem(name(key))) ?? memory.get(key);
      } catch {
        return memory.get(key);
      }
    },
    set(key, value) {
      memory.delete(key);
      try {
        if (value == null) window[area].removeItem(name(key));
        else window[area].setItem(name(key), JSON.stringify(value));
      } catch {
        memory.set(key, value);
      }
    },
  };
}

export const lasting = store("localStorage");
export const thisTab = store("sessionStorage");
