describe("database", () => {
  before(() => {
    throw new Error("no connection");
  });
  it("saves", () => {});
});

describe("cache", () => {
  it("hits", () => {});
});
