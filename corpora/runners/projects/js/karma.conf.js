const report = require("./report");

function Truth() {
  this.onSpecComplete = (_, test) =>
    report([...test.suite, test.description].join(" > "), test.skipped ? "skip" : test.success ? "pass" : "fail");
}

module.exports = (config) =>
  config.set({
    plugins: ["karma-mocha", "karma-mocha-reporter", "karma-jsdom-launcher", { "reporter:truth": ["type", Truth] }],
    frameworks: ["mocha"],
    reporters: ["mocha", "truth"],
    browsers: ["jsdom"],
    files: ["browser/*.js"],
    listenAddress: "127.0.0.1",
    hostname: "127.0.0.1",
  });
