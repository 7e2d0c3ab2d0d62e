const assert = require("assert");
const { describe, it } = require("node:test");

it("starts empty", () => {});

describe("cart", () => {
  it("adds #1", () => console.log("warming up"));
  it("rounds", () => assert.strictEqual(2.5, 3));
  it.skip("ships", () => {});
  it.todo("refunds", () => assert.fail("not yet"));
  describe("with a coupon", () => {
    it("expires", () => null.date);
    it("applies", () => {});
  });
});
