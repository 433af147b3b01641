// Makes one element look like another by changing only what differs, so that
// focus, selection, scrolling, typed text and unfolded sections all stay.
export function morph(have, want) {
  if (have.nodeType !== Node.ELEMENT_NODE) {
    if (have.nodeValue !== want.nodeValue) have.nodeValue = want.nodeValue;
    return;
  }
  if (have.hasAttribute("data-busy")) return;
  copyAttributes(have, want);

  const wanted = [...want.childNodes];
  const ids = new Set(wanted.map((node) => node.id));
  const byID = new Map();
  const others = [];
  for (const node of [...have.childNodes]) {
    if (!node.id) others.push(node);
    else if (ids.has(node.id)) byID.set(node.id, node);
    else node.remove();
  }
  const pairs = wanted.map((node) => [node.id ? byID.get(node.id) : takeAlike(others, node), node]);
  for (const node of others) node.remove();

  let next = have.firstChild;
  for (const [old, fresh] of pairs) {
    if (old === next) next = next.nextSibling;
    else have.insertBefore(old ?? fresh, next);
    if (old) morph(old, fresh);
  }
}

function takeAlike(nodes, like) {
  const index = nodes.findIndex((node) => node.nodeName === like.nodeName);
  return index < 0 ? undefined : nodes.splice(index, 1)[0];
}

function copyAttributes(have, want) {
  for (const name of new Set([...have.getAttributeNames(), ...want.getAttributeNames()])) {
    // These are the reader's to change.
    if (name === "open" || name === "selected" || (name === "value" && have.nodeName === "INPUT")) continue;
    const value = want.getAttribute(name);
    if (value === null) have.removeAttribute(name);
    else if (value !== have.getAttribute(name)) have.setAttribute(name, value);
  }
}
