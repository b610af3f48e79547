// The list of findings: search, filters, order, pages and review.
// Only one page is ever in the document, which keeps a large report quick.

const PAGE = 20;
const PRINTED = 300;
const FACETS = ["check", "label", "kinds", "baseline"];

class Findings {
  form = $("filters").elements;
  review = new Review(() => this.showVerdicts());
  inView = [];
  matches = [];
  shown = [];
  cause = null;
  start = 0;

  constructor() {
    $("filters").oninput = () => this.filter();
    $("filters").onsubmit = (event) => {
      event.preventDefault();
      this.focus(0);
    };
    $("clear").onclick = () => this.chooseCause(null);
    $("previous").onclick = () => this.focus(this.start - PAGE);
    $("next").onclick = () => this.focus(this.start + PAGE);
    $("save").onclick = () => this.save();
    $("load").onclick = () => $("file").click();
    $("file").onchange = () => this.load();
    addEventListener("keydown", (event) => this.press(event));
    addEventListener("beforeprint", () => this.draw(0, PRINTED));
    addEventListener("afterprint", () => this.draw(0));
  }

  showView(view) {
    this.namesTarget = view === "all";
    this.inView = data.findings.filter((f) => view === "all" || view === `target-${f.target}`);
    for (const facet of FACETS) {
      const values = [...new Set(this.inView.flatMap((f) => f[facet] ?? []))].sort();
      const options = values.map((value) => new Option(value, value));
      this.form[facet].replaceChildren(new Option("All", ""), ...options);
      const narrows = values.length > (facet === "baseline" ? 0 : 1);
      this.form[facet].parentElement.hidden = !narrows;
    }
    this.cause = null;
    this.filter();
  }

  /** Shows every finding of one cause or fault, or with null every finding. */
  chooseCause(cause) {
    for (const name of ["search", "review", ...FACETS]) this.form[name].value = "";
    this.cause = cause;
    this.filter();
  }

  filter() {
    const tests = [];
    for (const word of this.form.search.value.toLowerCase().split(/\s+/).filter(Boolean)) {
      tests.push((f) => searchable(f).includes(word));
    }
    for (const facet of FACETS) {
      const { value } = this.form[facet];
      if (value) tests.push((f) => [f[facet]].flat().includes(value));
    }
    const wanted = this.form.review.value;
    if (wanted) tests.push((f) => String(this.review.verdicts.get(f.id)) === wanted);
    if (this.cause) tests.push((f) => [...f.causes, ...f.faults].includes(this.cause));
    this.matches = this.inView.filter((f) => tests.every((test) => test(f)));
    this.matches.sort(ORDERS[this.form.order.value](this.matches));

    const total = `${number(this.inView.length)} finding${this.inView.length === 1 ? "" : "s"}`;
    $("count").textContent = tests.length ? `${number(this.matches.length)} of ${total}` : total;
    $("clear").hidden = !tests.length;
    for (const each of all("button[data-cause]")) {
      each.ariaPressed = each.dataset.cause === this.cause;
    }
    this.draw(0);
  }

  draw(start, size = PAGE) {
    this.start = start;
    this.shown = this.matches.slice(start, start + size);
    const cards = this.shown.map((finding) =>
      card(finding, {
        namesTarget: this.namesTarget,
        onVerdict: (real) => {
          const again = this.review.verdicts.get(finding.id) === real;
          this.review.mark(finding.id, again ? null : real);
        },
      }),
    );
    $("list").replaceChildren(...cards);
    const end = start + cards.length;
    $("pages").hidden = this.matches.length <= size;
    $("page").textContent = `${number(start + 1)} to ${number(end)} of ${number(this.matches.length)}`;
    $("previous").disabled = start === 0;
    $("next").disabled = end === this.matches.length;
    this.showVerdicts();
  }

  showVerdicts() {
    const { verdicts, unsaved } = this.review;
    this.shown.forEach((f, index) => showVerdict($("list").children[index], verdicts.get(f.id)));
    const marks = this.inView.map((f) => verdicts.get(f.id));
    const count = (real) => number(marks.filter((mark) => mark === real).length);
    const note = unsaved ? ", unsaved" : "";
    $("progress").textContent = `${count(true)} real, ${count(false)} not real${note}`;
    $("save").classList.toggle("primary", unsaved);
  }

  /** Moves to the match at `index`, turning the page if need be. */
  focus(index) {
    if (!this.matches[index]) return;
    const start = index - (index % PAGE);
    if (start !== this.start) this.draw(start);
    const chosen = $("list").children[index - start];
    chosen.focus({ preventScroll: true });
    chosen.scrollIntoView({ block: "nearest" });
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches("input, select")) return;
    const chosen = event.target.closest(".finding");
    const at = this.start + [...$("list").children].indexOf(chosen);
    const actions = {
      "/": () => this.form.search.focus(),
      j: () => this.focus(at + 1),
      k: () => this.focus(chosen ? at - 1 : this.start),
    };
    if (chosen) {
      const mark = (real) => this.review.mark(this.matches[at].id, real);
      const judge = (real) => {
        mark(real);
        this.focus(at + 1);
      };
      Object.assign(actions, {
        y: () => judge(true),
        n: () => judge(false),
        u: () => mark(null),
        w: () => chosen.querySelector(".unfold")?.click(),
      });
    }
    const action = actions[event.key.toLowerCase()];
    if (!action) return;
    event.preventDefault();
    action();
  }

  save() {
    const saved = number(this.review.save());
    $("message").textContent =
      `Verdicts saved: ${saved}. Put verdicts.json beside this report, or pass it ` +
      "with --verdicts, and later audits, gates and exports will respect it.";
  }

  async load() {
    const [file] = $("file").files;
    if (!file) return;
    try {
      const loaded = number(this.review.load(await file.text()));
      $("message").textContent = `Verdicts loaded: ${loaded}. Marks made on this page stay.`;
    } catch (error) {
      $("message").textContent = `Nothing was loaded from ${file.name}: ${error.message}.`;
    }
    $("file").value = "";
  }
}

function searchable(finding) {
  if (!finding.searchable) {
    const { id, diff, context, label, newLabel, kinds } = finding;
    const texts = [textOf(diff, "ins"), textOf(diff, "del"), textOf(context ?? [])];
    finding.searchable = [id, ...texts, label, newLabel, ...kinds].join("\n").toLowerCase();
  }
  return finding.searchable;
}

/** For each order, a function from the findings to their comparator. */
const ORDERS = {
  found: () => (a, b) => b.confidence - a.confidence,
  similarity: () => (a, b) => (b.similarity ?? 0) - (a.similarity ?? 0),
  changed: () => (a, b) => a.changed - b.changed,
  queries: () => (a, b) => a.queries - b.queries,
  cause: (findings) => {
    const sizes = new Map();
    for (const { causes } of findings) sizes.set(causes[0], 1 + (sizes.get(causes[0]) ?? 0));
    const ranked = [...sizes.keys()].sort((a, b) => sizes.get(b) - sizes.get(a));
    const ranks = new Map(ranked.map((cause, rank) => [cause, rank]));
    return (a, b) => ranks.get(a.causes[0]) - ranks.get(b.causes[0]);
  },
};
