// Adding and removing the rows of a list, such as an invoice's line items.
import { afterChanges, changesOf, corrected, isInNewRow } from "./decisions.js";
import { decide } from "./drawing.js";
import { edit, keep } from "./editor.js";
import { choose } from "./source.js";
import { $, $$, element, rows, state } from "./state.js";
import { WHOLE, isRecord, isWithin, outlineAt, pathAt, pathOf, stepsOf, valueAt } from "./values.js";

export function drawRows() {
  const { corrections, removed } = changesOf(state.answer);
  for (const old of $$("#report .rows")) old.remove();
  for (const row of $$("#report .added")) if (!(pathAt(row) in corrections)) row.remove();
  if (WHOLE in corrections) return;
  const shown = new Set(rows().map(pathAt));
  for (const path of Object.keys(corrections)) if (!shown.has(path) && isInNewRow(state.answer, path)) addField(path);
  const [items, lists] = [new Set(), new Map()];
  for (const row of rows().filter(pathAt)) {
    const [list, item] = placeOf(pathAt(row));
    row.classList.toggle("removed", removed.includes(item));
    if (item && !items.has(item)) addButton(row, removed.includes(item) ? "Restore" : "Remove", item, toggleRow);
    items.add(item);
    if (list) lists.set(list, row);
  }
  for (const [list, last] of lists) addButton(last, "Add a row to", list, addRow);
}

// The list that a field is in, or that it is, and its row there.
function placeOf(path) {
  const steps = stepsOf(path);
  const at = steps.findIndex(Number.isInteger);
  if (at >= 0) return [pathOf(steps.slice(0, at)), pathOf(steps.slice(0, at + 1))];
  const isList = outlineAt(state.answer, steps).items || Array.isArray(valueAt(corrected(state.answer), steps));
  return isList ? [path] : [];
}

function addButton(row, words, path, act) {
  const holder = element("span", "rows");
  holder.append(element("button", "", `${words} ${JSON.parse(path) || "the list"}`));
  holder.onclick = (event) => {
    event.stopPropagation();
    if (event.detail < 2 && keep()) act(path);
  };
  row.lastElementChild.append(holder);
}

function addField(path) {
  const [row, field] = [element("tr", "cove-row added"), element("td", "cove-field")];
  field.append(element("div", "cove-path", JSON.parse(path)), element("div", "cove-value"));
  row.append(element("th", "cove-number", "+"), field, element("td", ""));
  row.dataset.path = path;
  const last = rows().findLast((other) => pathAt(other) && isWithin(pathAt(other), placeOf(path)[0]));
  if (last) last.after(row);
  else $("#report tbody").append(row);
}

function toggleRow(item) {
  const changes = changesOf(state.answer);
  changes.removed = changes.removed.includes(item) ? changes.removed.filter((other) => other !== item) : [...changes.removed, item];
  decide(afterChanges(state.answer, changes));
}

function addRow(list) {
  const changes = changesOf(state.answer);
  const found = valueAt(corrected(state.answer, []), stepsOf(list));
  const others = Array.isArray(found) ? found : [];
  const steps = [...stepsOf(list), others.length];
  const keys = Object.keys(outlineAt(state.answer, steps).properties ?? others.find(isRecord) ?? {});
  const paths = keys.length ? keys.map((key) => pathOf([...steps, key])) : [pathOf(steps)];
  for (const path of paths) changes.corrections[path] = "null";
  decide(afterChanges(state.answer, changes));
  choose(rows().find((row) => pathAt(row) === paths[0]));
  edit(state.row);
}
