describe("stock", () => {
  it("counts", () => {});
  it("rounds", () => {
    throw new RangeError("the shelf is empty");
  });
});
