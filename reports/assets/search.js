// Search: for the findings that edit a word, or for those that hold it anywhere.

// In scripts that put no spaces between words, a word may begin and end at any character.
const UNSPACED = ["Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar"];
const unspaced = UNSPACED.map((script) => `\\p{scx=${script}}`).join("");
const LETTER = `(?![${unspaced}])[\\p{L}\\p{N}\\p{M}]`;
const BOUNDARY = `(?:(?<!${LETTER})|(?!${LETTER}))`;

const wordsOf = (query) => query.split(/\s+/).filter(Boolean);

/** Those whose edits change, remove or bring in every word of the query, as a whole word. */
function thatEdit(findings, query) {
  const patterns = wordsOf(query).map((word) => {
    const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    return new RegExp(BOUNDARY + literal + BOUNDARY, "giu");
  });
  const touches = (pattern, { text, spans }) =>
    [...text.matchAll(pattern)].some(({ index, 0: word }) =>
      spans.some(([start, end]) => start < index + word.length && index < end),
    );
  return findings.filter((f) => patterns.every((p) => sides(f).some((side) => touches(p, side))));
}

/** Those that hold every word of the query in a text, a label or the id, or as a kind's name. */
function thatHold(findings, query) {
  const words = wordsOf(query.toLowerCase());
  return findings.filter((finding) => {
    const { id, context, label, newLabel, kinds } = finding;
    const texts = [...sides(finding).map((side) => side.text), textOf(context ?? [])];
    finding.searchable ??= [id, ...texts, label, newLabel].join("\n").toLowerCase();
    const named = wordsOf(kinds.join(" ").toLowerCase());
    return words.every((word) => finding.searchable.includes(word) || named.includes(word));
  });
}

/** The original and the edited text, each with the spans in which it differs from the other. */
function sides(finding) {
  return (finding.sides ??= ["ins", "del"].map((without) => {
    const side = { text: "", spans: [] };
    for (const node of finding.diff) {
      const start = side.text.length;
      side.text += textOf([node], without);
      const isEdit = Array.isArray(node) && ["del", "ins", "bdi"].includes(node[0]);
      if (isEdit) side.spans.push([start, side.text.length]);
    }
    return side;
  }));
}
