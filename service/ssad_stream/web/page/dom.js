// Views describe the page with `h`, and `patch` changes only what differs, so focus and selection survive a poll.
// Strings become text nodes and nothing else: no markup is ever parsed.

const SVG = "http://www.w3.org/2000/svg";
const drawn = new WeakMap(); // the description that each element shows

/** h("a.big.red", { href }, ...children). The attributes are optional; null and false children are left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const given = rest[0]?.constructor === Object && !rest[0].tag ? rest.shift() : {};
  const { key, ...attributes } = given;
  attributes.class = [...classes, given.class].filter(Boolean).join(" ") || null;
  return { tag, key, attributes, children: rest };
}

export function patch(parent, children) {
  const spare = [...parent.childNodes];
  const wanted = children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");
  const nodes = wanted.map((child) => {
    const at = spare.findIndex((node) => fits(node, child));
    return update(at < 0 ? create(parent, child) : spare.splice(at, 1)[0], child);
  });
  spare.forEach((node) => node.remove());
  nodes.forEach((node, at) => parent.childNodes[at] === node || parent.insertBefore(node, parent.childNodes[at]));
}

function fits(node, child) {
  const before = drawn.get(node);
  return child.tag ? before?.tag === child.tag && before.key === child.key : !before;
}

function create(parent, { tag }) {
  if (!tag) return document.createTextNode("");
  return document.createElementNS(tag === "svg" ? SVG : parent.namespaceURI, tag);
}

function update(node, child) {
  if (!child.tag) {
    if (node.data !== String(child)) node.data = child;
    return node;
  }
  const before = drawn.get(node)?.attributes ?? {};
  for (const name of Object.keys({ ...before, ...child.attributes })) set(node, name, child.attributes[name]);
  drawn.set(node, child);
  patch(node, child.children);
  return node;
}

function set(node, name, value) {
  if (name.startsWith("on")) node[name] = value;
  else if (name === "value") node.value === value || (node.value = value ?? "");
  else if (name === "style")
    node.style.cssText = value ?? ""; // the security policy forbids the attribute
  else if (value == null || (value === false && !name.startsWith("aria-"))) node.removeAttribute(name);
  else if (node.getAttribute(name) !== String(value)) node.setAttribute(name, value);
}
