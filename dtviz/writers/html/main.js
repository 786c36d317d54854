// What the reader can do, and the controls and keys that do it.

let treeIndex = 0;
let typed = null; // The row in the form and its walk through each tree.
let found = []; // Search results, as [tree, node].
let foundAt = -1;

function setTheme(name) {
  view.theme = model.themes[name];
  const { style } = document.documentElement;
  style.colorScheme = name;
  for (const [role, color] of Object.entries(view.theme)) style.setProperty(`--${role}`, color);
  redraw();
}

/** As much of the tree as can be read at once, unless the page's author chose a depth. */
function firstUnfolding(tree) {
  if (model.depth !== null) return unfoldTo(tree, model.depth);
  for (let room = 24; ; room--) {
    const open = unfoldBusiest(tree, room);
    const layout = layOut(tree, open);
    // Accept smaller text if that lets the whole tree show.
    const least = layout.nodes.length === open.length ? SMALL_PRINT : 0.75;
    if (room === 2 || fittingZoom(layout) >= least) return open;
  }
}

/** Lay the tree out again, keeping the selected node, or the card that hides it, where it was. */
function arrange() {
  const { tree, layout: before } = view;
  const path = pathTo(tree, view.selected);
  const anchor = path.find((node) => !tree.open[node]) ?? view.selected;
  view.layout = layOut(tree, tree.open);
  if (before) pan((before.x[anchor] - view.layout.x[anchor]) * camera.zoom, 0);
  select(anchor);
  const [shown, all] = [view.layout.nodes.length, tree.size.length];
  byId("shown").textContent =
    `${shown < all ? `Showing ${countText(shown)} of ` : ""}${nodesText(all)}`;
  byId("depth").textContent = `Depth ${view.layout.depth}`;
  byId("shallower").disabled = shown === 1;
  byId("deeper").disabled = byId("unfold-all").disabled = shown === all;
}

function select(node) {
  view.selected = node;
  describeNode(view.tree, node);
  redraw();
}

/** Select a node, unfolding and panning as needed. */
function goTo(node) {
  const folded = pathTo(view.tree, view.tree.parent[node]).filter((each) => !view.tree.open[each]);
  for (const each of folded) view.tree.open[each] = 1;
  if (folded.length) arrange();
  select(node);
  bringIntoSight(node);
}

function toggle(node) {
  select(node);
  if (isLeaf(view.tree, node)) return;
  view.tree.open[node] ^= 1;
  arrange();
  if (view.tree.open[node])
    for (const child of childrenOf(view.tree, node).slice(0, 8)) bringIntoSight(child);
  bringIntoSight(node);
}

function unfold(open, leastZoom = 0) {
  view.tree.open = open;
  arrange();
  fit(leastZoom);
}

const reset = () => unfold(firstUnfolding(view.tree), SMALL_PRINT);

function showTree(index) {
  treeIndex = clamp(index, 0, model.trees.length - 1);
  const tree = model.trees[treeIndex];
  Object.assign(view, { tree, layout: null, selected: 0 });
  clearCards();
  byId("tree-number").value = treeIndex;
  byId("subtitle").textContent = tree.subtitle.join("\n");
  byId("legend").replaceChildren(...tree.legend.map(legendEntry));
  unfold(tree.open ?? firstUnfolding(tree), SMALL_PRINT);
  markMatches();
  showPath();
}

function legendEntry([colors, after, before]) {
  const scale = colors[1] && painted("i", "swatch scale", `linear-gradient(90deg, ${colors})`);
  return element(
    "li",
    {},
    before,
    scale || (colors[0] && painted("i", "swatch", colors[0])),
    after,
  );
}

function answerForm() {
  const row = readForm();
  typed = row && { row, walks: model.trees.map((tree) => walk(tree, row)) };
  showPath();
}

function clearForm() {
  for (const { input } of fields.values()) input.value = "";
  readForm();
  typed = null;
  showPath();
}

function showPath() {
  const path = typed ? pathTo(view.tree, typed.walks[treeIndex].node) : [];
  view.path = typed && new Set(path);
  markAsked(view.tree, path);
  if (typed) {
    describeRow(typed.row, typed.walks, treeIndex);
    goTo(path.at(-1));
    if (fittingZoom() >= SMALL_PRINT) fit();
  }
  redraw();
}

/** Find the nodes, in every tree, whose title or branch has the words; "#12" is node 12. */
function search() {
  const query = byId("search").value.trim().toLowerCase().replace("<=", "≤").replace(">=", "≥");
  const number = Number(/^#(\d+)$/.exec(query)?.[1]);
  found = number < view.tree.size.length ? [[treeIndex, number]] : [];
  if (query && !found.length) {
    const hits = model.texts.map((text) => text.toLowerCase().includes(query));
    model.trees.forEach((tree, index) => {
      for (let node = 0; node < tree.size.length; node++) {
        // A column's name finds its splits, and not their branches as well.
        const isBranch = node && hits[tree.clause[node]] && !hits[tree.title[tree.parent[node]]];
        if (isBranch || hits[tree.title[node]] || hits[tree.answer[node]])
          found.push([index, node]);
      }
    });
    const depth = ([index, node]) => model.trees[index].depth[node];
    found.sort((a, b) => a[0] - b[0] || depth(a) - depth(b));
  }
  foundAt = -1;
  byId("matches").textContent = query && `${countText(found.length)} found`;
  markMatches();
}

function markMatches() {
  view.matches = new Set(found.filter(([index]) => index === treeIndex).map(([, node]) => node));
  byId("previous-match").disabled = byId("next-match").disabled = !found.length;
  redraw();
}

function goToMatch(direction) {
  if (!found.length) return;
  const first = Math.max(
    found.findIndex(([index]) => index >= treeIndex),
    0,
  );
  foundAt = foundAt < 0 ? first : (foundAt + direction + found.length) % found.length;
  const [index, node] = found[foundAt];
  if (index !== treeIndex) showTree(index);
  goTo(node);
  byId("matches").textContent = `${countText(foundAt + 1)} of ${countText(found.length)}`;
}

function goSideways(direction) {
  const { tree, layout, selected } = view;
  const level = layout.nodes.filter((node) => tree.depth[node] === tree.depth[selected]);
  goTo(level[level.indexOf(selected) + direction] ?? selected);
}

function unfoldBelow(node) {
  const { open, size } = view.tree;
  open.fill(1, node, node + size[node]);
  arrange();
}

const BUTTONS = {
  "previous-tree": () => showTree(treeIndex - 1),
  "next-tree": () => showTree(treeIndex + 1),
  shallower: () =>
    unfold(
      unfoldTo(view.tree, view.layout.depth - 1).map((open, node) => open & view.tree.open[node]),
    ),
  deeper: () => unfold(unfoldTo(view.tree, view.layout.depth + 1)),
  "unfold-all": () => unfold(unfoldTo(view.tree, Infinity)),
  reset,
  "zoom-out": () => zoomBy(0.8),
  "zoom-in": () => zoomBy(1.25),
  fit: () => fit(),
  "previous-match": () => goToMatch(-1),
  "next-match": () => goToMatch(1),
  theme: () => setTheme(view.theme === model.themes.dark ? "light" : "dark"),
  predict: answerForm,
  clear: clearForm,
};

const TREE_KEYS = {
  ArrowUp: () => goTo(Math.max(view.tree.parent[view.selected], 0)),
  ArrowDown: () => goTo(view.selected + !isLeaf(view.tree, view.selected)),
  ArrowLeft: () => goSideways(-1),
  ArrowRight: () => goSideways(1),
  Home: () => goTo(0),
  Enter: () => toggle(view.selected),
  " ": () => toggle(view.selected),
  "*": () => unfoldBelow(view.selected),
};

const PAGE_KEYS = {
  "+": BUTTONS["zoom-in"],
  "=": BUTTONS["zoom-in"],
  "-": BUTTONS["zoom-out"],
  0: BUTTONS.fit,
  "[": BUTTONS["previous-tree"],
  "]": BUTTONS["next-tree"],
  "/": () => byId("search").focus(),
};

const PANS = { ArrowUp: [0, 90], ArrowDown: [0, -90], ArrowLeft: [90, 0], ArrowRight: [-90, 0] };

function keyAction({ key, target, shiftKey }) {
  if (key === "Escape") return () => stage.focus();
  if (key === "Enter" && target.id === "search") return () => goToMatch(shiftKey ? -1 : 1);
  if (key === "Enter" && target.matches("#fields input")) return answerForm;
  if (target.matches("input, select")) return null;
  if (target !== stage && target !== document.body) return PAGE_KEYS[key];
  if (shiftKey && PANS[key]) return () => pan(...PANS[key]);
  return TREE_KEYS[key] ?? PAGE_KEYS[key];
}

function onKey(event) {
  // Many keyboards need AltGr, which Windows reports as Ctrl and Alt, to type a bracket.
  const isShortcut = event.metaKey || (event.ctrlKey && !event.altKey);
  const action = !isShortcut && !event.isComposing && keyAction(event);
  if (!action) return;
  event.preventDefault();
  action();
}

function onStageClick(event, x, y) {
  if (camera.zoom < LEGIBLE) {
    const node = nodeNear(x, y);
    zoomBy(0.8 / camera.zoom, x, y);
    return goTo(node);
  }
  const node = Number(event.target.closest(".card")?.dataset.node);
  if (Number.isNaN(node)) return;
  // The first click of a double click on the toggle has done the work already.
  if (event.target.matches(".toggle") ? event.detail < 2 : event.detail === 2) toggle(node);
  else select(node);
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
setTheme(model.theme ?? (prefersDark ? "dark" : "light"));
if (model.fonts.length) {
  document.body.style.fontFamily = [...model.fonts.map((name) => `"${name}"`), "sans-serif"].join();
}
byId("notes").textContent = model.notes.join("\n");
byId("stepper").hidden = model.trees.length === 1;
makeForm();

for (const [id, action] of Object.entries(BUTTONS)) byId(id).addEventListener("click", action);
byId("tree-number").addEventListener("change", ({ target }) => showTree(Math.trunc(target.value)));
byId("search").addEventListener("input", search);
byId("fields").addEventListener("input", answerForm);
addEventListener("keydown", onKey);
listenToPointers(onStageClick);

showTree(model.tree);
draw();

// A page in a hidden tab or a collapsed cell has no size until it is shown.
let stageWidth = stage.clientWidth;
new ResizeObserver(() => {
  if (!stage.clientWidth) return;
  if (stageWidth) pan((stage.clientWidth - stageWidth) / 2, 0);
  else reset();
  stageWidth = stage.clientWidth;
}).observe(stage);
