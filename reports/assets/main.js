// Tabs, links to causes, and the theme.

const root = document.documentElement;
const findings = data.findings.length ? new Findings() : null;

function showView(view) {
  for (const block of all("[data-view]")) {
    block.classList.toggle("elsewhere", !block.dataset.view.split(" ").includes(view));
  }
  for (const tab of all("#tabs button")) tab.ariaCurrent = tab.dataset.show === view;
  findings?.showView(view);
}

addEventListener("click", (event) => {
  const control = event.target.closest("[data-show], [data-cause], [data-copy]");
  if (!control) return;
  const { show, cause, copy: text } = control.dataset;
  if (show) showView(show);
  if (cause) findings.chooseCause(control.ariaPressed === "true" ? null : cause);
  if (text) copy(control, text);
});

$("theme").onclick = () => {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
};

showView(document.querySelector("[data-view]").dataset.view);
root.classList.add("ready");
