describe("rota", () => {
  describe("weekends", () => {
    it("gives each driver\n  one free day", () => {});
    it("rotates", () => {});
    it("pays\ndouble", () => {
      throw new Error("single");
    });
    it("swaps\n        on request", () => {});
    it("ends", () => {});
  });
  describe("nights", () => {
    it("pays extra #1 \\ hour", () => {});
  });
});
