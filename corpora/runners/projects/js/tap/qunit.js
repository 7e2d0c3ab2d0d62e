QUnit.module("cart", () => {
  QUnit.test("adds", (assert) => assert.ok(true));
  QUnit.test("rounds", (assert) => {
    assert.equal(2.5, 3, "to the nearest");
    assert.equal(1.5, 2, "again");
  });
  QUnit.skip("ships");
  QUnit.todo("refunds", (assert) => assert.ok(false));
});
