// Connects a game to Steelyard: one request a line in, one reply a seed out.
const readline = require("node:readline");
const { play } = require("./pig.js"); // play(params, random, log) returns the metrics

// Math.random cannot be seeded, so the game draws from this: Chris Doty-Humphrey's sfc32 generator.
function seeded(seed) {
  let a = 0, b = seed, c = 0, counter = 1;
  function random() {
    const result = (a + b + counter++) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + result) | 0;
    return (result >>> 0) / 2 ** 32;
  }
  for (let i = 0; i < 12; i++) random();
  return random;
}

function reply(request, seed) {
  const log = request.log ? [] : undefined;
  try {
    const random = seeded(seed);
    Math.random = random; // for code that calls it directly
    return { seed, metrics: play(request.params, random, log), log };
  } catch (error) {
    return { seed, error: String(error?.stack ?? error), log };
  }
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const request = JSON.parse(line);
  process.stdout.write(request.seeds.map((seed) => JSON.stringify(reply(request, seed)) + "\n").join(""));
});
