// Answer one encoded row as dtviz.model.predict does, from the table of dtviz.model.binary.

const { steps, arithmetic } = model;
const round = arithmetic.precision === "float32" ? Math.fround : (x) => x;

/** The step and node where a row ends, and by node the feature whose value decided there. */
function walk(tree, row) {
  const deciders = new Map();
  let step = tree.root;
  let node = 0;
  while (steps.exits[3 * step] !== step) {
    if (step - tree.root < tree.size.length) node = step - tree.root;
    const x = row[steps.feature[step]];
    const blank = Number.isNaN(x) || (steps.blanksZero[step] && Math.abs(x) <= model.zeroBand);
    deciders.set(node, blank ? -1 : steps.feature[step]);
    step = steps.exits[3 * step + (blank ? 2 : x <= steps.boundary[step] ? 0 : 1)];
  }
  const answers = steps.node[step] >= 0;
  return { step, node: answers ? steps.node[step] : node, answers, deciders };
}

function outputsAt(tree, step) {
  const start = step * (steps.leafOutputs.length / steps.node.length);
  return steps.leafOutputs.subarray(start, start + tree.width);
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

  const shared = scores.length < model.classes.length;
  const passes = scores[0] > cutoff || (arithmetic.cutoff_inclusive && scores[0] === cutoff);
  const likeliest = shared ? Number(passes) : scores.indexOf(Math.max(...scores));
  const label = model.trees.length === 1 ? model.trees[0].label[walks[0].node] : -1;
  return {
    index: label >= 0 ? label : likeliest,
    shares: shared ? [round(1 - linked[0]), linked[0]] : linked,
  };
}
