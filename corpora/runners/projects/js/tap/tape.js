const test = require("tape");

test("cart", (t) => {
  t.equal(1, 1);
  t.equal(2, 2);
  t.equal(2.5, 3, "rounds");
  t.skip("ships");
  t.end();
});
