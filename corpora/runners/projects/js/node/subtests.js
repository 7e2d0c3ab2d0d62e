const { test } = require("node:test");

test("cart", async (t) => {
  await t.test("adds", () => console.log("✔ invented"));
  await t.test("rounds", () => null.total);
  await t.test("ships", (t) => t.skip("needs a network"));
  await t.test("refunds", { todo: "not yet" }, () => {});
});
test("waits", { timeout: 20 }, () => new Promise((resolve) => setTimeout(resolve, 100)));
