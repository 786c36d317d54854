// Which nodes are unfolded, and where they stand. Nodes are numbered in preorder.

// From the top of a card to the top of its children.
const LEVEL = model.trees.some((tree) => tree.more.some(Boolean)) ? 172 : 152;
const PILL = 30; // How far a pill stands above its card.
const GAP = 16;
const NARROWEST = 108;
const WIDEST = 250;

function childrenOf(tree, node) {
  const children = [];
  const end = node + tree.size[node];
  for (let child = node + 1; child < end; child += tree.size[child]) children.push(child);
  return children;
}

function pathTo(tree, node) {
  const path = [];
  for (; node >= 0; node = tree.parent[node]) path.push(node);
  return path.reverse();
}

const isLeaf = (tree, node) => tree.size[node] === 1;
const cardHeight = (tree, node) => 62 + (tree.strong[node] && 14) + (tree.more[node] && 15);
const edgeWidth = (tree, node) => 1.5 + 16 * tree.traffic[node];

/** Expand the most travelled branches, until the tree ends in about `room` cards. */
function unfoldBusiest(tree, room) {
  const open = new Uint8Array(tree.size.length);
  const folded = isLeaf(tree, 0) ? [] : [0];
  let ends = 1;
  while (folded.length) {
    folded.sort((a, b) => tree.traffic[a] - tree.traffic[b] || tree.depth[b] - tree.depth[a]);
    const node = folded.pop();
    const children = childrenOf(tree, node);
    if (node && (ends + children.length - 1 > room || tree.depth[node] >= room / 2)) continue;
    open[node] = 1;
    ends += children.length - 1;
    for (const child of children) if (!isLeaf(tree, child)) folded.push(child);
  }
  return open;
}

const unfoldTo = (tree, depth) => Uint8Array.from(tree.depth, (level) => level < depth);

const ruler = document.createElement("canvas").getContext("2d");

/** A function that gives the width of a text of the model, in the style given. */
function measurer(style) {
  const widths = new Map();
  let font;
  return (text) => {
    if (!widths.has(text)) {
      font ??= `${style} ${getComputedStyle(document.body).fontFamily}`;
      ruler.font = font;
      widths.set(text, Math.ceil(ruler.measureText(model.texts[text]).width));
    }
    return widths.get(text);
  };
}

const titleWidth = measurer("bold 15px");
const answerWidth = measurer("bold 13px");
const smallWidth = measurer("12px");

function cardWidth(tree, node) {
  const text = Math.max(
    titleWidth(tree.title[node]),
    answerWidth(tree.strong[node]),
    smallWidth(tree.detail[node]),
    smallWidth(tree.more[node]),
  );
  return Math.min(Math.max(NARROWEST, text + 24), WIDEST);
}

function footprint(tree, node) {
  const pill = answerWidth(tree.answer[node]) + smallWidth(tree.aside[node]) + 24;
  return Math.max(cardWidth(tree, node), Math.min(pill, 260)) + GAP;
}

// A contour is one side of a subtree: `xs`, deepest level first, each to be moved by `shift`.
const contourAt = (contour, level) => contour.xs[contour.xs.length - 1 - level] + contour.shift;

/** The contour `near`, continued by `far` where that is deeper. It copies only the shorter one. */
function joinContours(near, far) {
  if (near.xs.length >= far.xs.length) return near;
  const start = far.xs.length - near.xs.length;
  near.xs.forEach((x, index) => (far.xs[start + index] = x + near.shift - far.shift));
  return far;
}

/** A tidy layout: subtrees pushed together until their contours touch, parents centred. */
function layOut(tree, open) {
  const nodes = [];
  for (let node = 0; node < open.length; node += open[node] ? 1 : tree.size[node]) nodes.push(node);
  const x = new Float64Array(open.length); // From the parent at first, then from the root.
  const exit = new Float32Array(open.length); // Where on the parent's card the edge starts.
  const finished = [];
  for (const node of nodes.toReversed()) {
    const children = open[node] ? childrenOf(tree, node) : [];
    let [left, right] = children.length ? finished.pop() : [0, 0].map(() => ({ xs: [], shift: 0 }));
    for (const child of children.slice(1)) {
      const [nextLeft, nextRight] = finished.pop();
      for (let level = 0; level < Math.min(right.xs.length, nextLeft.xs.length); level++) {
        x[child] = Math.max(x[child], contourAt(right, level) - contourAt(nextLeft, level));
      }
      nextLeft.shift += x[child];
      nextRight.shift += x[child];
      left = joinContours(left, nextLeft);
      right = joinContours(nextRight, right);
    }
    const middle = children.length ? x[children.at(-1)] / 2 : 0;
    let used = -tree.traffic[node] * 8;
    for (const child of children) {
      x[child] -= middle;
      exit[child] = used + tree.traffic[child] * 8;
      used += tree.traffic[child] * 16;
    }
    const half = footprint(tree, node) / 2;
    left.xs.push(-half - (left.shift -= middle));
    right.xs.push(half - (right.shift -= middle));
    finished.push([left, right]);
  }
  for (const node of nodes) if (node) x[node] += x[tree.parent[node]];
  const [left, right] = finished[0];
  return {
    nodes,
    x,
    exit,
    depth: left.xs.length - 1,
    left: left.xs.reduce((a, b) => Math.min(a, b)) + left.shift,
    right: right.xs.reduce((a, b) => Math.max(a, b)) + right.shift,
    height: left.xs.length * LEVEL - 72,
  };
}
