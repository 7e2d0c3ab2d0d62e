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
  const body = table.tBodies[0];
  const headings = all("th[data-sort]", table);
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

// `chart=cause`. With none, the first chart shows.
function makeSwitchable(section) {
  const buttons = all("button[data-chart]", section);
  for (const button of buttons) button.onclick = () => go({ chart: button.dataset.chart }, { replace: true });
  views.push((wanted) => {
    const chosen = (buttons.find((button) => button.dataset.chart === wanted.get("chart")) ?? buttons[0]).dataset.chart;
    for (const button of buttons) button.ariaPressed = String(button.dataset.chart === chosen);
    for (const chart of all(".chart", section)) chart.hidden = chart.dataset.chart !== chosen;
  });
}

// Whether a name or a glob chooses a run's tag, as `--run` would. The tag's group is the run without its model.
function runPattern(text, runs) {
  const isName = (run) => run.value === text || run.group === text;
  if (runs.some(isName)) return isName;
  const source = text.replace(/\[(!?)(.[^\]]*)\]|[^\p{L}\p{N}/]/gsu, (part, not, set) => {
    if (set) return `[${not && "^"}${set.replace(/[\\^\]]/g, "\\$&")}]`;
    return { "*": ".*", "?": "." }[part] ?? `\\u{${part.codePointAt(0).toString(16)}}`;
  });
  try {
    const glob = new RegExp(`^${source}$`, "su");
    return (run) => glob.test(run.group) || (text.includes("/") && glob.test(run.value));
  } catch {
    return isName;
  }
}

// The offline file: a grid of marks to filter, and attempts that open over it.
function runFile(grid) {
  const COLUMNS = ["instance", "patch", "phase", "outcome", "cause", "blame", "diagnosis"];
  const KEYS = ["run", "show", ...COLUMNS, "category", "cluster", "finding", "q"];
  const form = document.getElementById("filter");
  const dialog = document.querySelector("dialog");
  const details = new Map(all("template").map((template) => [template.dataset.id, template.content]));
  const idOf = (link) => new URLSearchParams(link.getAttribute("href").slice(1)).get("attempt");

  // A tag is a value of a filter, with the numbers of the marks that it chooses. One with no value is a text to search.
  const tags = new Map(KEYS.map((key) => [key, []]));
  const labels = { run: new Map(), cause: new Map() };
  for (const option of all("#tags option")) {
    const query = new URLSearchParams(option.getAttribute("value"));
    const [[key, value] = ["q", option.textContent.toLowerCase()]] = query;
    const numbers = option.dataset.marks.split(" ");
    tags.get(key)?.push({ value, group: query.get("group"), numbers });
    form.elements[key]?.add?.(new Option(option.textContent, value));
    if (key in labels) numbers.forEach((number) => labels[key].set(number, option.textContent));
  }

  const marks = new Map();
  const rows = [...grid.tBodies[0].rows].map((row) => {
    const instance = row.cells[0].textContent;
    const attempts = all("a", row).map((mark) => {
      const id = idOf(mark);
      const number = mark.dataset.mark;
      const verdict = { "✓": "resolved", "~": "undecided", "?": "not graded" }[mark.textContent] ?? `not resolved: ${labels.cause.get(number) ?? "unknown"}`;
      const headline = details.get(id)?.querySelector(".headline")?.textContent ?? "";
      const run = labels.run.get(number);
      mark.ariaLabel = `${instance}, ${run}, ${verdict}`;
      mark.title = [run, verdict, headline].join("\n").trim();
      marks.set(id, { mark, id, number, instance, run, verdict, headline });
      return marks.get(id);
    });
    return { row, attempts };
  });

  // For each filter of an address, the numbers of the marks that pass it.
  function passing(wanted) {
    const tagged = (key, accepts) => tags.get(key).filter(accepts).flatMap((tag) => tag.numbers);
    const values = (key) => wanted.getAll(key).filter(Boolean);
    const category = values("category").at(-1);
    const lists = KEYS.filter((key) => key !== "run" && key !== "q").flatMap((key) =>
      values(key).map((value) => tagged(key, (tag) => tag.value === value && (key !== "cluster" || !category || tag.group === category))),
    );
    if (values("run").length) lists.push(values("run").flatMap((pattern) => tagged("run", runPattern(pattern, tags.get("run")))));
    for (const word of values("q").join(" ").toLowerCase().split(/\s+/).filter(Boolean)) {
      const byId = [...marks.values()].filter(({ id }) => word.length >= 6 && id.startsWith(word));
      lists.push([...tagged("q", (tag) => tag.value.includes(word)), ...byId.map(({ number }) => number)]);
    }
    return lists.map((numbers) => new Set(numbers));
  }

  let filtered;
  views.push((wanted) => {
    const chosen = [...wanted].filter(([key, value]) => value && KEYS.includes(key));
    if (JSON.stringify(chosen) === filtered) return;
    filtered = JSON.stringify(chosen);
    const filters = passing(wanted);
    let count = 0;
    for (const { row, attempts } of rows) {
      const matching = new Set(attempts.filter((attempt) => filters.every((numbers) => numbers.has(attempt.number))));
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
    const box = grid.parentElement;
    const first = grid.querySelector("tbody a:not(.dim)");
    const names = grid.rows[0].cells[0].offsetWidth;
    const left = first && wanted.get("run") ? first.getBoundingClientRect().left - grid.getBoundingClientRect().left : 0;
    box.scrollTo(left < box.clientWidth - 24 ? 0 : left - (box.clientWidth + names) / 2, 0);
  });

  let open = null;
  let opener = null;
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
    const known = marks.get(id);
    const explain = element("code", {}, `testsift explain ${id}`);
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
    // An arrow key changes a closed menu at once, on the way to the choice that is wanted. Enter then submits it.
    let isStepping = false;
    form.addEventListener("keydown", (event) => {
      const isInMenu = event.target.matches("select");
      if (event.key === "Enter" && (isInMenu || event.ctrlKey || event.metaKey)) {
        event.preventDefault();
        return form.requestSubmit();
      }
      isStepping = isInMenu;
      setTimeout(() => (isStepping = false));
    });
    form.addEventListener("change", ({ target }) => target.matches("select, [type=checkbox]") && !isStepping && form.requestSubmit());
    form.addEventListener("formdata", ({ formData }) => [...formData].forEach(([key, value]) => value || formData.delete(key)));
  }
  // Going back must show the fields as the address has them, and not as they were left.
  addEventListener("pageshow", () => setTimeout(() => all("form.filter").forEach((form) => form.querySelector("textarea") || form.reset())));

  const attemptOf = (link) => /^\/attempt\/([^/]+)/.exec(link.pathname)?.[1];
  const remember = (list) => sessionStorage.setItem("list", JSON.stringify(list));
  const remembered = () => JSON.parse(sessionStorage.getItem("list"));
  const here = attemptOf(location);
  if (!here) {
    const links = () => all("main a[href^='/attempt/']");
    const page = (way) => (all(`.pager [rel=${way}]`).length === 1 ? document.querySelector(`.pager [rel=${way}]`).href : null);
    const open = (link) => {
      const ids = [...new Set(links().map(attemptOf))];
      remember({ address: location.href, ids, id: attemptOf(link), place: links().indexOf(link), before: page("prev"), after: page("next") });
    };
    document.addEventListener("click", (event) => {
      const link = event.target.closest("a[href^='/attempt/']");
      if (link) open(link);
    });
    // `j` and `k` come here from the end of the neighbouring page, on their way to the next attempt.
    const onward = { "#first": links()[0], "#last": links().at(-1) }[location.hash];
    if (onward) {
      history.replaceState(null, "", location.href.split("#")[0]);
      open(onward);
      return location.replace(`/attempt/${attemptOf(onward)}`);
    }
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
    const ways = [["previous", list.ids[at - 1], list.before && `${list.before}#last`], ["next", list.ids[at + 1], list.after && `${list.after}#first`]];
    for (const [name, id, otherPage] of ways) {
      const href = id ? `/attempt/${id}` : otherPage;
      if (href) Object.assign(document.getElementById(name) ?? {}, { href, hidden: false });
      else if (name === "next") document.getElementById("end")?.append("This is the last of the list.");
    }
  }
  document.addEventListener("keydown", (event) => {
    if (event.target.matches("input, select, textarea") || !isPlainClick(event)) return;
    const link = document.getElementById({ Escape: "close", j: "next", k: "previous" }[event.key]);
    if (link && !link.hidden) link.click();
  });
}

all("table[data-sortable]").forEach(makeSortable);
all("#outcomes").forEach(makeSwitchable);
const grid = document.getElementById("grid");
grid ? runFile(grid) : runViewer();
addEventListener("popstate", render);
addEventListener("hashchange", render);
render();
