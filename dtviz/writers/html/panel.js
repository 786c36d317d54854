// The side panel: the selected node, and the answer for the row in the form.

/** A line for each class that has a share, likeliest first. */
function classTable(shares, counts, dataCounts) {
  const occurs = (index) => [shares, counts, dataCounts].some((each) => each?.[index] > 0);
  const order = [...shares.keys()].filter(occurs);
  const lines = order
    .sort((a, b) => shares[b] - shares[a])
    .map((index) => {
      const share = element("data", { value: shares[index] }, percentText(shares[index]));
      return element(
        "tr",
        {},
        element("th", {}, painted("i", "swatch", model.colors[index]), model.classes[index]),
        counts?.[index] >= 0 && element("td", { className: "muted" }, countText(counts[index])),
        element("td", {}, share),
        dataCounts && element("td", { className: "muted" }, `${countText(dataCounts[index])} in data`),
      );
    });
  return element("div", { className: "scroll" }, element("table", {}, ...lines));
}

/** The conditions on the way to a node. A clause sums up the earlier ones with its key. */
function ruleOf(tree, node) {
  const clauses = new Map();
  for (const each of pathTo(tree, node).slice(1)) {
    clauses.set(tree.clauseKey[each], model.texts[tree.clause[each]]);
  }
  return [...clauses.values()];
}

function describeNode(tree, node) {
  const text = (name) => model.texts[tree[name][node]];
  const facts = ["strong", "detail", "more"].map(text).filter(Boolean);
  if (!isLeaf(tree, node)) facts.push(`${nodesText(tree.size[node] - 1)} below`);
  const measures = [
    [tree.impurityName, tree.impurity?.[node]],
    ["gain", tree.gain?.[node]],
  ]
    .filter(([, value]) => value >= 0)
    .map(([name, value]) => `${name} ${value < 1e-12 ? 0 : +value.toPrecision(4)}`);
  const conditions = ruleOf(tree, node).map((condition) => element("li", {}, condition));
  const kind = isLeaf(tree, node) ? "leaf" : node ? "split" : "root";
  const byClass = [tree.shares, tree.counts, tree.dataCounts].map(
    (array) => array && rowOf(tree, array, node),
  );
  const parts = [
    element("h2", {}, `Node ${node} · ${kind}`),
    paragraph("headline", text("title")),
    ...[facts, measures].map((line) => paragraph("muted", line.join(" · "))),
    tree.shares && classTable(...byClass),
    node && element("ol", { className: "rule" }, ...conditions),
  ];
  byId("node").replaceChildren(...parts.filter(Boolean));
}

const valueText = (index) => enteredText(index) || "missing";
const factText = (index) => `${fields.get(index).name} is ${valueText(index)}`;

/** The label of a branch is false only of a value between its rounded and its exact threshold. */
function roundingRemark(tree, node, x) {
  const [shown, exact] = [tree.shownThreshold[node], forest.boundary[tree.root + node]];
  const isBetween = (shown < x && x <= exact) || (exact < x && x < shown);
  return isBetween ? ` (the exact cut is ${exact})` : "";
}

/** Why the row goes from a node to its child. It has no child where no branch fits it. */
function describeStep(tree, node, child, decider, row) {
  const asked = tree.feature[node];
  let reason = factText(asked);
  if (decider !== asked && enteredText(asked)) reason += ", which counts as missing";
  if (decider !== asked && decider >= 0) reason += `; instead, ${factText(decider)}`;
  const words = child ? [tree.answer, tree.aside].map((each) => model.texts[each[child]]) : [];
  let branch = words.join(" ").trim() || "no branch fits";
  if (decider === asked) branch += roundingRemark(tree, node, row[asked]);
  const outcome = branch === valueText(asked) ? "" : `→ ${branch}`;
  return element("li", {}, reason, " ", element("span", { className: "muted" }, outcome));
}

/** The model's answer, then the way through the tree in view. */
function describeRow(row, walks, treeIndex) {
  const [tree, { node, step, deciders }] = [model.trees[treeIndex], walks[treeIndex]];
  const answer = predict(walks);
  const parts = [element("h2", {}, "Prediction")];
  if (answer) {
    const text = answer.shares ? model.classes[answer.index] : numberText(answer.value);
    const value = answer.index ?? answer.value;
    parts.push(paragraph("headline", element("data", { id: "prediction", value }, text)));
    if (answer.shares) parts.push(classTable(answer.shares));
    if (model.reweighting) parts.push(paragraph("muted", model.reweighting));
  } else {
    parts.push(paragraph("headline", "No answer"));
    parts.push(paragraph("muted", "No branch fits the row, and the split has no prediction of its own."));
  }
  if (walks.length > 1) {
    const outputs = Array.from(outputsAt(tree, step), (output) => +output.toPrecision(4));
    const adds = answer && model.addsUp ? `, which adds ${outputs.join(", ")}` : "";
    parts.push(paragraph("muted", `The path in tree ${treeIndex}${adds}:`));
  }
  const path = pathTo(tree, node);
  const lines = path
    .filter((each) => deciders.has(each))
    .map((each, at) => describeStep(tree, each, path[at + 1], deciders.get(each), row));
  byId("result").replaceChildren(...parts, element("ol", {}, ...lines));
}
