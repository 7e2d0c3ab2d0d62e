describe("cart", () => {
  it("adds", () => console.log("warming up"));
  it.skip("ships", () => {});
  describe("with a coupon", () => {
    it("applies", () => {});
    it("expires", () => null.date);
  });
  describe("when slow", () => {
    it("waits", () => {});
  });
});
