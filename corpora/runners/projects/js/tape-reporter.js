const report = require("./report");

require("tape")
  .createStream({ objectMode: true })
  .on("data", (row) => row.type === "assert" && report(row.name, row.skip ? "skip" : row.ok ? "pass" : "fail"));
require("./tap/tape");
