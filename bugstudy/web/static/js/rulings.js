// The rulings page: the raters' verdicts side by side, and the judge's own with its reason.

import { get, query } from "./api.js";
import { $, button, el, number, plural } from "./dom.js";
import { fetchAhead } from "./reader.js";
import { searchDialog } from "./search.js";
import { Workbench, remember, say, showProgress } from "./workbench.js";

let copied = -1;

const search = searchDialog({
  find: (text) => get("disputes", { text }),
  open: (id) => open({ id }),
});
const bench = new Workbench("ruling", {
  keys: { Enter: rule, s: pass, c: () => copy(copied + 1), "/": search },
});

async function show({ turn, progress }, { replace = false } = {}) {
  const { done, total, withheld } = progress;
  showProgress(progress, `${number(done)} of ${number(total)} ruled`);
  remember(query({ item: turn?.ref }), { replace });
  if (!turn) {
    const summary = total
      ? `${plural(total, "dispute")} ruled.`
      : "An item comes here when its raters disagree.";
    const blind = withheld ? " Items of a blind round stay hidden until you have finished it." : "";
    return bench.showNothing(
      "No open disputes",
      summary + blind,
      total > 0 && button("Look back", search),
    );
  }
  const kept = await bench.show(turn);
  copied = -1;
  $("#above").innerHTML = turn.comparison;
  $("#reason").value = kept?.reason ?? turn.reason;
  document
    .querySelectorAll("#above [data-copy]")
    .forEach((each, at) => (each.onclick = () => copy(at)));
  bench.form.insistOn(turn.undecided);
  fetchAhead(() => turn.upcoming);
}

function open(which, options) {
  return bench.exclusively("The dispute did not load.", async () =>
    show(await get("disputes/turn", which), options),
  );
}

function copy(position) {
  if (!bench.turn || bench.busy) return;
  copied = position % bench.turn.raters.length;
  const { name, verdict } = bench.turn.raters[copied];
  bench.form.adopt(verdict);
  say(`Copied from ${name}`);
}

function pass() {
  if (bench.turn) open({ after: bench.turn.id });
}

function rule() {
  if (!bench.turn || bench.busy || !bench.complete()) return;
  const { id, ref } = bench.turn;
  const reason = $("#reason").value.trim();
  if (!reason) {
    $("#reason").focus();
    return say(el("b.minus", {}, "Give the reason for your ruling."));
  }
  bench.save(
    `disputes/${id}/ruling`,
    { reason },
    {
      retry: rule,
      discard: () => open({ id }),
      async then(answer) {
        await show(answer);
        if (!bench.unsaved) say(`Ruled on ${ref}`);
      },
    },
  );
}

const followAddress = () =>
  open({ item: new URLSearchParams(location.search).get("item") }, { replace: true });

$("#save").onclick = rule;
$("#skip").onclick = pass;
$("#open-search").onclick = search;
$("#reason").oninput = () => bench.edited();
addEventListener("popstate", followAddress);
followAddress();
