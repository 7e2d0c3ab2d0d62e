export default { test: { projects: [{ test: { name: "unit", globals: true, include: ["queue.test.js"] } }] } };
