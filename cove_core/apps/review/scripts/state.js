// What is on show. Text reaches the page only through textContent.

export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

export const batch = $("#answers").dataset.name.replace(/\.[^.]*$/, "");
export const answers = $$("#answers > template").map((template) => ({ template, ...template.dataset }));
export const state = { answer: answers[0], row: null, editing: null, isSaved: true };

export function element(name, className, text = "") {
  return Object.assign(document.createElement(name), { className, textContent: text });
}

export function say(text) {
  $("#message").textContent = text;
}

export function rows() {
  return $$("#report .cove-row");
}

export function counted(number) {
  return number.toLocaleString("en");
}

export function download(name, text, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}
