const report = require("./report");

require("qunit").on("testEnd", (test) => report(test.fullName.join(" > "), test.status.replace("todo", "xfail")));
