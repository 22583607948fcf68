// Building elements. Strings always become text nodes, so users' text stays text.

export const $ = (selector, root = document) => root.querySelector(selector);

export function el(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value === true && !key.startsWith("aria-")) element.setAttribute(key, "");
    else if (value != null && (value !== false || key.startsWith("aria-"))) {
      element.setAttribute(key, value);
    }
  }
  return fill(element, ...children);
}

/** Replace an element's children; nested lists are flattened and empty values dropped. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export const kbd = (key) => el("kbd", {}, key);
export const button = (label, onclick, kind = "") =>
  el(`button${kind}`, { type: "button", onclick }, label);
export const number = (value) => value.toLocaleString("en");
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
