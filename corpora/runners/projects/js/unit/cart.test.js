const assert = require("assert");

it("starts empty", () => {});

describe("cart", () => {
  it("adds (twice)", () => console.log("warming up"));
  it("rounds", () => assert.strictEqual(2.5, 3));
  it.skip("ships", () => {});
  describe("with a coupon", () => {
    it("applies", () => {});
    it("applies", () => {});
    it("expires", () => null.date);
  });
  describe("when slow", () => {
    it("waits", () => new Promise((resolve) => setTimeout(resolve, 400)));
  });
});
