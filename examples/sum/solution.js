// Reads a count and that many integers, and prints their sum.
const tokens = require("fs").readFileSync(0, "utf8").trim().split(/\s+/);
console.log(String(tokens.slice(1).reduce((sum, token) => sum + BigInt(token), 0n)));
