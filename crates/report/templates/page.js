"use strict";

const filter = document.getElementById("filter");
const dialog = document.querySelector("dialog");
const grid = document.getElementById("grid");

const detailsAt = (hash) => (/^#attempt-\d+$/.test(hash) ? document.querySelector(hash)?.content : undefined);

const runs = [...grid.querySelectorAll("th.column")].map((heading) => heading.title);
const rows = [...grid.tBodies[0].rows].map((row) => ({
  row,
  instance: row.cells[0].textContent.toLowerCase(),
  marks: [...row.querySelectorAll("a")].map((mark) => {
    const details = detailsAt(mark.hash);
    const headline = details?.querySelector(".headline")?.textContent ?? "";
    const run = mark.parentElement.cellIndex;
    mark.title = `${runs[run - 1]}\n${headline}`.trim();
    return { mark, run, headline, text: details?.textContent.toLowerCase() ?? "" };
  }),
}));

function applyFilter() {
  const { text, run, show, count } = filter.elements;
  const wanted = text.value.trim().toLowerCase();
  let attempts = 0;
  for (const { row, instance, marks } of rows) {
    const matching = marks.filter(
      (attempt) =>
        (!run.value || attempt.run === Number(run.value)) &&
        (!show.value || attempt.mark.matches(show.value)) &&
        (instance.includes(wanted) || attempt.text.includes(wanted)),
    );
    for (const attempt of marks) attempt.mark.classList.toggle("dim", !matching.includes(attempt));
    row.hidden = matching.length === 0;
    row.lastElementChild.textContent = matching.find((attempt) => attempt.headline)?.headline ?? "";
    attempts += matching.length;
  }
  count.value = `${attempts.toLocaleString("en")} attempt${attempts === 1 ? "" : "s"}`;
}

// The address names the open attempt, so that a reader can send a link to it.
function openAddressed() {
  const details = detailsAt(location.hash);
  if (!details) return dialog.close();
  dialog.querySelector("article").replaceChildren(details.cloneNode(true));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  dialog.dataset.hash = location.hash;
}

filter.addEventListener("input", applyFilter);
filter.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", openAddressed);
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
dialog.addEventListener("close", () => {
  // This event can arrive after the reader has followed the next link.
  if (!dialog.open && location.hash === dialog.dataset.hash) history.replaceState(null, "", location.href.split("#")[0]);
});
applyFilter();
openAddressed();
