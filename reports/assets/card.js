// One finding in the list.

/** Builds what diff.py describes: a string, or [tag, children, title, standsFor]. */
function fromNode(node) {
  if (typeof node === "string") return node;
  const [tag, children, title] = node;
  const made = element(tag, title ? { title } : {}, ...children.map(fromNode));
  // So that an edit in another script does not turn its whole paragraph round.
  if (tag === "del" || tag === "ins") made.dir = "auto";
  return made;
}

/** The exact text behind the nodes: the original without "ins", the edited without "del". */
function textOf(nodes, without) {
  const parts = nodes.map((node) => {
    if (typeof node === "string") return node;
    const [tag, children, , standsFor] = node;
    return tag === without ? "" : (standsFor ?? textOf(children, without));
  });
  return parts.join("");
}

function paragraph(className, nodes) {
  return element("p", { className, dir: "auto" }, ...nodes.map(fromNode));
}

function button(className, text, onclick) {
  return element("button", { type: "button", className, onclick }, text);
}

function card(finding, { namesTarget, onVerdict }) {
  const facts = [
    namesTarget && data.targets[finding.target],
    finding.check,
    finding.kinds.slice(0, 4).join(", ") + (finding.kinds.length > 4 ? ", …" : ""),
    `${number(finding.queries)} ${finding.queries === 1 ? "query" : "queries"}`,
    finding.similarity !== null && `similarity ${finding.similarity.toFixed(2)}`,
    !finding.minimal && "fewer edits may do",
  ];
  const body = element(
    "div",
    {},
    finding.context && paragraph("text context", finding.context),
    paragraph("text", finding.diff),
    finding.control && paragraph("text matched", finding.control),
  );
  const made = element("li", { className: "finding", tabIndex: -1 }, body);
  const unfold = button("quiet unfold", "Whole text", () => {
    unfold.ariaPressed = made.classList.toggle("whole");
  });
  unfold.ariaPressed = false;
  const [from, to] = [finding.label, finding.newLabel].map((label) => element("bdi", {}, label));
  const footer = element(
    "p",
    { className: "facts" },
    element("small", { className: "flip" }, from, " → ", to),
    finding.baseline === "new" && element("span", { className: "pill bad" }, "new"),
    finding.group !== "found" && element("span", { className: "pill" }, finding.group),
    element("small", {}, facts.filter(Boolean).join(" · ")),
    body.querySelector("span") && unfold,
    button("quiet", "Copy edited", (event) => copy(event.target, textOf(finding.diff, "del"))),
  );
  allowBreaks(footer);
  body.append(footer);
  made.append(
    element(
      "div",
      { className: "marks", role: "group", ariaLabel: "Verdict" },
      button("real", "Real", (event) => onVerdict(true, event)),
      button("unreal", "Not real", (event) => onVerdict(false, event)),
    ),
  );
  return made;
}

function showVerdict(card, real) {
  card.dataset.real = real ?? "";
  card.querySelector(".real").ariaPressed = real === true;
  card.querySelector(".unreal").ariaPressed = real === false;
}
