const report = require("./report");

const titles = new Map();
require("tape")
  .createStream({ objectMode: true })
  .on("data", (row) => {
    if (row.type === "test") titles.set(row.id, row.name);
    if (row.type === "assert") report(`${titles.get(row.test)} > ${row.name}`, row.skip ? "skip" : row.ok ? "pass" : "fail");
  });
require("./tap/tape");
