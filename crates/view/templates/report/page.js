"use strict";

// The script of both the offline file and the viewer. It only shows, hides and sorts what the templates made.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};
const isPlainClick = (event) => !(event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);

// What the script controls is held after the `#` of the address, as a query. Each view is a function of that.
const views = [];
const state = () => new URLSearchParams(location.hash.slice(1));
const render = () => views.forEach((view) => view(state()));

function go(changes, { replace = false } = {}) {
  const next = new URLSearchParams([...state()].filter(([, value]) => value));
  for (const [key, value] of Object.entries(changes)) value ? next.set(key, value) : next.delete(key);
  const address = location.href.split("#")[0] + (String(next) && `#${next}`);
  if (address !== location.href) history[replace ? "replaceState" : "pushState"](null, "", address);
  render();
}

// `sort=rate` or `sort=-rate`. Rows with no value come last either way.
function makeSortable(table) {
  const [body, headings] = [table.tBodies[0], all("th[data-sort]", table)];
  const rows = [...body.rows];
  for (const heading of headings) {
    const key = heading.dataset.sort;
    const [first, second] = heading.cellIndex === 0 ? [key, `-${key}`] : [`-${key}`, key];
    const onclick = () => go({ sort: state().get("sort") === first ? second : first });
    heading.replaceChildren(element("button", { type: "button", onclick }, heading.textContent.trim()));
  }
  const names = new Intl.Collator("en", { numeric: true });
  let shown = "";
  views.push((wanted) => {
    const sort = wanted.get("sort") ?? "";
    if (sort === shown) return;
    shown = sort;
    const sign = sort.startsWith("-") ? -1 : 1;
    const by = headings.find((heading) => heading.dataset.sort === sort.replace(/^-/, ""));
    for (const heading of headings) heading.ariaSort = heading !== by ? null : sign < 0 ? "descending" : "ascending";
    const compare = (...pair) => {
      const [a, b] = pair.map((row) => row.cells[by.cellIndex]);
      if (!("value" in a.dataset)) return sign * names.compare(a.textContent, b.textContent);
      return !a.dataset.value - !b.dataset.value || sign * (a.dataset.value - b.dataset.value);
    };
    const sorted = new DocumentFragment();
    for (const row of by ? [...rows].sort(compare) : rows) sorted.append(row);
    body.append(sorted);
  });
}

// The offline file: a grid of marks to filter, and attempts that open over it.
function runFile(grid) {
  const KEYS = ["run", "show", "outcome", "cause", "diagnosis", "category", "cluster", "finding", "instance", "q"];
  const [form, dialog] = [document.getElementById("filter"), document.querySelector("dialog")];
  const details = new Map(all("template").map((template) => [template.dataset.id, template.content]));
  const idOf = (link) => new URLSearchParams(link.getAttribute("href").slice(1)).get("attempt");

  const tags = new Map();
  for (const option of all("#tags option")) {
    const [[key, value]] = new URLSearchParams(option.value);
    tags.set(option.dataset.tag, { key, value, words: option.textContent });
    form.elements[key]?.add(new Option(option.textContent, value));
  }

  const marks = new Map();
  const rows = [...grid.tBodies[0].rows].map((row) => {
    const instance = row.cells[0].textContent;
    const attempts = all("a", row).map((mark) => {
      const [id, own] = [idOf(mark), mark.dataset.tags.split(" ").map((number) => tags.get(number))];
      const wordsOf = (key) => own.find((tag) => tag.key === key)?.words;
      const verdict = { "✓": "resolved", "~": "undecided", "?": "not graded" }[mark.textContent] ?? `not resolved: ${wordsOf("cause") ?? "unknown"}`;
      const headline = details.get(id)?.querySelector(".headline")?.textContent ?? "";
      const data = details.has(id) ? all("li code, samp", details.get(id)).map((part) => part.textContent) : [];
      const run = wordsOf("run");
      mark.ariaLabel = `${instance}, ${run}, ${verdict}`;
      mark.title = [run, verdict, headline].join("\n").trim();
      const text = [instance, run, headline, ...data].join("\n").toLowerCase();
      marks.set(id, { mark, id, own, instance, run, verdict, headline, text });
      return marks.get(id);
    });
    return { row, attempts };
  });

  let filtered;
  views.push((wanted) => {
    const chosen = KEYS.filter((key) => wanted.get(key)).map((key) => [key, wanted.get(key)]);
    if (JSON.stringify(chosen) === filtered) return;
    filtered = JSON.stringify(chosen);
    const words = (wanted.get("q") ?? "").toLowerCase().split(/\s+/);
    const has = (attempt, key, value) => {
      if (key === "q") return words.every((word) => attempt.text.includes(word) || (word.length >= 6 && attempt.id.startsWith(word)));
      return key === "instance" ? attempt.instance === value : attempt.own.some((tag) => tag.key === key && tag.value === value);
    };
    let count = 0;
    for (const { row, attempts } of rows) {
      const matching = new Set(attempts.filter((attempt) => chosen.every(([key, value]) => has(attempt, key, value))));
      for (const attempt of attempts) {
        const isOut = !matching.has(attempt);
        attempt.mark.classList.toggle("dim", isOut);
        attempt.mark.tabIndex = isOut ? -1 : 0;
        attempt.mark.ariaHidden = isOut ? "true" : null;
      }
      row.hidden = matching.size === 0;
      row.lastElementChild.textContent = [...matching].find((attempt) => attempt.headline)?.headline ?? "";
      count += matching.size;
    }

    const output = document.getElementById("count");
    const where = "cut" in output.dataset ? " in this file, which leaves some out" : "";
    output.value = `${count.toLocaleString("en")} attempt${count === 1 ? "" : "s"}${where}`;
    for (const field of form.elements) field.value = wanted.get(field.name) ?? "";
    const chip = ([key, value]) => {
      const onclick = () => go({ [key]: "" });
      return element("button", { className: "chip", title: "Remove this filter", onclick }, `${key}: ${value} ×`);
    };
    document.getElementById("chips").replaceChildren(...chosen.filter(([key, value]) => form.elements[key]?.value !== value).map(chip));

    // A run's column may be far to the right.
    const [box, first] = [grid.parentElement, grid.querySelector("tbody a:not(.dim)")];
    const names = grid.rows[0].cells[0].offsetWidth;
    const left = first && wanted.get("run") ? first.getBoundingClientRect().left - grid.getBoundingClientRect().left : 0;
    box.scrollTo(left < box.clientWidth - 24 ? 0 : left - (box.clientWidth + names) / 2, 0);
  });

  let [open, opener] = [null, null];
  views.push((wanted) => {
    // Before ids, addresses counted attempts, as in `#attempt-30`.
    const id = wanted.get("attempt") || [...wanted.keys()].find((key) => /^attempt-\d+$/.test(key)) || null;
    if (id === open) return;
    const closed = open;
    open = id;
    if (!id) {
      dialog.close();
      return (opener && idOf(opener) === closed ? opener : marks.get(closed)?.mark)?.focus();
    }
    const [known, explain] = [marks.get(id), element("code", {}, `testsift explain ${id}`)];
    const note = (...text) => element("p", { className: "muted" }, ...text);
    let parts = [element("h2", {}, "No such attempt"), note(`This file has no attempt with the id “${id}”.`)];
    if (details.has(id)) parts = [details.get(id).cloneNode(true), note("In full: ", explain)];
    else if (known) {
      const rest = note("This file leaves out its tests and its log. They are in ", explain, " and ", element("code", {}, "testsift view"), ".");
      parts = [element("h2", {}, known.instance), note(known.run), element("p", {}, element("b", {}, known.verdict)), rest];
    }
    dialog.querySelector("article").replaceChildren(...parts);
    if (!dialog.open) dialog.showModal();
    dialog.scrollTop = 0;
  });

  const close = (event) => {
    event.preventDefault();
    go({ attempt: "" });
  };
  dialog.addEventListener("submit", close);
  dialog.addEventListener("cancel", close);
  dialog.addEventListener("click", (event) => event.target === dialog && close(event));
  // A browser may close it without asking.
  dialog.addEventListener("close", (event) => open && !dialog.open && close(event));

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => go({ [target.name]: target.value }, { replace: target.name === "q" && state().has("q") }));

  const showAttempts = () => document.getElementById("attempts").scrollIntoView();
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href]");
    if (!link || !isPlainClick(event)) return;
    event.preventDefault();
    const target = link.getAttribute("href").slice(1);
    if (target && !target.includes("=")) return document.getElementById(target)?.scrollIntoView();
    if (idOf(link)) {
      opener = link;
      return go({ attempt: idOf(link) });
    }
    const wanted = new URLSearchParams(target);
    go(Object.fromEntries(KEYS.map((key) => [key, wanted.get(key)])));
    grid.parentElement.focus({ preventScroll: true });
    showAttempts();
  });
  if (KEYS.some((key) => state().get(key)) && performance.getEntriesByType("navigation")[0]?.type === "navigate") showAttempts();
}

// The viewer: the server filters, and an attempt is a page, which closes to the link that opened it.
function runViewer() {
  for (const form of all("form.filter")) {
    form.addEventListener("change", ({ target }) => target.matches("select, [type=checkbox]") && form.requestSubmit());
    form.addEventListener("formdata", ({ formData }) => [...formData].forEach(([key, value]) => value || formData.delete(key)));
    form.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit());
  }
  // Going back must show the fields as the address has them, and not as they were left.
  addEventListener("pageshow", () => setTimeout(() => all("form.filter").forEach((form) => form.querySelector("textarea") || form.reset())));

  const attemptOf = (link) => /^\/attempt\/([^/]+)/.exec(link.pathname)?.[1];
  const remember = (list) => sessionStorage.setItem("list", JSON.stringify(list));
  const remembered = () => JSON.parse(sessionStorage.getItem("list"));
  const here = attemptOf(location);
  if (!here) {
    const links = () => all("main a[href^='/attempt/']");
    document.addEventListener("click", (event) => {
      const link = event.target.closest("a[href^='/attempt/']");
      if (!link) return;
      const ids = [...new Set(links().map(attemptOf))];
      remember({ address: location.href, ids, id: attemptOf(link), place: links().indexOf(link) });
    });
    addEventListener("pageshow", () => {
      const list = remembered();
      if (list?.address !== location.href) return;
      [links()[list.place], ...links()].find((link) => link && attemptOf(link) === list.id)?.focus();
    });
    return;
  }

  const list = remembered();
  const at = list?.ids.indexOf(here) ?? -1;
  if (list) document.getElementById("close")?.setAttribute("href", list.address);
  if (at >= 0) {
    addEventListener("pageshow", () => remember({ ...list, id: here }));
    for (const [name, id] of [["previous", list.ids[at - 1]], ["next", list.ids[at + 1]]]) {
      if (id) Object.assign(document.getElementById(name) ?? {}, { href: `/attempt/${id}`, hidden: false });
    }
  }
  document.addEventListener("keydown", (event) => {
    if (event.target.matches("input, select, textarea") || !isPlainClick(event)) return;
    const link = document.getElementById({ Escape: "close", j: "next", k: "previous" }[event.key]);
    if (link && !link.hidden) link.click();
  });
}

all("table[data-sortable]").forEach(makeSortable);
const grid = document.getElementById("grid");
grid ? runFile(grid) : runViewer();
addEventListener("popstate", render);
addEventListener("hashchange", render);
render();
