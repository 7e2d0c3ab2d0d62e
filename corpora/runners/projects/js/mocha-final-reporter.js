const report = require("./report");

// A test may pass and then fail, so its state is taken when the run ends.
module.exports = function (runner) {
  const tests = new Set();
  runner.on("test end", (test) => tests.add(test));
  runner.on("end", () => {
    for (const test of tests) {
      report(test.titlePath().join(" > "), test.state);
      require("fs").appendFileSync("files", JSON.stringify(test.file) + "\n");
    }
  });
};
