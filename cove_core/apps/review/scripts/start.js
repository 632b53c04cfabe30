// Listening, and showing the first answer.
import { act, actionFor } from "./actions.js";
import { isDecided, load, storageKey, withStorage } from "./decisions.js";
import { drawDecision, drawState } from "./drawing.js";
import { edit, editor, fill, keep } from "./editor.js";
import { addEntries, filterList, listed, show } from "./list.js";
import { choose, wordsAt } from "./source.js";
import { $, answers, state } from "./state.js";
import { WHOLE } from "./values.js";

const NAME_KEY = "cove-review:name";

document.addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  act(action);
});

document.addEventListener("click", (event) => {
  const { target } = event;
  const action = target.closest("[data-do]")?.dataset.do;
  // The second click of a double click would decide the next answer unseen.
  if (action) return event.detail > 1 && ["accept", "reject"].includes(action) ? null : act(action);
  const words = wordsAt(event);
  if (words && state.editing && state.editing.path !== WHOLE) return fill(words);
  if (words && !state.editing && !getSelection().isCollapsed && state.row?.dataset.path) return edit(state.row, words);
  const mark = document.elementsFromPoint(event.clientX, event.clientY).find((one) => one.dataset?.rows);
  const chosen = mark ? $(`[data-row="${parseInt(mark.dataset.rows)}"]`) : target.closest(".cove-row");
  if (chosen && !editor.contains(target) && keep()) choose(chosen);
});

$("#finder").addEventListener("input", filterList);
$("#search").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && listed().length && keep()) show(listed()[0]);
});
$("#name").addEventListener("change", ({ target }) => withStorage((storage) => storage.setItem(NAME_KEY, target.value)));

addEventListener("storage", ({ key }) => {
  const answer = answers.find((one) => storageKey(one) === key);
  if (!answer) return;
  load(answer);
  drawState(answer.entry, answer.decision);
  drawDecision();
});

// A private window forgets its storage, so leaving with unsaved work always asks first.
addEventListener("beforeunload", (event) => {
  if (!state.isSaved || state.editing) event.preventDefault();
});

$("h1").textContent = document.title;
$("#name").value = withStorage((storage) => storage.getItem(NAME_KEY)) ?? "";
answers.forEach(load);
addEntries((answer) => keep() && show(answer));
state.isSaved = !answers.some((answer) => answer.decision);
show(answers.find((answer) => !isDecided(answer)) ?? answers[0]);
