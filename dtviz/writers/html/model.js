// The model as payload.py packs it, and small helpers for building the page. Users' text only ever
// reaches the page as a text node or an attribute's value.

const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const paragraph = (className, ...content) => element("p", { className }, ...content);

function painted(tag, className, color) {
  const made = element(tag, { className });
  made.style.setProperty("--hue", color);
  return made;
}

async function unpack() {
  const letters = atob(byId("arrays").textContent);
  const bytes = new Uint8Array(letters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = letters.charCodeAt(index);
  const inflated = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  const buffer = await new Response(inflated).arrayBuffer();
  const unpacked = JSON.parse(byId("model").textContent);
  for (const holder of [unpacked.forest, ...unpacked.trees]) {
    for (const [name, [type, start, length]] of Object.entries(holder.arrays)) {
      holder[name] = new globalThis[`${type}Array`](buffer, start, length);
    }
  }
  return unpacked;
}

const model = await unpack();

const countText = new Intl.NumberFormat("en").format;
const numberText = new Intl.NumberFormat("en", { maximumSignificantDigits: 7 }).format;

function percentText(share) {
  if (share > 0.999 && share < 1) return ">99.9%";
  return share > 0 && share < 0.001 ? "<0.1%" : `${+(100 * share).toFixed(1)}%`;
}

/** One node's row of an array that holds several numbers for each node. */
function rowOf(tree, array, node) {
  const width = array.length / tree.size.length;
  return array.subarray(node * width, (node + 1) * width);
}
