// The controls of a review: verdicts for many findings at once, progress, saving and loading.

class Marking {
  /** `list` is the Findings, whose matches and view the controls act on. */
  constructor(review, list) {
    this.review = review;
    this.list = list;
    this.bulks = all("[data-bulk]").map((bar) => {
      const { bulk } = bar.dataset;
      const ofFault = data.findings.filter((f) => f.faults.includes(bulk));
      const ids = () => (bulk ? ofFault : list.matches).map((f) => f.id);
      for (const each of bar.querySelectorAll("button")) {
        // The second click of a double click would fall on buttons that have just changed.
        each.onclick = (event) => event.detail > 1 || this.markAll(ids(), each.value, bar);
      }
      return { bar, ids };
    });
    $("save").onclick = () => this.save();
    $("load").onclick = () => $("file").click();
    $("file").onchange = () => this.load();
  }

  /** A verdict for many goes only to the unmarked, so that it overrules no closer look. */
  markAll(ids, value, bar) {
    if (value === "undo") return this.review.undo();
    const real = JSON.parse(value);
    const open = ids.filter((id) => real === null || this.review.of(id) === null);
    this.review.mark(open, real, bar);
  }

  tally(ids) {
    const count = (real) => ids.filter((id) => this.review.of(id) === real).length;
    const told = `${number(count(true))} real, ${number(count(false))} not real`;
    return { open: count(null), told };
  }

  show() {
    const { unsaved, history } = this.review;
    const ids = this.list.inGroup.map((f) => f.id);
    const { open, told } = this.tally(ids);
    const value = ids.length - open;
    $("progress").textContent = told + (unsaved ? ", unsaved" : "");
    $("reviewed").firstChild.textContent = `${number(value)} of ${number(ids.length)} reviewed`;
    Object.assign($("reviewed").control, { max: ids.length || 1, value });
    $("save").classList.toggle("primary", unsaved);
    for (const { bar, ids } of this.bulks) this.showBulk(bar, ids(), history.at(-1));
  }

  showBulk(bar, ids, lastChange) {
    const { open, told } = this.tally(ids);
    const [caption, real, unreal, unmark, undo] = bar.children;
    const untouched = open === ids.length;
    const offer = `Mark ${untouched ? "all" : "the other"} ${number(open)}:`;
    caption.textContent = [!untouched && `${told}.`, open && offer].filter(Boolean).join(" ");
    real.hidden = unreal.hidden = !open;
    unmark.hidden = untouched;
    undo.hidden = bar.dataset.bulk ? lastChange?.source !== bar : !lastChange;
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
      const verdicts = verdictsIn(await file.text());
      const disputed = this.review.load(verdicts);
      const rule = " Your own marks stay, and a finding on which two files disagree is real.";
      $("message").textContent =
        `Verdicts loaded: ${number(Object.keys(verdicts).length)}, ` +
        `with ${counted(disputed, "disagreement")}.${disputed ? rule : ""}`;
    } catch (error) {
      $("message").textContent = `Nothing was loaded from ${file.name}: ${error.message}.`;
    }
    $("file").value = "";
  }
}
