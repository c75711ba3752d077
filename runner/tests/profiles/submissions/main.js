const recurse = (depth) => (depth === 0 ? 0 : recurse(depth - 1) + 1);
const mode = process.argv[2];
const allocations = [];

while (mode === "grow") allocations.push(new Array(100000).fill(1));
if (mode === "huge") new Uint8Array(2 ** 32 - 1).fill(1);
while (mode === "spin");
while (mode === "flood") console.log("x".repeat(1000));
if (mode === "crash") allocations[0].length = 1;
console.log(String(recurse(100000)));
