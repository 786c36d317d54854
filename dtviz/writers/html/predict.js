// Answer one encoded row as dtviz.model.predict does, from the BinaryForest of dtviz.model.binary.
// A "step" is a node of that forest. A tree's own nodes are its first steps, in the same order.

const { forest, arithmetic } = model;
const round = arithmetic.precision === "float32" ? Math.fround : (x) => x;
const [LOW, HIGH, MISSING] = [0, 1, 2];

const childOf = (step, side) => forest.children[3 * step + side];

/**
 * The step and the node where a row ends. `deciders` has, for each node on the way, the feature
 * whose value chose the branch, or -1 if every value that was asked for is missing.
 */
function walk(tree, row) {
  const deciders = new Map();
  let step = tree.root;
  let node = 0;
  while (childOf(step, LOW) !== step) {
    if (step - tree.root < tree.size.length) node = step - tree.root;
    const x = row[forest.feature[step]];
    const missing = Number.isNaN(x) || (forest.zeroMissing[step] && Math.abs(x) <= model.zeroBand);
    deciders.set(node, missing ? -1 : forest.feature[step]);
    step = childOf(step, missing ? MISSING : x <= forest.boundary[step] ? LOW : HIGH);
  }
  return { step, node: forest.nodeIds[step] >= 0 ? forest.nodeIds[step] : node, deciders };
}

function outputsAt(tree, step) {
  const start = step * (forest.leafOutputs.length / forest.nodeIds.length);
  return forest.leafOutputs.subarray(start, start + tree.width);
}

function normalized(values) {
  const total = round(values.reduce((sum, value) => sum + value));
  return values.map((value) => round(value / total));
}

const LINKS = {
  identity: (scores) => scores,
  sigmoid: (scores) => scores.map((x) => round(1 / round(1 + round(Math.exp(-x))))),
  exp: (scores) => scores.map((x) => round(Math.exp(x))),
  softplus: (scores) =>
    scores.map((x) => round(Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x))))),
  signed_square: (scores) => scores.map((x) => round(x * Math.abs(x))),
  normalize: normalized,
  softmax(scores) {
    const highest = Math.max(...scores);
    return normalized(scores.map((x) => round(Math.exp(round(x - highest)))));
  },
};

/** `{ value }` for a number, `{ index, shares }` for a class, or null where there is no answer. */
function predict(walks) {
  const totals = arithmetic.base.map(round);
  model.trees.forEach((tree, index) => {
    outputsAt(tree, walks[index].step).forEach((output, place) => {
      totals[tree.output + place] = round(totals[tree.output + place] + output);
    });
  });
  if (totals.some(Number.isNaN)) return null;
  const { divisors, scale, offset, cutoff } = arithmetic;
  const scores = totals.map((total, index) =>
    round(round(round(total / divisors[index]) * round(scale)) + round(offset[index])),
  );
  const linked = LINKS[arithmetic.link](scores);
  if (!model.classes.length) return { value: linked[0] };

  const isBinaryMargin = scores.length < model.classes.length;
  const passes = scores[0] > cutoff || (arithmetic.cutoff_inclusive && scores[0] === cutoff);
  const likeliest = isBinaryMargin ? Number(passes) : scores.indexOf(Math.max(...scores));
  const label = model.trees.length === 1 ? model.trees[0].label[walks[0].node] : -1;
  return {
    index: label >= 0 ? label : likeliest,
    shares: isBinaryMargin ? [round(1 - linked[0]), linked[0]] : linked,
  };
}
