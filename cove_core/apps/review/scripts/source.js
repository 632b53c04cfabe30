// The source's pane: going to a field's place, zooming, and taking words from it.
import { $, $$, state } from "./state.js";

const READABLE_PIXELS = 16;
const MOST_ZOOM = 8;
const zoomButtons = $("#zoom");
let zoom = 1;

export function addZoom() {
  zoomButtons.hidden = !$(".cove-picture");
  $(".cove-source")?.prepend(zoomButtons);
  setZoom(1);
}

export function choose(row) {
  state.row?.removeAttribute("aria-current");
  for (const mark of $$(".chosen")) mark.classList.remove("chosen");
  state.row = row;
  if (!row) return;
  row.setAttribute("aria-current", "true");
  row.tabIndex = -1;
  for (const mark of $$(`#report [data-rows~="${row.dataset.row}"]`)) mark.classList.add("chosen");
  const box = $(".cove-picture .chosen")?.getBoundingClientRect();
  if (box) setZoom(zoom * Math.max(1, READABLE_PIXELS / Math.min(box.width, box.height)));
  goToChosen();
}

export function zoomBy(factor) {
  setZoom(zoom * factor);
  goToChosen();
}

function setZoom(wanted) {
  zoom = Math.min(Math.max(wanted, 1), MOST_ZOOM);
  $(".cove-passages")?.style.setProperty("--zoom", zoom);
}

function goToChosen() {
  const pane = $(".cove-passages");
  const mark = pane && $(".chosen", pane)?.getBoundingClientRect();
  if (!mark) return;
  const view = pane.getBoundingClientRect();
  if (mark.top < view.top + 20 || mark.bottom > view.bottom - 20) pane.scrollTop += mark.top - view.top - view.height / 3;
  if (mark.left < view.left || mark.right > view.right - 20) {
    pane.scrollLeft += mark.left - view.left - Math.max(view.width - mark.width, 0) / 2;
  }
}

// What is selected in the source, or else the word that was clicked.
export function wordsAt({ target, clientX, clientY }) {
  if (!target.closest(".cove-passages")) return "";
  const selection = getSelection();
  if (!selection.isCollapsed && $(".cove-passages").contains(selection.anchorNode)) {
    const selected = selection.getRangeAt(0).cloneContents();
    const words = $$("text", selected).map((word) => word.textContent);
    return (words.join(" ") || selected.textContent).replace(/\s+/g, " ").trim();
  }
  if (target.matches("mark")) return target.textContent;
  const { offsetNode, offset } = document.caretPositionFromPoint?.(clientX, clientY) ?? {};
  if (!target.closest("text, .cove-passage") || !(offsetNode instanceof Text)) return "";
  const word = offsetNode.data.slice(0, offset).match(/\S*$/)[0] + offsetNode.data.slice(offset).match(/^\S*/)[0];
  return word.replace(/[.,;:]+$/, "");
}
