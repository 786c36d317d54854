// The drawing. Edges are painted on a canvas, and only the cards in sight exist as elements, so a
// frame costs little however many nodes are unfolded.

const LEGIBLE = 0.3; // Below this zoom, cards are plain blocks of colour.
const SMALL_PRINT = 0.6; // The page goes below this zoom only when the reader asks.
const MARGIN = 28;

const stage = byId("stage");
const canvas = stage.querySelector("canvas");
const camera = { x: 0, y: 0, zoom: 1 }; // x and y are where the root is on the stage.
const view = { tree: null, layout: null, selected: 0, path: null, matches: new Set(), theme: null };
const cards = new Map();

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

/** Far out, levels keep their distance, or a wide tree would flatten into a line. */
function levelZoom() {
  const filling = (stage.clientHeight - 2 * MARGIN) / view.layout.height;
  return Math.max(camera.zoom, Math.min(LEGIBLE, filling));
}

function fittingZoom({ left, right, height } = view.layout) {
  const across = (stage.clientWidth - MARGIN) / (right - left);
  return clamp(Math.min(across, (stage.clientHeight - 2 * MARGIN) / height), 1e-6, 1.2);
}

function fit(least = 0) {
  const { left, right, height } = view.layout;
  camera.zoom = Math.max(fittingZoom(), least);
  const fits = (right - left) * camera.zoom <= stage.clientWidth;
  camera.x = stage.clientWidth / 2 - (fits ? (left + right) / 2 : 0) * camera.zoom;
  camera.y = Math.max(MARGIN, (stage.clientHeight - height * levelZoom()) / 3);
  redraw();
}

function pan(across, down) {
  camera.x += across;
  camera.y += down;
  redraw();
}

function zoomBy(factor, x = stage.clientWidth / 2, y = stage.clientHeight / 2) {
  const [zoom, levels] = [camera.zoom, levelZoom()];
  camera.zoom = clamp(zoom * factor, Math.min(fittingZoom(), 0.2), 3);
  pan((x - camera.x) * (1 - camera.zoom / zoom), (y - camera.y) * (1 - levelZoom() / levels));
}

/** Pan no further than it takes to show a node. */
function bringIntoSight(node) {
  const { tree, layout } = view;
  if (camera.zoom < LEGIBLE) camera.zoom = 0.8;
  const x = camera.x + layout.x[node] * camera.zoom;
  const y = camera.y + tree.depth[node] * LEVEL * camera.zoom;
  const side = (footprint(tree, node) / 2) * camera.zoom;
  const below = 80 * camera.zoom + MARGIN;
  const across = clamp(x, side, stage.clientWidth - side) - x;
  const far = Math.abs(across) > stage.clientWidth / 3;
  pan(
    far ? stage.clientWidth / 2 - x : across,
    clamp(y, node ? PILL * camera.zoom + MARGIN : MARGIN / 2, stage.clientHeight - below) - y,
  );
}

/** The node whose block is nearest to a point of the stage. */
function nodeNear(x, y) {
  const { tree, layout } = view;
  const levels = levelZoom();
  const distance = (node) =>
    Math.hypot(
      camera.x + layout.x[node] * camera.zoom - x,
      camera.y + (tree.depth[node] * LEVEL + 35) * levels - y,
    );
  return layout.nodes.reduce((best, node) => (distance(node) < distance(best) ? node : best));
}

let frame = 0;

function redraw() {
  frame ||= requestAnimationFrame(draw);
}

function draw() {
  cancelAnimationFrame(frame);
  frame = 0;
  const { tree, layout, path, matches, theme } = view;
  const [width, height, zoom, levels] = [
    stage.clientWidth,
    stage.clientHeight,
    camera.zoom,
    levelZoom(),
  ];
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);

  const inSight = new Set([view.selected]);
  const lastPixel = []; // By level, to paint a pixel only once when nodes crowd into it.
  for (const node of layout.nodes) {
    const level = tree.depth[node];
    const x = camera.x + layout.x[node] * zoom;
    const y = camera.y + level * LEVEL * levels;
    if (y < -100 * levels || y > height + LEVEL * levels) continue;
    const from = camera.x + (node ? layout.x[tree.parent[node]] + layout.exit[node] : 0) * zoom;
    if (Math.max(x, from) < -130 * zoom || Math.min(x, from) > width + 130 * zoom) continue;
    const marked = path?.has(node) || matches.has(node);
    if (lastPixel[level] === Math.round(x / 2) && !path?.has(node)) continue;
    lastPixel[level] = Math.round(x / 2);

    if (node) {
      const [top, bottom] = [y - (LEVEL - 60) * levels, y - PILL * levels];
      pen.strokeStyle = path?.has(node) ? theme.accent : theme.edge;
      pen.lineWidth = Math.max(edgeWidth(tree, node) * levels, path?.has(node) ? 2 : 0.6);
      pen.beginPath();
      pen.moveTo(from, top);
      pen.bezierCurveTo(from, top + 50 * levels, x, bottom - 50 * levels, x, bottom);
      pen.lineTo(x, y + 1);
      pen.stroke();
    }
    if (zoom < LEGIBLE) {
      const blockWidth = Math.max(NARROWEST * zoom, 2);
      const hue = isLeaf(tree, node) ? model.texts[tree.color[node]] : theme.border;
      pen.fillStyle = marked ? theme.accent : hue;
      pen.fillRect(x - blockWidth / 2, y, blockWidth, Math.max(60 * levels, 1));
    } else if (x > -130 * zoom && x < width + 130 * zoom) {
      inSight.add(node);
    }
  }
  placeCards(inSight);
}

function placeCards(nodes) {
  const { tree, layout, path } = view;
  for (const [node, card] of cards) if (!nodes.has(node) && cards.delete(node)) card.remove();
  byId("cards").style.opacity = camera.zoom < LEGIBLE ? 0 : 1;
  byId("cards").style.transform = `translate(0, ${camera.y}px) scale(${camera.zoom})`;
  for (const node of nodes) {
    if (!cards.has(node)) cards.set(node, byId("cards").appendChild(makeCard(tree, node)));
    const card = cards.get(node);
    // Measured from the stage's edge, since browsers lose precision millions of pixels out.
    const left = camera.x / camera.zoom + layout.x[node] - cardWidth(tree, node) / 2;
    card.style.left = `${left}px`;
    card.ariaSelected = node === view.selected;
    card.classList.toggle("on-path", path?.has(node) === true);
    card.classList.toggle("off-path", path?.has(node) === false);
    card.classList.toggle("match", view.matches.has(node));
    if (!isLeaf(tree, node) && card.ariaExpanded !== String(tree.open[node] === 1)) {
      card.ariaExpanded = tree.open[node] === 1;
      card.lastChild.textContent = tree.open[node] ? "fold" : `+${nodesText(tree.size[node] - 1)}`;
    }
  }
  stage.setAttribute("aria-activedescendant", `node-${view.selected}`);
}

const nodesText = (count) => `${countText(count)} node${count === 1 ? "" : "s"}`;

function clearCards() {
  cards.clear();
  byId("cards").replaceChildren();
}

function makeCard(tree, node) {
  const part = (tag, name) => {
    const text = model.texts[tree[name][node]];
    return text && element(tag, { className: name, textContent: text, title: text });
  };
  const bar = model.texts[tree.bar[node]];
  const card = element(
    "div",
    { id: `node-${node}`, className: isLeaf(tree, node) ? "card leaf" : "card" },
    node && element("div", { className: "pill" }, part("b", "answer"), part("i", "aside")),
    part("div", "title"),
    bar && painted("div", "bar", `linear-gradient(90deg, ${bar})`),
    part("div", "strong"),
    part("div", "detail"),
    part("div", "more"),
    !isLeaf(tree, node) && element("div", { className: "toggle" }),
  );
  Object.assign(card, { role: "treeitem", ariaLevel: tree.depth[node] + 1 });
  card.classList.toggle("rate", tree.showsRates);
  card.dataset.node = node;
  card.style.top = `${tree.depth[node] * LEVEL}px`;
  card.style.width = `${cardWidth(tree, node)}px`;
  card.style.height = `${cardHeight(tree, node)}px`;
  card.style.setProperty("--hue", model.texts[tree.color[node]]);
  card.style.setProperty("--margin", tree.margin[node]);
  return card;
}

/** Drag to pan, and pinch or scroll to zoom. `onClick` gets the clicks that were not drags. */
function listenToPointers(onClick) {
  const pointers = new Map();
  let travelled = 0;
  const onStage = (event) => {
    const corner = stage.getBoundingClientRect();
    return [event.clientX - corner.left, event.clientY - corner.top];
  };
  stage.addEventListener("pointerdown", (event) => {
    if (event.button === 0) pointers.set(event.pointerId, onStage(event));
    travelled = 0;
  });
  addEventListener("pointermove", (event) => {
    if (!pointers.has(event.pointerId) || !event.buttons) return pointers.delete(event.pointerId);
    const [[x0, y0], [x, y]] = [pointers.get(event.pointerId), onStage(event)];
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    pointers.set(event.pointerId, [x, y]);
    travelled += Math.hypot(x - x0, y - y0);
    if (!other) return pan(x - x0, y - y0);
    const gap = (a, b) => Math.hypot(a - other[0], b - other[1]) + 1;
    zoomBy(gap(x, y) / gap(x0, y0), ...other);
  });
  for (const type of ["pointerup", "pointercancel"]) {
    addEventListener(type, (event) => pointers.delete(event.pointerId));
  }
  stage.addEventListener("click", (event) => travelled < 5 && onClick(event, ...onStage(event)));
  const onWheel = (event) => {
    // In a notebook the wheel scrolls the notebook until the reader has clicked the tree.
    if (!event.ctrlKey && top !== self && !stage.matches(":focus")) return;
    event.preventDefault();
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) return pan(-event.deltaX, 0);
    const pixels = event.deltaY * (event.deltaMode ? 16 : 1) * (event.ctrlKey ? 4 : 1);
    zoomBy(Math.exp(-clamp(pixels, -150, 150) / 500), ...onStage(event));
  };
  stage.addEventListener("wheel", onWheel, { passive: false });
}
