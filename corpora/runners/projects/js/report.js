module.exports = (id, status) => require("fs").appendFileSync("report", JSON.stringify([id, status]) + "\n");
