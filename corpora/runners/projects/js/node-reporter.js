const report = require("./report");

module.exports = async function* (events) {
  const path = [];
  for await (const { type, data } of events) {
    if (type === "test:start") path.splice(data.nesting, path.length, data.name);
    if ((type !== "test:pass" && type !== "test:fail") || data.details.type === "suite") continue;
    const verdict = type === "test:pass" ? "passed" : "failed";
    report(path.slice(0, data.nesting + 1).join(" > "), data.skip ? "skipped" : data.todo ? `x${verdict}` : verdict);
  }
};
