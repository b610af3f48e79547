// Tabs, links into the list, the reader's place in the browser's history, and the theme.

const root = document.documentElement;
const findings = data.findings.length ? new Findings(remember) : null;
let view = document.querySelector("[data-view]").dataset.view;

function show(place) {
  view = place.view ?? view;
  for (const block of all("[data-view]")) {
    block.classList.toggle("elsewhere", !block.dataset.view.split(" ").includes(view));
  }
  for (const tab of all("#tabs button")) tab.ariaCurrent = tab.dataset.show === view;
  findings?.showView(view);
  findings?.show(place);
}

function remember() {
  history.replaceState({ audit: data.audit, view, scrollY, ...findings?.place }, "");
}

/** A link to a section makes an entry with no place, and another audit's place does not fit. */
function recall() {
  show(history.state?.audit === data.audit ? history.state : (findings?.place ?? {}));
  remember();
}

addEventListener("popstate", recall);
addEventListener("beforeunload", remember);
addEventListener("click", (event) => {
  const control = event.target.closest("[data-show], [data-cause], [data-group], [data-copy]");
  if (!control) return;
  const { show: view, cause, group = "found", copy: text } = control.dataset;
  if (text) return copy(control, text);
  event.preventDefault();
  history.pushState(null, "", control.hash);
  show({ view, cause: control.ariaPressed === "true" ? null : cause, fields: { group } });
  remember();
  if (control.hash) $(control.hash.slice(1)).scrollIntoView();
});

$("theme").onclick = () => {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
};

// On a narrow screen a table's rows become cards, in which each cell names its column.
for (const cell of all(".scroll tbody td")) {
  cell.dataset.column = cell.closest("table").rows[0].cells[cell.cellIndex].textContent;
}
allowBreaks(document.querySelector("main"));
const left = history.state;
recall();
root.classList.add("ready");
// Firefox restores the position too early, before the list is drawn and other tabs are hidden.
if (left?.audit === data.audit) scrollTo(0, left.scrollY);
