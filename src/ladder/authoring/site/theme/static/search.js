// Searches INDEX (see search.py). A name that the course teaches leads to its lesson first;
// the other pages follow by BM25, each with its best section.
const WORD = /@\d|[\p{L}\p{N}]+(?:[/_][\p{L}\p{N}]+)*/gu; // `tools/list` and `@7` are words.
const EXCERPT = 220;

// "Servers" meets "server", "calling" meets "call", and "6c" meets "06c".
const stem = (word) => word.toLowerCase().replace(/^0(?=\d)/, "").replace(/ies$/, "y").replace(/(?<=\p{L}{3})(ings?|ed|e?s|e)$/u, "");
const words = (text) => (text.match(WORD) ?? []).map(stem);
const withPieces = (list) => list.flatMap((word) => (/[/_]/.test(word) ? [word, ...word.split(/[/_]/).map(stem)] : word));

const SECTIONS = INDEX.pages.flatMap((page) =>
  page.sections.map((section) => ({
    ...section,
    page,
    body: withPieces(words(section.text)),
    head: withPieces(words(`${page.sections[0].heading} ${section.heading}`)),
  })),
);
const USUAL_LENGTH = SECTIONS.reduce((sum, section) => sum + section.body.length, 0) / SECTIONS.length;

const KNOWN = [...new Set(SECTIONS.flatMap((section) => section.body))].sort((a, b) => a.length - b.length);
const FILLER = words("a an the is are what how do does I lesson");
const telling = (list) => (list.every((word) => FILLER.includes(word)) ? list : list.filter((word) => !FILLER.includes(word)));

// A word that is still being typed stands for the shortest one that begins like it.
const completed = (word) => KNOWN.find((known) => known.startsWith(word) && (known === word || /^\p{L}{3}/u.test(word))) ?? word;

function named(asked) {
  return INDEX.names
    .filter(({ name }) => telling(words(name)).join(" ") === asked.join(" "))
    .map(({ url, why }) => ({ page: INDEX.pages.find((page) => page.url === url), text: why }))
    .filter(({ page }) => page);
}

function ranked(asked) {
  const count = (list, word) => list.filter((other) => other === word).length;
  const rarity = asked.map((word) => Math.log(1 + SECTIONS.length / (1 + SECTIONS.filter((s) => s.body.includes(word)).length)));
  const scored = SECTIONS.map((section) => {
    const counts = asked.map((word) => count(section.body, word) + 3 * count(section.head, word));
    const damping = 0.6 + (0.6 * section.body.length) / USUAL_LENGTH;
    const sum = counts.reduce((total, n, at) => total + (rarity[at] * n) / (n + damping), 0);
    const share = counts.filter(Boolean).length / asked.length;
    return { ...section, score: sum * share * section.page.weight };
  });
  return scored.filter(({ score }) => score).sort((a, b) => b.score - a.score);
}

function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// The stretch of text with the most of the asked words, which are marked.
function excerpt(text, asked) {
  const hits = [...text.matchAll(WORD)].filter(([word]) => withPieces([stem(word)]).some((w) => asked.includes(w)));
  const near = (hit) => hits.filter(({ index }) => index >= hit.index && index < hit.index + EXCERPT - 60);
  const variety = (hit) => new Set(near(hit).map(([word]) => stem(word))).size;
  const best = hits.reduce((a, b) => (variety(b) > variety(a) ? b : a), hits[0]);
  let at = best && text.length > EXCERPT ? text.lastIndexOf(" ", best.index - 60) + 1 : 0;
  const end = text.length > at + EXCERPT ? Math.max(text.lastIndexOf(" ", at + EXCERPT), at + EXCERPT - 30) : text.length;
  const pieces = [at ? "… " : ""];
  for (const hit of hits.filter(({ index }) => index >= at && index < end)) {
    pieces.push(text.slice(at, hit.index), make("mark", {}, hit[0]));
    at = hit.index + hit[0].length;
  }
  return [...pieces, text.slice(at, end), end < text.length ? " …" : ""];
}

function result({ page, id, heading, text }, asked) {
  const [top] = page.sections;
  const within = id && id !== top.id;
  const link = make("a", { href: page.url + (within ? `#${id}` : "") }, top.heading, within ? ` › ${heading}` : "");
  return make("li", {}, make("span", { className: "kind" }, page.kind), link, make("p", {}, ...excerpt(text, asked)));
}

function search(query) {
  const asked = telling(words(query)).slice(0, 20).map(completed);
  const all = asked.length ? [...named(asked), ...ranked(asked)] : [];
  const best = all.filter((hit, at) => all.findIndex(({ page }) => page === hit.page) === at).slice(0, 30);
  document.getElementById("search-results").replaceChildren(...best.map((hit) => result(hit, asked)));
  document.getElementById("found").textContent = query.trim() && !best.length ? "Nothing was found. Try another word." : "";
}

const box = document.getElementById("query");
box.value = new URLSearchParams(location.search).get("q") ?? "";
box.addEventListener("input", () => search(box.value));
search(box.value);
