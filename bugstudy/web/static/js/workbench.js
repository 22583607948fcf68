// What the labelling and rulings pages share: an item beside its form, and saving it safely.

import { get, post } from "./api.js";
import { $, button, el, fill } from "./dom.js";
import { draftOf, verdictOf } from "./draft.js";
import { Form } from "./form.js";
import { explain, nextTab, openCodebook, showTab } from "./guide.js";
import { listen } from "./keys.js";
import { evidence, readerKeys, showEvidence, showMessage } from "./reader.js";
import { lasting } from "./storage.js";

export const say = (text) => fill($("#status"), text);

export function complain(heading, text, ...actions) {
  const box = el("div.notice.bad", {}, el("p", {}, el("b", {}, heading), ` ${text}`), actions);
  fill($("#panel").hidden ? $("#trouble") : $("#failure"), box);
}

export class Workbench {
  /** The item on the screen, as the server described it; null when there is none. */
  turn = null;
  busy = false;
  schemes = new Map();
  form = new Form({ onChange: () => this.edited(), onPoint: explain });

  /** `kind` keeps a verdict's unsaved input apart from a ruling's. */
  constructor(kind, { keys, onEdit = () => {} }) {
    Object.assign(this, { kind, onEdit });
    const always = { ...readerKeys, "?": () => $("#help").showModal() };
    const codebook = () => this.turn && openCodebook(this.form.scheme, this.form.step?.column);
    listen(() => {
      if (this.busy) return always;
      return { ...(this.turn && this.form.keys), ...always, g: codebook, p: nextTab, ...keys };
    });
    $("#open-help").onclick = always["?"];
    $("#open-codebook").onclick = codebook;
    for (const tab of document.querySelectorAll("#guide [role=tab]")) {
      tab.onclick = () => showTab(tab.dataset.tab);
    }
  }

  /** Run one thing at a time, so that a key meant for this item never reaches the next. */
  async exclusively(heading, work) {
    if (this.busy) return;
    this.setBusy(true);
    try {
      await work();
    } catch (error) {
      say("");
      complain(
        heading,
        error.message,
        button("Try again", () => this.exclusively(heading, work)),
      );
    } finally {
      this.setBusy(false);
    }
  }

  setBusy(busy) {
    this.busy = busy;
    document.body.setAttribute("aria-busy", busy);
    for (const field of document.querySelectorAll("#panel textarea")) field.readOnly = busy;
  }

  async scheme({ project, taxonomy }) {
    const key = `${taxonomy} ${project}`;
    if (!this.schemes.has(key)) this.schemes.set(key, await get("taxonomy", { project }));
    return this.schemes.get(key);
  }

  /** Show an item. Input that was left unsaved on it comes back, and is returned. */
  async show(turn) {
    const [{ html }, scheme] = await Promise.all([evidence(turn.id), this.scheme(turn)]);
    const kept = lasting.get(this.draftKey(turn.id));
    // Old input is based on the version that it saw, so a newer verdict is noticed on saving.
    this.turn = turn;
    this.basedOn = kept?.version ?? turn.version;
    this.clear({ panel: true });
    showEvidence(html);
    this.form.open(scheme, kept?.draft ?? draftOf(turn.verdict));
    this.token = kept?.token ?? crypto.randomUUID();
    this.unsaved = Boolean(kept);
    if (kept) say("Your unsaved input is back.");
    document.title = `${turn.ref} · bugstudy`;
    document.body.dataset.item = turn.ref;
    return kept;
  }

  showNothing(title, text, ...actions) {
    this.turn = null;
    this.clear({ panel: false });
    showMessage(title, text, ...actions);
    document.title = "bugstudy";
    delete document.body.dataset.item;
  }

  clear({ panel }) {
    $("#panel").hidden = !panel;
    for (const id of ["#failure", "#trouble", "#above", "#status"]) fill($(id));
  }

  draftKey(id) {
    return `${this.kind}:${id}`;
  }

  keep(id, input) {
    lasting.set(this.draftKey(id), input);
  }

  edited() {
    // A retry repeats its token and is stored once. After an edit it is a new verdict.
    this.token = crypto.randomUUID();
    const stored = [draftOf(this.turn.verdict), this.turn.reason];
    this.unsaved =
      JSON.stringify([this.form.draft, $("#reason")?.value]) !== JSON.stringify(stored);
    this.keepInput();
    say("");
    this.onEdit();
  }

  keepInput() {
    const { form, basedOn: version, token } = this;
    const input = { draft: form.draft, reason: $("#reason")?.value, version, token };
    this.keep(this.turn.id, this.unsaved ? input : null);
  }

  /** Whether the form is whole. If not, the missing answer is asked for. */
  complete() {
    const missing = this.form.showGap();
    if (missing) {
      $("#reader").focus({ preventScroll: true });
      say(el("b.minus", {}, `${missing} is still missing.`));
    }
    return !missing;
  }

  /** Save the form; `then` gets the answer. `retry` and `discard` are offered on a failure. */
  async save(path, extra, { then, retry, discard }) {
    if (this.busy) return;
    const { form, basedOn, token } = this;
    const content = { ...extra, verdict: verdictOf(form.draft), based_on: basedOn, token };
    let answer;
    this.setBusy(true);
    say("Saving…");
    try {
      answer = await post(path, content);
    } catch (error) {
      return this.showFailure(error, retry, discard);
    } finally {
      this.setBusy(false);
    }
    this.unsaved = false;
    this.basedOn = answer.version;
    this.keepInput();
    await this.exclusively("Saved, but the next item did not load.", () => then(answer));
  }

  showFailure({ status, message, details }, retry, discard) {
    // Again, since another tab on this item clears what is kept when it saves.
    this.keepInput();
    say("Your input is kept.");
    if (details.version == null || status !== 409) {
      return complain("Not saved.", message, button("Try again", retry));
    }
    const saveAnyway = () => {
      this.basedOn = details.version;
      retry();
    };
    const keepTheirs = () => {
      this.keep(this.turn.id, null);
      discard();
    };
    complain(
      "Not saved.",
      message,
      button("Save this one", saveAnyway),
      button("Keep that one", keepTheirs),
    );
  }
}

export function showProgress({ done, total }, text) {
  const bar = el("progress", { value: done, max: total || 1, "aria-label": "Progress" });
  fill($("#progress"), bar, el("span", {}, text));
}

/** Put the item in the address, so that Back, reload and bookmarks work. */
export function remember(values, { replace }) {
  const address = `${location.pathname}?${values}`;
  if (address === location.pathname + location.search) return;
  history[replace ? "replaceState" : "pushState"](null, "", address);
}
