if (globalThis.jest || typeof jest !== "undefined") jest.retryTimes(2, { logErrorsBeforeRetry: true });
let tries = 0;

describe("lock", () => {
  it("acquires", () => {
    if (++tries < 2) throw new Error("still held");
  });
  it("releases", () => {
    throw new TypeError("no owner");
  });
  it("waits", () => {});
  it.todo ? it.todo("expires") : it("expires");
});
