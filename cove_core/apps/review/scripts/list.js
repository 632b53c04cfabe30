// The list of answers, with its search and its filter, and moving through it.
import { isDecided } from "./decisions.js";
import { drawDecision, drawState } from "./drawing.js";
import { addZoom, choose } from "./source.js";
import { $, $$, answers, counted, element, rows, say, state } from "./state.js";

const SHORT_NAME = 24;

export function addEntries(open) {
  const shared = sharedStart(answers.map((answer) => answer.id));
  for (const answer of answers) {
    const rest = answer.id.slice(shared);
    const name = answer.id.length <= SHORT_NAME ? answer.id : (shared ? "\u2026" : "") + withBothEnds(rest);
    answer.entry = Object.assign(element("button", ""), { title: answer.id, tabIndex: -1, onclick: () => open(answer) });
    answer.entry.append(element("span", "confidence", answer.confidence), element("span", "name", name), element("span", "state"));
    answer.entry.dataset.verdict = answer.verdict;
    drawState(answer.entry, answer.decision);
    $("nav").append(answer.entry);
  }
  const failures = $$("#failures > template").map(({ dataset }) => element("li", "", `${dataset.id}: ${dataset.cause}`));
  $("#errors").hidden = !failures.length;
  $("#errors summary").textContent = `Rows with an error: ${counted(failures.length)}`;
  for (const failure of failures) $("#errors ul").append(failure);
}

function sharedStart(ids) {
  const [first, last] = [...ids].sort().filter((_, at) => at === 0 || at === ids.length - 1);
  let length = 0;
  while (last !== undefined && length < first.length && first[length] === last[length]) length += 1;
  return length > SHORT_NAME / 2 ? length - 4 : 0;
}

function withBothEnds(name) {
  return name.length > 2 * SHORT_NAME ? `${name.slice(0, 16)}\u2026${name.slice(-SHORT_NAME)}` : name;
}

export function listed() {
  return answers.filter((answer) => !answer.entry.hidden);
}

export function filterList() {
  const words = $("#search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const kind = $("#filter").value;
  for (const answer of answers) {
    const waits = !isDecided(answer) && (answer.verdict !== "pass" || Boolean(answer.decision));
    const isOfKind = { all: true, decided: isDecided(answer), waiting: waits }[kind] ?? answer.verdict === kind;
    if (words.length) answer.words ??= `${answer.id} ${answer.template.content.textContent}`.toLowerCase();
    answer.entry.hidden = !(isOfKind && words.every((word) => answer.words.includes(word)));
  }
  say(`${counted(listed().length)} of ${counted(answers.length)} answers are listed.`);
}

export function show(answer) {
  state.answer.entry.removeAttribute("aria-current");
  state.answer.entry.tabIndex = -1;
  state.answer = answer;
  answer.entry.setAttribute("aria-current", "true");
  answer.entry.tabIndex = 0;
  answer.entry.scrollIntoView({ block: "nearest", inline: "nearest" });
  $("#title").textContent = answer.id;
  $("#place").textContent = `${counted(answers.indexOf(answer) + 1)} of ${counted(answers.length)}`;
  $("#report").replaceChildren(answer.template.content.cloneNode(true));
  addZoom();
  drawDecision();
  $("main").scrollTop = 0;
  $("#title").focus();
  const rank = (row) => Number(row.dataset.confidence ?? 0.99) - row.matches(".cove-doubted");
  choose(rows().sort((a, b) => rank(a) - rank(b))[0]);
  if (state.row?.dataset.path) state.row.scrollIntoView({ block: "nearest" }); // a claim is marked in its text
}

// False if there is none in that direction.
export function move(step) {
  const at = answers.indexOf(state.answer);
  const beyond = step > 0 ? answers.slice(at + 1) : answers.slice(0, at).reverse();
  const answer = beyond.find((one) => !one.entry.hidden);
  if (answer) show(answer);
  return Boolean(answer);
}

export function showUndecided() {
  const after = answers.indexOf(state.answer) + 1;
  const answer = [...answers.slice(after), ...answers.slice(0, after)].find((one) => !isDecided(one) && !one.entry.hidden);
  if (answer) show(answer);
  else say("Every listed answer has a decision. Save them with S.");
}
