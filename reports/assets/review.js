// Verdicts in three layers, the later over the earlier: those that the audit was given,
// those loaded from a file, and those marked here. A mark of null takes a verdict back.

class Review {
  #key = `text-auditor:${data.audit}`;
  #state = { loaded: {}, marked: {}, unsaved: false };
  /** False where the browser refuses storage, so that marks last only as long as the tab. */
  kept = true;

  constructor(onChange) {
    this.onChange = onChange;
    this.#restore();
    addEventListener("storage", () => {
      this.#restore();
      onChange();
    });
    addEventListener("beforeunload", (event) => {
      if (this.unsaved && !this.kept) event.preventDefault();
    });
  }

  get unsaved() {
    return this.#state.unsaved;
  }

  mark(id, real) {
    this.#change((state) => {
      state.marked[id] = real;
      state.unsaved = true;
    });
  }

  /** Returns the number of verdicts in the file. Throws where it is no verdict file. */
  load(text) {
    const { format, verdicts, targets } = JSON.parse(text) ?? {};
    if (format > data.format) throw new Error("it is from a newer version of text-auditor");
    const isTable = verdicts?.constructor === Object;
    const values = isTable ? Object.values(verdicts) : [];
    if (format !== data.format || !isTable || targets || values.some((v) => v !== Boolean(v))) {
      throw new Error("it is not a verdicts.json that a report saved");
    }
    this.#change((state) => Object.assign(state.loaded, verdicts));
    return values.length;
  }

  save() {
    this.#change((state) => (state.unsaved = false));
    const ids = [...this.verdicts.keys()].sort();
    const verdicts = Object.fromEntries(ids.map((id) => [id, this.verdicts.get(id)]));
    const text = `${JSON.stringify({ format: data.format, verdicts }, null, 1)}\n`;
    const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
    element("a", { href, download: "verdicts.json" }).click();
    return ids.length;
  }

  #change(change) {
    this.#restore(); // Another tab may have marked findings since.
    change(this.#state);
    try {
      localStorage.setItem(this.#key, JSON.stringify(this.#state));
    } catch {
      this.kept = false;
    }
    this.#merge();
    this.onChange();
  }

  #restore() {
    try {
      if (this.kept) Object.assign(this.#state, JSON.parse(localStorage.getItem(this.#key)));
    } catch {
      this.kept = false;
    }
    this.#merge();
  }

  #merge() {
    const layers = { ...data.verdicts, ...this.#state.loaded, ...this.#state.marked };
    this.verdicts = new Map(Object.entries(layers).filter(([, real]) => real !== null));
  }
}
