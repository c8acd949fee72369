// Line numbers beside the policy, and a jump from each fault to its line.

const editor = document.getElementById("source");
const gutter = document.querySelector(".editor-lines");
let published = false;

function numberLines() {
  gutter.textContent = editor.value.split("\n").map((_, index) => index + 1).join("\n");
  gutter.scrollTop = editor.scrollTop;
}

function selectLine(number) {
  const lines = editor.value.split("\n");
  const start = lines.slice(0, number - 1).reduce((sum, line) => sum + line.length + 1, 0);
  editor.focus();
  editor.setSelectionRange(start, start + (lines[number - 1] ?? "").length);
  editor.scrollTop = number * parseFloat(getComputedStyle(editor).lineHeight) - editor.clientHeight / 2;
}

editor.addEventListener("input", numberLines);
editor.addEventListener("scroll", () => (gutter.scrollTop = editor.scrollTop));

document.addEventListener("click", (event) => {
  const fault = event.target.closest("[data-line]");
  if (!fault) return;
  event.preventDefault();
  selectLine(Number(fault.dataset.line));
});

// Leaving would lose the draft, unless the server has just published it.
document.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
  published = detail.xhr.getResponseHeader("HX-Redirect") === editor.form.dataset.published;
});

window.addEventListener("beforeunload", (event) => {
  if (!published && editor.value !== editor.defaultValue) event.preventDefault();
});

numberLines();
