// Taking a decision on the answer on show, and drawing it.
import { changesOf, isDecided, store } from "./decisions.js";
import { drawRows } from "./rows.js";
import { $, $$, answers, counted, element, rows, say, state } from "./state.js";
import { WHOLE, editable, pathAt, readable } from "./values.js";

const STATES = { accept: "accepted", reject: "rejected", correct: "corrected", open: "still open" };
export const undoable = [];

export function decide(decision) {
  const { answer } = state;
  undoable.push([answer, answer.decision]);
  store(answer, decision && { ...decision, by: $("#name").value.trim() || undefined });
  drawDecision();
  say(`${answer.id}: ${STATES[decision?.kind] ?? "no decision"}`);
}

export function drawState(within, decision) {
  if (decision) within.dataset.decision = decision.kind;
  else delete within.dataset.decision;
  $(".state", within).textContent = STATES[decision?.kind] ?? "";
}

export function drawDecision() {
  const { answer } = state;
  const decided = answers.filter(isDecided).length;
  Object.assign($("progress"), { max: answers.length, value: decided });
  $("#count").textContent = `${counted(decided)} of ${counted(answers.length)} decided`;
  for (const place of [$("#heading"), answer.entry]) drawState(place, answer.decision);
  for (const old of $$(".correction")) old.remove();
  for (const old of $$(".corrected")) old.classList.remove("corrected");
  drawRows();
  const fields = new Map(rows().map((row) => [pathAt(row), $(".cove-value", row)]));
  for (const [path, json] of Object.entries(changesOf(answer).corrections)) {
    const field = fields.get(path);
    field?.classList.add("corrected");
    const shown = element("ins", "correction", path === WHOLE && !field ? editable(json) : readable(json));
    (field ?? $(".cove-answer .cove-heading")).after(shown);
  }
}
