// The list of findings: search, filters, order, pages and keys.
// Only one page is ever in the document, which keeps a large report quick.

const PAGE = 20;
const PRINTED = 300;
const FACETS = ["check", "label", "kinds", "baseline"];

class Findings {
  form = $("filters").elements;
  review = new Review(() => this.showVerdicts());
  marking = new Marking(this.review, this);
  inView = [];
  inGroup = [];
  matches = [];
  shown = [];
  cause = null;
  start = 0;

  /** `onMove` is called when the reader changes a filter or turns the page. */
  constructor(onMove) {
    this.onMove = onMove;
    $("filters").oninput = ({ target }) => {
      if (target === this.form.group) this.show({ fields: { group: target.value } });
      else this.filter();
      onMove();
    };
    $("filters").onsubmit = (event) => {
      event.preventDefault();
      this.focus(0);
    };
    $("clear").onclick = () => {
      this.show({ fields: { group: this.form.group.value } });
      onMove();
    };
    $("previous").onclick = () => this.focus(this.start - PAGE);
    $("next").onclick = () => this.focus(this.start + PAGE);
    addEventListener("keydown", (event) => this.press(event));
    addEventListener("beforeprint", () => this.draw(0, PRINTED));
    addEventListener("afterprint", () => this.draw(0));
  }

  /** What `show` needs to bring the list back as it is. */
  get place() {
    const fields = Object.fromEntries(new FormData($("filters")));
    return { fields, cause: this.cause, start: this.start };
  }

  showView(view) {
    this.namesTarget = view === "all";
    this.inView = data.findings.filter(
      (f) => f.target === null || view === "all" || view === `target-${f.target}`,
    );
    const [, ...formerGroups] = this.form.group.options;
    for (const each of formerGroups) each.hidden = !this.inView.some((f) => f.group === each.value);
    this.form.group.parentElement.hidden = formerGroups.every((each) => each.hidden);
  }

  /** Filters that are not named are cleared. `cause` is the key of a cause or a fault. */
  show({ fields = {}, cause = null, start = 0 }) {
    const { group = "found" } = fields;
    this.inGroup = this.inView.filter((f) => f.group === group);
    for (const facet of FACETS) {
      const values = [...new Set(this.inGroup.flatMap((f) => f[facet] ?? []))].sort();
      const options = values.map((value) => new Option(value, value));
      this.form[facet].replaceChildren(new Option("All", ""), ...options);
      const narrows = values.length > (facet === "baseline" ? 0 : 1);
      this.form[facet].parentElement.hidden = !narrows;
    }
    for (const [name, value] of Object.entries({ search: "", review: "", group, ...fields })) {
      this.form[name].value = value;
    }
    this.cause = cause;
    this.filter(start);
  }

  filter(start = 0) {
    const tests = [];
    const query = this.form.search.value.trim();
    const editsFirst = query && !this.form.scope.value;
    const editing = editsFirst ? thatEdit(this.inGroup, query) : [];
    if (query) {
      const hits = new Set(editing.length ? editing : thatHold(this.inGroup, query));
      tests.push((f) => hits.has(f));
    }
    for (const facet of FACETS) {
      const { value } = this.form[facet];
      if (value) tests.push((f) => [f[facet]].flat().includes(value));
    }
    const wanted = this.form.review.value;
    if (wanted) tests.push((f) => String(this.review.of(f.id)) === wanted);
    if (this.cause) tests.push((f) => [...f.causes, ...f.faults].includes(this.cause));
    this.matches = this.inGroup.filter((f) => tests.every((test) => test(f)));
    this.matches.sort(ORDERS[this.form.order.value](this.matches));

    const total = counted(this.inGroup.length, "finding");
    $("count").textContent = tests.length ? `${number(this.matches.length)} of ${total}` : total;
    $("clear").hidden = !tests.length;
    $("fallback").hidden = !editsFirst || editing.length > 0;
    for (const each of all("button[data-cause]")) {
      each.ariaPressed = each.dataset.cause === this.cause;
    }
    this.draw(start < this.matches.length ? start : 0);
  }

  draw(start, size = PAGE) {
    this.start = start;
    this.shown = this.matches.slice(start, start + size);
    const cards = this.shown.map((finding) =>
      card(finding, {
        namesTarget: this.namesTarget,
        // A click on the verdict that is set takes it back, but a double click always sets it.
        onVerdict: (real, { detail }) => {
          const again = this.review.of(finding.id) === real && detail < 2;
          this.review.mark([finding.id], again ? null : real);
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
    this.shown.forEach((f, index) => showVerdict($("list").children[index], this.review.of(f.id)));
    this.marking.show();
  }

  /** Moves to the match at `index`, turning the page if need be. */
  focus(index) {
    if (!this.matches[index]) return;
    const start = index - (index % PAGE);
    if (start !== this.start) {
      this.draw(start);
      this.onMove();
    }
    const chosen = $("list").children[index - start];
    chosen.focus({ preventScroll: true });
    chosen.scrollIntoView({ block: "nearest" });
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches("input, select")) return;
    const cards = [...$("list").children];
    const chosen = event.target.closest(".finding");
    const at = this.start + (chosen ? cards.indexOf(chosen) : Math.max(0, cards.findIndex(isSeen)));
    const actions = {
      "/": () => this.form.search.focus(),
      j: () => this.focus(chosen ? at + 1 : at),
      k: () => this.focus(chosen ? at - 1 : at),
      z: () => this.review.undo(),
    };
    if (chosen && !isSeen(chosen)) {
      // Nothing is marked unseen: the key only brings the card back.
      for (const key of "ynuw") actions[key] = () => this.focus(at);
    } else if (chosen) {
      const mark = (real) => this.review.mark([this.matches[at].id], real);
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
