"use strict";
// Text reaches the page only through textContent. A value is kept as JSON text and never as a
// number, which JavaScript would round.

const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

const WHOLE = '""'; // a path is JSON text too
const STATES = { accept: "accepted", reject: "rejected", correct: "corrected" };
const editor = $("#editor");
const typed = $("#typed");
const batch = $("#answers").dataset.name;
const answers = $$("#answers > template").map((template) => ({ template, ...template.dataset }));
const undoable = [];
let current = answers[0];
let row = null;
let editing = null;
let isSaved;

function element(name, className, text = "") {
  return Object.assign(document.createElement(name), { className, textContent: text });
}

function say(text) {
  $("#message").textContent = text;
}

// Decisions. Each has its own entry in the browser's storage, so two tabs cannot undo each other.

function storageKey(answer) {
  return `cove-review:${answer.key}:${answer.answer}`;
}

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    $("#warning").hidden = false;
    return null;
  }
}

function load(answer) {
  answer.decision = withStorage((storage) => JSON.parse(storage.getItem(storageKey(answer))));
}

function store(answer, decision) {
  const key = storageKey(answer);
  withStorage((storage) => (decision ? storage.setItem(key, JSON.stringify(decision)) : storage.removeItem(key)));
  answer.decision = decision;
  isSaved = false;
  drawState(answer.entry, answer.decision);
  drawDecision();
}

function decide(decision) {
  undoable.push([current, current.decision]);
  store(current, decision);
  say(`${current.id}: ${STATES[decision?.kind] ?? "no decision"}`);
}

function corrections() {
  return current.decision?.corrections ?? {};
}

function asJson({ key, id, answer, decision }) {
  const entry = JSON.stringify({ key, id, answer, decision: decision.kind });
  if (!decision.corrections) return entry;
  const pairs = Object.entries(decision.corrections).map(([path, value]) => `${path}:${value}`);
  return `${entry.slice(0, -1)},"corrections":{${pairs.join(",")}}}`;
}

function save() {
  const entries = answers.filter((answer) => answer.decision).map(asJson);
  if (!entries.length) return say("There is no decision to save yet.");
  const text = `{"format": 1, "decisions": [\n${entries.join(",\n")}\n]}\n`;
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  const download = `${batch.replace(/\.[^.]*$/, "")}.decisions.json`;
  Object.assign(document.createElement("a"), { href, download }).click();
  isSaved = true;
  say(`Downloading ${download}`);
}

// Drawing.

function drawState(within, decision) {
  if (decision) within.dataset.decision = decision.kind;
  else delete within.dataset.decision;
  $(".state", within).textContent = STATES[decision?.kind] ?? "";
}

function addEntry(answer) {
  answer.entry = element("button", "");
  answer.entry.append(element("span", "confidence", answer.confidence), element("span", "name", answer.id), element("span", "state"));
  answer.entry.dataset.verdict = answer.verdict;
  answer.entry.tabIndex = -1;
  answer.entry.onclick = () => keep() && show(answer);
  $("nav").append(answer.entry);
}

function drawDecision() {
  const decided = answers.filter((answer) => answer.decision).length;
  Object.assign($("progress"), { max: answers.length, value: decided });
  $("#count").textContent = `${decided.toLocaleString("en")} of ${answers.length.toLocaleString("en")} decided`;
  drawState($("#heading"), current.decision);
  for (const old of $$(".correction")) old.remove();
  for (const old of $$(".corrected")) old.classList.remove("corrected");
  for (const [path, value] of Object.entries(corrections())) {
    const field = rows().find((candidate) => candidate.dataset.path === path);
    const shown = element("ins", "correction", field ? readable(value) : editable(value));
    if (field) $(".cove-value", field).classList.add("corrected");
    (field ? $(".cove-value", field) : $(".cove-heading")).after(shown);
  }
}

function show(answer) {
  current.entry.removeAttribute("aria-current");
  current.entry.tabIndex = -1;
  current = answer;
  answer.entry.setAttribute("aria-current", "true");
  answer.entry.tabIndex = 0;
  answer.entry.scrollIntoView({ block: "nearest", inline: "nearest" });
  $("#title").textContent = answer.id;
  $("#place").textContent = `${answers.indexOf(answer) + 1} of ${answers.length.toLocaleString("en")}`;
  $("#report").replaceChildren(answer.template.content.cloneNode(true));
  drawDecision();
  $("main").scrollTop = 0;
  $("#title").focus();
  choose(rows().find((candidate) => candidate.matches(".cove-doubted")) ?? rows()[0]);
  if (row?.dataset.path) row.scrollIntoView({ block: "nearest" }); // a claim is marked in its text
}

function rows() {
  return $$("#report .cove-row");
}

function choose(chosen) {
  row?.removeAttribute("aria-current");
  for (const mark of $$(".chosen")) mark.classList.remove("chosen");
  row = chosen;
  if (!row) return;
  row.setAttribute("aria-current", "true");
  row.tabIndex = -1;
  const marks = $$(`#report [data-rows~="${row.dataset.row}"]`);
  for (const mark of marks) mark.classList.add("chosen");
  const pane = $(".cove-passages");
  const inSource = marks.find((mark) => pane?.contains(mark));
  if (inSource) {
    const offset = inSource.getBoundingClientRect().top - pane.getBoundingClientRect().top;
    if (offset < 20 || offset > pane.clientHeight - 40) pane.scrollTop += offset - pane.clientHeight / 3;
  }
}

function moveRow(step) {
  choose(rows()[rows().indexOf(row) + step] ?? row);
  row?.focus();
}

function move(step) {
  const answer = answers[answers.indexOf(current) + step];
  if (answer) show(answer);
}

function showUndecided() {
  const after = answers.indexOf(current) + 1;
  const answer = [...answers.slice(after), ...answers.slice(0, after)].find((one) => !one.decision);
  if (answer) show(answer);
  else say("Every answer has a decision. Save them with S.");
}

// Correcting.

function isText(json) {
  return json.startsWith('"');
}

function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function editable(json) {
  if (isText(json)) return JSON.parse(json);
  // Only escapes of letters past ASCII are undone: the numbers stay as they are written.
  return json.replace(/\\\\|(?:\\u(?!00[0-9])[0-9a-f]{4})+/g, (found) =>
    JSON.stringify(JSON.parse(`"${found}"`)).slice(1, -1),
  );
}

function readable(json) {
  const text = editable(json);
  return isText(json) && isJson(text) ? JSON.stringify(text) : text; // "12" must not look like 12
}

// How typed text becomes JSON, by what it replaces. `read` gives null to refuse it.
const KINDS = {
  text: { advice: "Leave it empty for null.", read: (text) => JSON.stringify(text) },
  number: {
    advice: "Write a plain number, such as 1234.5, or nothing for null.",
    read: (text) => (/^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$|^null$/i.test(text) && isJson(text) ? text : null),
  },
  json: { advice: "Write valid JSON.", read: (text) => (isJson(text) ? text : null) },
  any: {
    advice: "Write text, or valid JSON. Put a number in quotes to keep it as text.",
    read: (text) => (isJson(text) ? text : /^[[{]/.test(text) ? null : JSON.stringify(text)),
  },
};

function kindOf(json) {
  if (json === undefined || json === "null") return KINDS.any;
  // In an answer that failed, the type itself may be what is wrong.
  if (current.verdict === "fail") return /^[[{]/.test(json) ? KINDS.json : KINDS.any;
  if (isText(json)) return KINDS.text;
  return /^[-\d]/.test(json) ? KINDS.number : KINDS.json;
}

function edit(field, start) {
  if (!field?.dataset.path || WHOLE in corrections()) field = start = undefined;
  const { path = WHOLE, value } = field?.dataset ?? current;
  const kind = kindOf(value);
  const asTyped = (json = "null") => (json === "null" ? "" : kind === KINDS.any ? readable(json) : editable(json));
  typed.value = asTyped(value); // read back, since a <textarea> changes line endings
  editing = { path, kind, unchanged: typed.value };
  typed.value = start ?? asTyped(corrections()[path] ?? value);
  const replacesFields = path === WHOLE && Object.keys(corrections()).some((other) => other !== WHOLE);
  $("label", editor).textContent = path === WHOLE ? "The whole right answer" : `The right ${JSON.parse(path)}`;
  $("#advice").textContent = kind.advice + (replacesFields ? " This replaces your corrections of single fields." : "");
  typed.removeAttribute("aria-invalid");
  if (field) field.lastElementChild.append(editor);
  else $(".cove-heading").after(editor);
  editor.hidden = false;
  editor.scrollIntoView({ block: "nearest" });
  typed.focus();
  if (field) typed.select();
}

// Take what is typed. False means that it was refused, and the editor is still open.
function keep() {
  if (!editing) return true;
  const { path, kind, unchanged } = editing;
  const text = typed.value.trim();
  const kept = { ...corrections() };
  if (text === unchanged.trim()) {
    delete kept[path];
  } else {
    const value = text ? kind.read(text) : "null";
    if (value === null) {
      typed.setAttribute("aria-invalid", "true");
      $("#advice").textContent = `Not kept. ${kind.advice}`;
      typed.focus();
      return false;
    }
    if (path === WHOLE) for (const other in kept) delete kept[other];
    kept[path] = value;
  }
  closeEditor();
  if (JSON.stringify(kept) !== JSON.stringify(corrections())) {
    decide(Object.keys(kept).length ? { kind: "correct", corrections: kept } : null);
  }
  return true;
}

function closeEditor() {
  editing = null;
  editor.hidden = true;
  document.body.append(editor);
  (row ?? $("#title")).focus();
}

// Keys and buttons.

const ACTIONS = {
  accept() {
    const isCorrected = current.decision?.kind === "correct";
    if (!isCorrected && current.verdict === "fail") return say("This has no usable value. Correct or reject it.");
    if (!isCorrected) decide({ kind: "accept" });
    goOn();
  },
  reject() {
    decide({ kind: "reject" });
    goOn();
  },
  undo() {
    if (!undoable.length) return say("There is nothing to undo.");
    const [answer, decision] = undoable.pop();
    show(answer);
    store(answer, decision);
    say(`${answer.id}: undone`);
  },
  clear: () => decide(null),
  edit: () => edit(row),
  fix: () => edit(row, row?.dataset.suggestion),
  rewrite: () => edit(),
  next: () => move(1),
  previous: () => move(-1),
  undecided: showUndecided,
  down: () => moveRow(1),
  up: () => moveRow(-1),
  help: () => $("dialog").showModal(),
  keep() {},
  save,
};
const LETTERS = {
  a: "accept", r: "reject", e: "edit", f: "fix", w: "rewrite", x: "clear", u: "undo",
  j: "next", k: "previous", n: "undecided", s: "save", "?": "help",
};
const ARROWS = { ArrowDown: "down", ArrowUp: "up" };

function goOn() {
  if (current === answers.at(-1)) showUndecided();
  else move(1);
}

function act(name) {
  if (name === "cancel") closeEditor();
  else if (keep()) ACTIONS[name]();
}

function actionFor(event) {
  const key = event.key.toLowerCase();
  if (event.isComposing || event.altKey || $("dialog").open) return null;
  if (event.ctrlKey || event.metaKey) return key === "s" ? "save" : null;
  if (editing) {
    if (key === "escape") return "cancel";
    return key === "enter" && !event.shiftKey && event.target === typed ? "keep" : null;
  }
  if (event.key in ARROWS) {
    return row && !event.target.closest("nav, .cove-passages") ? ARROWS[event.key] : null;
  }
  // A key that is held down must not decide answers that nobody has seen.
  if (event.repeat && !"jk".includes(key)) return null;
  return $("#letters").checked ? LETTERS[key] : null;
}

document.addEventListener("keydown", (event) => {
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  act(action);
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-do]");
  const mark = target.closest("[data-rows]");
  const chosen = mark ? $(`[data-row="${parseInt(mark.dataset.rows)}"]`) : target.closest(".cove-row");
  if (button) act(button.dataset.do);
  else if (chosen && !editor.contains(target) && keep()) choose(chosen);
});

addEventListener("storage", ({ key }) => {
  const answer = answers.find((one) => storageKey(one) === key);
  if (!answer) return;
  load(answer);
  drawState(answer.entry, answer.decision);
  drawDecision();
});

// A private window forgets its storage, so leaving with unsaved work always asks first.
addEventListener("beforeunload", (event) => {
  if (!isSaved || editing) event.preventDefault();
});

$("h1").textContent = document.title;
for (const answer of answers) {
  addEntry(answer);
  load(answer);
  drawState(answer.entry, answer.decision);
}
isSaved = !answers.some((answer) => answer.decision);
show(answers.find((answer) => !answer.decision) ?? answers[0]);
