// The table of `cove export`, as CSV: the answers that passed or that a person settled.
import { corrected } from "./decisions.js";
import { $$, answers, batch, counted, download, say } from "./state.js";
import { isRecord, valueAt } from "./values.js";

const LAST_COLUMNS = ["confidence", "settled_by"];

function settledBy({ decision, verdict, replaced }) {
  if (replaced !== undefined) return "";
  if (!decision) return verdict === "pass" ? "COVE" : "";
  return ["accept", "correct"].includes(decision.kind) ? decision.by || "reviewer" : "";
}

function* fieldsOf(data, outline, steps) {
  if (!isRecord(data) && !(data === null && outline.properties)) return yield [steps, data, outline];
  for (const key of Object.keys({ ...outline.properties, ...data })) {
    yield* fieldsOf(valueAt(data, [key]) ?? null, valueAt(outline.properties, [key]) ?? {}, [...steps, key]);
  }
}

function addTableRow(tables, answer, data, outline, names, numbers) {
  const row = new Map([["file", answer.id], ...(numbers.length ? [["row", numbers.join(".")]] : [])]);
  if (!tables.has(names.join("."))) tables.set(names.join("."), []);
  tables.get(names.join(".")).push(row);
  for (const [steps, value, own] of fieldsOf(data, outline, [])) {
    const name = steps.join(".") || "value";
    const hasRows = Array.isArray(value) ? !value.length || value.some(isRecord) : value === null && own.items?.properties;
    if (!hasRows) row.set(["file", "row", ...LAST_COLUMNS].includes(name) ? `value.${name}` : name, value);
    const inner = [...names, ...(steps.length ? steps : ["rows"])];
    if (hasRows) value?.forEach((item, at) => addTableRow(tables, answer, item, own.items ?? {}, inner, [...numbers, at + 1]));
  }
  row.set("confidence", Number(answer.confidence)).set("settled_by", settledBy(answer));
}

function asCell(value = null) {
  const spelt = (one) => (typeof one === "string" ? one : JSON.stringify(one));
  const text = value === null ? "" : Array.isArray(value) ? value.map(spelt).join("; ") : spelt(value);
  // A leading apostrophe tells a spreadsheet that the cell is text.
  const isFormula = /^([\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])/.test(text) && !/^-?\d+(\.\d+)?$/.test(text);
  return `"${isFormula ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

export function downloadTable() {
  const settled = answers.filter(settledBy).sort((a, b) => a.number - b.number);
  const tables = new Map([["", []]]);
  for (const answer of settled) addTableRow(tables, answer, corrected(answer), JSON.parse(answer.outline), [], []);
  for (const [name, lines] of tables) {
    const named = new Set(["file", ...lines.flatMap((line) => [...line.keys()])]);
    const columns = [...[...named].filter((column) => !LAST_COLUMNS.includes(column)), ...LAST_COLUMNS];
    const cells = [columns, ...lines.map((line) => columns.map((column) => line.get(column)))];
    const text = cells.map((own) => `${own.map(asCell).join(",")}\r\n`).join("");
    download(`${batch}.table${name && "."}${name.replace(/[^\p{L}\d_-]+/gu, "_")}.csv`, `\ufeff${text}`, "text/csv");
  }
  const left = answers.length + $$("#failures > template").length - settled.length;
  say(`Rows in the table: ${counted(settled.length)}. Left out: ${counted(left)}.`);
}
