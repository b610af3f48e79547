// Verdicts: those that the audit was given, and over them the marks made or loaded here.
// A verdict of null takes an earlier one back.
//
// Marks are stored under the page's folder, so they outlast the next audit into it. Each holds
// `real`, the `dataset` that it was made on, the value last `saved`, and whether it was `loaded`.

class Review {
  #key = `text-auditor:${location.pathname.replace(/index\.html$/, "")}`;
  #ids = new Set(data.findings.map((finding) => finding.id));
  #marks = {};
  /** For each change that can be undone, who made it and the marks that it replaced. */
  history = [];
  /** False where the browser refuses storage, so that marks last only as long as the tab. */
  kept = true;

  constructor(onChange) {
    // A mark that the report has taken up must not outvote what a later report is given.
    this.#change(() => {
      for (const [id, mark] of this.#own()) {
        if (mark.real === data.verdicts[id] && !isUnsaved([id, mark])) delete this.#marks[id];
      }
    });
    this.onChange = onChange;
    addEventListener("storage", () => {
      this.#restore();
      this.#merge();
    });
    addEventListener("beforeunload", (event) => {
      if (this.unsaved && !this.kept) event.preventDefault();
    });
  }

  get unsaved() {
    return this.#own().some(isUnsaved);
  }

  /** True, false, or null for none. */
  of(id) {
    return this.verdicts.get(id) ?? null;
  }

  mark(ids, real, source = null) {
    const changed = ids.filter((id) => this.of(id) !== real);
    this.#record(new Map(changed.map((id) => [id, { real, loaded: false }])), source);
  }

  undo() {
    const last = this.history.pop();
    if (last) this.#set(last.before);
  }

  /** A mark made here stays, and a finding on which two files disagree is real. */
  load(verdicts) {
    const changes = new Map();
    let disagreements = 0;
    for (const [id, real] of Object.entries(verdicts)) {
      const mark = this.#marks[id];
      const marked = (mark?.real ?? null) !== null;
      const disputed = marked && real === !mark.real;
      disagreements += disputed;
      if (!marked || (disputed && mark.loaded && real)) changes.set(id, { real, loaded: true });
    }
    this.#record(changes, null);
    return disagreements;
  }

  save() {
    this.#change(() => {
      for (const [id, mark] of this.#own()) if (this.verdicts.has(id)) mark.saved = mark.real;
    });
    const ids = [...this.verdicts.keys()].sort();
    const verdicts = Object.fromEntries(ids.map((id) => [id, this.of(id)]));
    const text = `${JSON.stringify({ format: data.format, verdicts }, null, 1)}\n`;
    const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
    element("a", { href, download: "verdicts.json" }).click();
    return ids.length;
  }

  /** The folder may also have held audits of other data, whose marks are not this report's. */
  #own() {
    const marks = Object.entries(this.#marks);
    return marks.filter(([id, mark]) => mark.dataset === data.dataset || this.#ids.has(id));
  }

  #record(changes, source) {
    if (!changes.size) return;
    const state = (id) => ({ real: this.of(id), loaded: this.#marks[id]?.loaded });
    this.history.push({ source, before: new Map([...changes.keys()].map((id) => [id, state(id)])) });
    this.#set(changes);
  }

  #set(changes) {
    this.#change(() => {
      for (const [id, change] of changes) {
        this.#marks[id] = { ...this.#marks[id], ...change, dataset: data.dataset };
      }
    });
  }

  #change(change) {
    this.#restore(); // Another tab may have marked findings since.
    change();
    try {
      localStorage.setItem(this.#key, JSON.stringify(this.#marks));
    } catch {
      this.kept = false;
    }
    this.#merge();
  }

  #restore() {
    try {
      if (this.kept) this.#marks = JSON.parse(localStorage.getItem(this.#key)) ?? {};
    } catch {
      this.kept = false;
    }
  }

  #merge() {
    this.verdicts = new Map(Object.entries(data.verdicts));
    for (const [id, mark] of this.#own()) {
      // A verdict that never left this page needs no taking back.
      const known = this.verdicts.has(id) || mark.loaded || "saved" in mark;
      if (mark.real !== null || known) this.verdicts.set(id, mark.real);
    }
    this.onChange?.();
  }
}

function isUnsaved([id, mark]) {
  return mark.real !== ("saved" in mark ? mark.saved : (data.verdicts[id] ?? null));
}

/** The verdicts in a file's text. Throws a plain message where it is no verdict file. */
function verdictsIn(text) {
  const wrong = new Error("it is not a verdicts.json that a report saved");
  let content;
  try {
    content = JSON.parse(text);
  } catch {
    throw wrong;
  }
  const { format, verdicts, targets } = content ?? {};
  if (format > data.format) throw new Error("it is from a newer version of text-auditor");
  if (format !== data.format || verdicts?.constructor !== Object || targets) throw wrong;
  if (!Object.values(verdicts).every((real) => [true, false, null].includes(real))) throw wrong;
  return verdicts;
}
