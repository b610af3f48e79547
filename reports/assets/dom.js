// The page's data, and the few ways in which the script touches the document.
// Text enters the page only as text nodes.

const $ = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const data = JSON.parse($("data").textContent);
const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

/** Lets a long name such as card_payment_fee wrap at its joints, and not within a word. */
function allowBreaks(parent) {
  const walker = document.createTreeWalker(parent, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const text of texts) {
    const pieces = text.data.split(/(?<=[_/])(?=\p{L})|(?<=\p{Ll})(?=\p{Lu})/u);
    if (pieces.length < 2 || text.parentElement.closest(".text, option, svg, noscript")) continue;
    text.replaceWith(element("span", {}, ...pieces.flatMap((piece) => [piece, element("wbr")])));
  }
}

/** Whether enough of the element is on screen, below the header, to be read. */
function isSeen(block) {
  const { top, bottom } = block.getBoundingClientRect();
  const ceiling = Math.max(0, document.querySelector("header").getBoundingClientRect().bottom);
  const shown = Math.min(bottom, innerHeight) - Math.max(top, ceiling);
  return shown >= 0.75 * Math.min(bottom - top, innerHeight - ceiling);
}

async function copy(button, text) {
  const label = (button.dataset.label ??= button.textContent);
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  } catch {
    button.textContent = "The browser refused";
  }
  setTimeout(() => (button.textContent = label), 1500);
}
