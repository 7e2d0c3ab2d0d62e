describe("feed", () => {
  it("notifies once", (done) => {
    done();
    setTimeout(done, 10);
  });
});

describe("socket", () => {
  it("notifies once", (done) => setTimeout(done, 30));
  it("closes", () => {
    throw new Error("still open");
  });
  it("reopens", () => {});
});
