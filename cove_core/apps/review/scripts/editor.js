// Correcting a field or the whole answer.
import { afterChanges, changesOf, corrected } from "./decisions.js";
import { decide } from "./drawing.js";
import { readDate, readNumber } from "./spellings.js";
import { $, element, state } from "./state.js";
import { WHOLE, editable, isJson, outlineAt, pathAt, readable, stepsOf } from "./values.js";

export const editor = $("#editor");
export const typed = $("#typed");

const quoted = (text) => text && JSON.stringify(text);
const matching = (pattern, example) => ({ advice: `Write it as ${example}.`, read: (text) => (pattern.test(text) ? quoted(text) : null) });

// How typed text becomes JSON. `read` gives null to refuse it.
const KINDS = {
  text: { advice: "Write the text.", read: quoted },
  number: { advice: "Write a number, such as 1234.5. 1,234 could be read in two ways.", read: readNumber },
  integer: { advice: "Write a whole number, such as 1234.", read: (text) => readNumber(text)?.match(/^(-?\d+)(\.0{1,2})?$/)?.[1] ?? null },
  date: { advice: "Write a day that can be read in one way, such as 2026-04-15 or 15 April 2026.", read: (text) => quoted(readDate(text)) },
  time: matching(/^([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?$/, "14:30:00"),
  "date-time": {
    advice: "Write it as 2026-04-15T14:30:00.",
    read: (text) => (readDate(text.slice(0, 10)) === text.slice(0, 10) && KINDS.time.read(text.slice(11)) ? quoted(text.replace(" ", "T")) : null),
  },
  email: matching(/^[^@\s]+@[^@\s]+$/, "name@example.com"),
  json: { advice: "Write valid JSON.", read: (text) => (isJson(text) ? text : null) },
  any: {
    advice: "Write text, or valid JSON. Put a number in quotes to keep it as text.",
    read: (text) => (isJson(text) ? text : /^[[{]/.test(text) ? null : (readNumber(text.replace(/^\D.*/, "")) ?? quoted(text))),
  },
};

function oneOf(options) {
  const choices = options.filter((option) => option !== null).map((option) => JSON.stringify(option));
  const read = (text) => choices.find((json) => editable(json).toLowerCase() === text.toLowerCase()) ?? null;
  return { advice: "Choose one of these.", choices, read };
}

function kindOf(outline, json) {
  const types = (outline.type ?? []).filter((type) => type !== "null").join();
  if (outline.enum || types === "boolean") return oneOf(outline.enum ?? [true, false]);
  if (outline.format === "decimal") return { ...KINDS.number, read: (text) => quoted(readNumber(text)) };
  if (types === "string") return Object.hasOwn(KINDS, outline.format) ? KINDS[outline.format] : KINDS.text;
  if (types) return { integer: KINDS.integer, number: KINDS.number, "integer,number": KINDS.number, array: KINDS.json, object: KINDS.json }[types] ?? KINDS.any;
  // With no schema, the old value shows the type, unless that type may be what failed.
  if (json === undefined || json === "null") return KINDS.any;
  if (state.answer.verdict === "fail") return /^[[{]/.test(json) ? KINDS.json : KINDS.any;
  return json.startsWith('"') ? KINDS.text : /^[-\d]/.test(json) ? KINDS.number : KINDS.json;
}

export function edit(row, start) {
  const { corrections } = changesOf(state.answer);
  const field = row?.dataset.path && !(WHOLE in corrections) ? row : null;
  const path = pathAt(field) ?? WHOLE;
  const original = (field?.dataset ?? state.answer).value;
  const kind = kindOf(outlineAt(state.answer, stepsOf(path)), original);
  const asTyped = (json = "null") => (json === "null" ? "" : kind === KINDS.any ? readable(json) : editable(json));
  const written = (text) => Object.assign(typed, { value: text }).value; // a <textarea> changes line endings
  const now = field ? (corrections[path] ?? original) : JSON.stringify(corrected(state.answer));
  state.editing = { path, kind, original: written(asTyped(original)), opened: written(asTyped(now)), json: original };
  if (field && start) typed.value = start;
  $("label", editor).textContent = path === WHOLE ? "The whole right answer" : `The right ${JSON.parse(path)}`;
  $("#advice").textContent = `${kind.advice} Leave it empty for null.${field ? " A click in the source fills it." : ""}`;
  const button = (json) => Object.assign(element("button", "", editable(json)), { onclick: () => fill(editable(json)) });
  $("#choices").replaceChildren(...(kind.choices ?? []).map(button));
  typed.removeAttribute("aria-invalid");
  if (field) field.lastElementChild.append(editor);
  else $(".cove-answer .cove-heading").after(editor);
  editor.hidden = false;
  editor.scrollIntoView({ block: "nearest" });
  typed.focus();
  if (field) typed.select();
}

export function fill(text) {
  typed.value = text;
  typed.focus();
}

// Take what is typed. False means that it was refused, and the editor is still open.
export function keep() {
  if (!state.editing) return true;
  const { path, kind, original, opened, json } = state.editing;
  const text = typed.value.trim();
  const value = text ? kind.read(text) : "null";
  // A value of the wrong type, such as a date in words, is mended by being read again.
  const isRespelt = state.answer.verdict === "fail" && value !== null && value !== json && text !== "";
  if (text !== opened.trim() || (isRespelt && path !== WHOLE)) {
    if (value === null) return refuse(kind);
    const changes = path === WHOLE ? { corrections: {}, removed: [] } : changesOf(state.answer);
    if (json !== undefined && text === original.trim() && !isRespelt) delete changes.corrections[path];
    else changes.corrections[path] = value;
    closeEditor();
    decide(afterChanges(state.answer, changes));
  } else closeEditor();
  return true;
}

function refuse(kind) {
  typed.setAttribute("aria-invalid", "true");
  $("#advice").textContent = `Not kept. ${kind.advice}`;
  typed.focus();
  return false;
}

export function closeEditor() {
  state.editing = null;
  editor.hidden = true;
  document.body.append(editor);
  (state.row?.isConnected ? state.row : $("#title")).focus();
}
