import { readFileSync } from "node:fs";

function answers(model, row) {
  try {
    const answer = model.predict(row);
    const shares = model.predictProba?.(row);
    const token = typeof answer === "string" ? "t" + Buffer.from(answer).toString("hex") : answer;
    const byClass = (model.CLASSES ?? []).map((label) => shares[label]);
    return [token ?? "none", ...byClass, model.predictLeaf?.(row)].join(" ");
  } catch (error) {
    if (error instanceof TypeError || error instanceof RangeError) return "error";
    throw error;
  }
}

// JSON has no NaN or infinity, so a float comes as {"float": "its text"}.
const revive = (_, value) => (value?.float ? Number(value.float) : value);

for (const [index, rows] of JSON.parse(readFileSync(0, "utf8"), revive).entries()) {
  const model = await import(`./m${index}.mjs`);
  for (const pairs of rows) console.log(answers(model, Object.fromEntries(pairs)));
}
