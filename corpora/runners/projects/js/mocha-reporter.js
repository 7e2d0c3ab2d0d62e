const report = require("./report");

module.exports = function (runner) {
  runner.on("test end", (test) => report(test.titlePath().join(" > "), test.state));
};
