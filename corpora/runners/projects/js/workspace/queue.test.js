describe("queue", () => {
  it("drains [fast]", () => {});
  it("keeps order", { repeats: 2 }, () => {});
  it("persists", (context) => context.skip("no disk [here]"));
  it.skip("merges [slow]", () => {});
  it.todo("sorts");
  it.fails("peeks", () => expect(1).toBe(2));
  it("pops", () => expect(1).toBe(2));
});
