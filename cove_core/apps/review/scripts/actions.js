// What the keys and buttons do.
import { changesOf, hasChanges, save, store } from "./decisions.js";
import { decide, undoable } from "./drawing.js";
import { closeEditor, edit, keep, typed } from "./editor.js";
import { move, show, showUndecided } from "./list.js";
import { choose, zoomBy } from "./source.js";
import { $, rows, say, state } from "./state.js";
import { downloadTable } from "./table.js";

const ACTIONS = {
  accept() {
    const changes = changesOf(state.answer);
    if (!hasChanges(changes) && state.answer.verdict === "fail") return say("This has no usable value. Correct or reject it.");
    const kind = hasChanges(changes) ? "correct" : "accept";
    if (state.answer.decision?.kind !== kind) decide({ kind, ...changes });
    goOn();
  },
  reject() {
    decide({ kind: "reject", ...changesOf(state.answer) }); // the person may yet change their mind
    goOn();
  },
  undo() {
    if (!undoable.length) return say("There is nothing to undo.");
    const [answer, decision] = undoable.pop();
    store(answer, decision);
    show(answer);
    say(`${answer.id}: undone`);
  },
  clear: () => decide(null),
  edit: () => edit(state.row),
  fix: () => edit(state.row, state.row?.dataset.suggestion),
  rewrite: () => edit(),
  next: () => move(1),
  previous: () => move(-1),
  undecided: showUndecided,
  down: () => moveRow(1),
  up: () => moveRow(-1),
  search: () => $("#search").select(),
  help: () => $("dialog").showModal(),
  keep() {},
  table: downloadTable,
  save,
};
const WHILE_EDITING = { cancel: closeEditor, larger: () => zoomBy(1.5), smaller: () => zoomBy(1 / 1.5) };
const LETTERS = {
  a: "accept", r: "reject", e: "edit", f: "fix", w: "rewrite", x: "clear", u: "undo", j: "next", k: "previous",
  n: "undecided", s: "save", t: "table", "/": "search", "+": "larger", "=": "larger", "-": "smaller", "?": "help",
};
const ARROWS = { ArrowDown: "down", ArrowUp: "up" };

function goOn() {
  if (!move(1)) showUndecided();
}

function moveRow(step) {
  choose(rows()[rows().indexOf(state.row) + step] ?? state.row);
  state.row?.focus();
}

export function act(name) {
  if (name in WHILE_EDITING) WHILE_EDITING[name]();
  else if (keep()) ACTIONS[name]();
}

export function actionFor(event) {
  const key = event.key.toLowerCase();
  if (event.isComposing || event.altKey || $("dialog").open) return null;
  if (event.ctrlKey || event.metaKey) return key === "s" ? "save" : null;
  if (event.target.matches("input, select")) return null;
  if (state.editing) {
    if (key === "escape") return "cancel";
    return key === "enter" && !event.shiftKey && event.target === typed ? "keep" : null;
  }
  if (event.key in ARROWS) return state.row && !event.target.closest("nav, .cove-passages") ? ARROWS[event.key] : null;
  // A key that is held down must not decide answers that nobody has seen.
  if (event.repeat && !"jk".includes(key)) return null;
  return $("#letters").checked ? LETTERS[key] : null;
}
