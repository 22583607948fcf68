// Drawing the verdict form.

import { $, button, el, fill, kbd } from "./dom.js";
import { OPTION_KEYS } from "./keys.js";

export const focusNote = () => $("#notes textarea").focus();

export function drawForm(form, { keepNotes = false } = {}) {
  const hadFocus = $("#form").contains(document.activeElement) && !$("#notes :focus");
  fill($("#kinds"), kinds(form));
  fill(
    $("#steps"),
    form.steps.map((step, position) => stepView(form, step, position)),
  );
  if (!keepNotes) fill($("#notes"), notes(form));
  const active = $("#steps .active");
  active?.scrollIntoView({ block: "nearest" });
  if (hadFocus) (active ?? $("#reader")).focus({ preventScroll: true });
}

function toggle(label, pressed, onclick, title) {
  return el("button.toggle", { type: "button", "aria-pressed": pressed, onclick, title }, label);
}

function kinds(form) {
  const { isBug, bugs } = form.draft;
  const several = bugs.length > 1;
  return [
    bugs.map((_, at) =>
      toggle(several ? `Bug ${at + 1}` : "Bug", isBug && at === form.bugAt, () => form.showBug(at)),
    ),
    toggle(["Not a bug ", kbd("n")], !isBug, () => form.toggleNotABug()),
    el("span.spacer"),
    isBug && several && button(["Remove ", kbd("⇧a")], () => form.removeBug(), ".quiet"),
    isBug && button([several ? "Add " : "Another bug ", kbd("a")], () => form.addBug(), ".quiet"),
  ];
}

function stepView(form, step, position) {
  const active = position === form.stepAt;
  const asking = active && form.wantsRunnerUp;
  return el(
    `section.step${active ? ".active" : ""}${step.nested ? ".nested" : ""}`,
    {
      role: "radiogroup",
      tabindex: 0,
      "aria-label": step.title,
      "aria-activedescendant": active && form.cursor != null && `option-${position}-${form.cursor}`,
      "data-column": step.column,
      // Tab moves between the steps. A click must not: it would redraw what is being clicked.
      onkeyup: ({ key }) => key === "Tab" && !active && form.goTo(position),
      onmouseleave: () => form.point(),
    },
    el(
      "header",
      {},
      el("h2", {}, asking ? "Runner-up" : step.title),
      el("span.spacer"),
      extras(form, step, position),
    ),
    el(
      "div.options",
      {},
      step.options.map((_, index) => optionView(form, step, position, index)),
    ),
  );
}

function extras(form, step, position) {
  const basis = (name, key, title) =>
    toggle(
      [`${name} `, kbd(key)],
      form.bug.symptom_basis === name,
      () => form.setBasis(name),
      title,
    );
  const isNone = !form.valueOf(step) && position < form.stepAt;
  return [
    position === 0 &&
      form.draft.isBug &&
      toggle(
        ["runner-up ", kbd("r")],
        form.wantsRunnerUp,
        () => form.askRunnerUp(),
        "Your second choice",
      ),
    step.column === "symptom" && [
      basis("stated", "t", "The report or the discussion says what happened"),
      basis("inferred", "i", "You worked it out from the change or its test"),
    ],
    step.optional && toggle(["none ", kbd("x")], isNone, () => form.choose(position, null)),
  ];
}

function optionView(form, step, position, index) {
  const option = step.options[index];
  const hint = form.hints[step.column]?.[option.name];
  const second = position === 0 && form.draft.isBug && form.bug.runner_up === option.name;
  const underCursor = position === form.stepAt && index === form.cursor;
  return el(
    `div.option${underCursor ? ".cursor" : ""}${second ? ".second" : ""}`,
    {
      id: `option-${position}-${index}`,
      role: "radio",
      "aria-label": option.name,
      "aria-checked": form.valueOf(step) === option.name,
      onclick: ({ shiftKey }) =>
        form.choose(position, option.name, shiftKey ? { runnerUp: true } : {}),
      onmousemove: () => form.point(step, option),
    },
    kbd(OPTION_KEYS[option.place ?? index] ?? "·"),
    el("span.name", {}, option.name),
    second && el("span.hint", {}, "2nd"),
    hint && !second && el("span.hint", { title: "Suggested" }, hint),
  );
}

function notes(form) {
  const { draft, bug } = form;
  const field = (owner, label) => {
    const oninput = ({ target }) => {
      owner.note = target.value;
      form.onChange();
    };
    return el(
      "textarea",
      { rows: 1, placeholder: label, "aria-label": label, oninput },
      owner.note,
    );
  };
  if (!draft.isBug) return field(draft, "Note (m)");
  return [field(bug, "Note on this bug (m)"), draft.note && field(draft, "Note on the item")];
}
