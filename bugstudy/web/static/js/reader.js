// The evidence pane: fetching an item ahead of time, and a long diff as it scrolls into view.

import { get } from "./api.js";
import { $, button, el, fill } from "./dom.js";

const MOST_KEPT = 6;
const reader = $("#reader");
const fetched = new Map();

/** An item's evidence, which holds no labels and so can be fetched before it is wanted. */
export function evidence(id) {
  if (!fetched.has(id)) {
    const answer = get(`items/${id}/evidence`);
    answer.catch(() => fetched.delete(id));
    fetched.set(id, answer);
    if (fetched.size > MOST_KEPT) fetched.delete(fetched.keys().next().value);
  }
  return fetched.get(id);
}

/** Once the screen is drawn, fetch the item that `findId` names. If that fails, it loads later. */
export function fetchAhead(findId) {
  const fetchIt = async () => {
    const id = await findId();
    if (id) await evidence(id);
  };
  requestAnimationFrame(() => setTimeout(() => fetchIt().catch(() => {}), 20));
}

const nearby = new IntersectionObserver(
  (entries) => entries.filter((each) => each.isIntersecting).forEach(({ target }) => load(target)),
  { root: reader, rootMargin: "1200px 0px" },
);

// A page that holds tens of thousands of rows stalls, so slices left far behind are dropped.
const withinReach = new IntersectionObserver(
  (entries) => entries.filter((each) => !each.isIntersecting).forEach(unload),
  { root: reader, rootMargin: "20000px 0px" },
);
const sources = new WeakMap();

function unload({ target: slice, boundingClientRect: { height } }) {
  withinReach.unobserve(slice);
  if (height) slice.style.minHeight = `${height}px`;
  fill(slice).dataset.src = sources.get(slice);
  nearby.observe(slice);
}

async function load(slice) {
  nearby.unobserve(slice);
  const { src, path, start } = slice.dataset;
  try {
    slice.innerHTML = (await get(src, { path, start })).html;
    delete slice.dataset.src;
    slice.style.minHeight = "";
    sources.set(slice, src);
    if (slice.isConnected) withinReach.observe(slice);
  } catch (error) {
    const retry = button("Try again", () => load(slice));
    fill(slice, el("div.notice.bad", {}, el("p", {}, error.message), retry));
  }
}

/** `html` comes from the server's templates, which escape all mined text. */
export function showEvidence(html) {
  nearby.disconnect();
  withinReach.disconnect();
  $("#evidence").innerHTML = html;
  for (const slice of reader.querySelectorAll(".slice")) {
    slice.style.setProperty("--rows", slice.dataset.rows);
    if (slice.dataset.src) nearby.observe(slice);
  }
  for (const link of reader.querySelectorAll("[data-jump]")) {
    link.onclick = () => $(link.dataset.jump, reader).scrollIntoView();
  }
  reader.scrollTop = 0;
  reader.focus({ preventScroll: true });
}

export function showMessage(title, text, ...actions) {
  nearby.disconnect();
  withinReach.disconnect();
  fill($("#evidence"), el("div.empty", {}, el("h1", {}, title), el("p", {}, text), actions));
  reader.focus();
}

function toNextPart() {
  const below = reader.getBoundingClientRect().top + 40;
  const parts = [...reader.querySelectorAll(".changes, .discussion")];
  const before = reader.scrollTop;
  parts.find((part) => part.getBoundingClientRect().top > below)?.scrollIntoView();
  if (reader.scrollTop === before) reader.scrollTop = 0;
}

function unfoldAll() {
  const folds = [...reader.querySelectorAll("details")];
  const open = folds.some((fold) => !fold.open);
  for (const fold of folds) fold.open = open || fold.hasAttribute("data-open");
}

export const readerKeys = {
  j: () => reader.scrollBy(0, reader.clientHeight / 4),
  k: () => reader.scrollBy(0, -reader.clientHeight / 4),
  d: toNextPart,
  D: unfoldAll,
};
