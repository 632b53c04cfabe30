// Each decision has its own entry in the browser's storage, so two tabs cannot undo each other.
// It has a `kind`, and the person's changes: `corrections` by path, and the paths of `removed` rows.
import { $, $$, answers, batch, download, say, state } from "./state.js";
import { WHOLE, isWithin, parse, pathAt, pathOf, stepsOf, valueAt, withValue } from "./values.js";

export function storageKey(answer) {
  return `cove-review:${answer.key}:${answer.answer}`;
}

export function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    $("#warning").hidden = false;
    return null;
  }
}

export function load(answer) {
  answer.decision = withStorage((storage) => JSON.parse(storage.getItem(storageKey(answer))));
}

export function store(answer, decision) {
  const key = storageKey(answer);
  withStorage((storage) => (decision ? storage.setItem(key, JSON.stringify(decision)) : storage.removeItem(key)));
  answer.decision = decision;
  state.isSaved = false;
}

export function changesOf(answer) {
  return { corrections: { ...answer.decision?.corrections }, removed: [...(answer.decision?.removed ?? [])] };
}

export function hasChanges({ corrections, removed }) {
  return Object.keys(corrections).length + removed.length > 0;
}

export function isDecided(answer) {
  return Boolean(answer.decision) && answer.decision.kind !== "open";
}

// Changes decide an answer only once no doubted field is left, and no new row is empty.
export function afterChanges(answer, changes) {
  if (!hasChanges(changes)) return null;
  const changed = [...Object.keys(changes.corrections), ...changes.removed];
  const isLeft = (row) => !changed.some((path) => isWithin(pathAt(row) ?? WHOLE, path));
  const waits = $$(".cove-row.cove-doubted", answer.template.content).some(isLeft);
  const isBlank = ([path, json]) => json === "null" && isInNewRow(answer, path) && !changes.removed.some((row) => isWithin(path, row));
  return { kind: waits || Object.entries(changes.corrections).some(isBlank) ? "open" : "correct", ...changes };
}

export function isInNewRow(answer, path) {
  const steps = stepsOf(path);
  const at = steps.findIndex((step) => typeof step === "number");
  return at >= 0 && valueAt(parse(answer.value), steps.slice(0, at + 1)) === undefined;
}

export function corrected(answer, removed = changesOf(answer).removed) {
  let data = parse(answer.value);
  for (const [path, json] of Object.entries(changesOf(answer).corrections)) data = withValue(data, stepsOf(path), parse(json));
  const inner = (a, b) => b.length - a.length || b.at(-1) - a.at(-1);
  for (const steps of removed.map(stepsOf).sort(inner)) {
    const list = steps.slice(0, -1);
    data = withValue(data, list, valueAt(data, list).filter((_, at) => at !== steps.at(-1)));
  }
  return data;
}

// In the file, a list that gained or lost a row is corrected as a whole.
function savedCorrections(answer) {
  const { corrections, removed } = changesOf(answer);
  const moved = [...removed, ...Object.keys(corrections).filter((path) => isInNewRow(answer, path))];
  const lists = moved.map(stepsOf).map((steps) => pathOf(steps.slice(0, steps.findIndex(Number.isInteger))));
  const single = Object.entries(corrections).filter(([path]) => !lists.some((list) => isWithin(path, list)));
  const whole = [...new Set(lists)].map((list) => [list, JSON.stringify(valueAt(corrected(answer), stepsOf(list)))]);
  return [...single, ...whole].map(([path, json]) => `${path}:${json}`);
}

function asJson(answer) {
  const { key, id, decision } = answer;
  const entry = JSON.stringify({ key, id, answer: answer.answer, decision: decision.kind, by: decision.by });
  if (["accept", "reject"].includes(decision.kind)) return entry;
  return `${entry.slice(0, -1)},"corrections":{${savedCorrections(answer).join(",")}}}`;
}

export function save() {
  const entries = answers.filter((answer) => answer.decision).map(asJson);
  if (!entries.length) return say("There is no decision to save yet.");
  download(`${batch}.decisions.json`, `{"format": 2, "decisions": [\n${entries.join(",\n")}\n]}\n`, "application/json");
  state.isSaved = true;
  say(`Downloading ${batch}.decisions.json`);
}
