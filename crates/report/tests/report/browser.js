// Does what a reader would, and leaves what it saw as the page's only text.
(async () => {
  const seen = {};
  const choose = (name, value) => {
    const field = document.querySelector(`#filter [name=${name}]`);
    field.value = value;
    field.dispatchEvent(new Event("input", { bubbles: true }));
    return [...document.querySelectorAll("#grid tbody th")].filter((th) => th.checkVisibility()).map((th) => th.textContent);
  };
  const open = async (link) => {
    const changed = new Promise((done) => addEventListener("hashchange", done, { once: true }));
    link.click();
    await changed;
    return document.querySelector("dialog[open]");
  };

  seen.byInstance = choose("text", "SHOP-2");
  seen.byException = choose("text", "zerodivision");
  seen.count = document.querySelector("output").value;
  choose("text", "");
  choose("run", "1");
  seen.unresolvedInFirstRun = choose("show", ".fail, .broken");

  const opened = await open(document.querySelector("#grid tr:not([hidden]) a[href]:not(.dim)"));
  seen.heading = opened.querySelector("h2").innerText;
  seen.test = opened.querySelector("li code").innerText;
  seen.markedLine = opened.querySelector("mark").textContent;
  opened.querySelector("button").click();
  seen.closed = !opened.open;

  seen.hostileLine = (await open(document.querySelector("#differences a"))).querySelector("mark").lastChild.data;
  seen.images = document.images.length;
  seen.title = document.title;
  seen.requests = performance.getEntriesByType("resource").length;
  return seen;
})()
  .catch((error) => ({ error: String(error) }))
  .then((seen) => {
    const json = JSON.stringify(seen).replace(/[<>&]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`);
    document.body.textContent = `SEEN${json}SEEN`;
  });
