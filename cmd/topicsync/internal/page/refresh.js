// Keeps the page fresh. It changes only the nodes that differ, so the scroll, the focus,
// what is typed and what is unfolded all stay as they are.
"use strict";

/**
 * @param {Node} shown
 * @param {Node} fresh
 * @returns {void}
 */
function update(shown, fresh) {
  if (!(shown instanceof Element && fresh instanceof Element)) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  const wanted = [...fresh.childNodes];
  const keys = new Set(wanted.map(keyOf));
  for (const old of [...shown.childNodes]) if (!keys.has(keyOf(old))) old.remove();
  wanted.forEach((node, i) => {
    const old = shown.childNodes[i];
    if (old && keyOf(old) === keyOf(node)) update(old, node);
    else shown.insertBefore(node, old ?? null);
  });
  while (shown.childNodes.length > wanted.length) shown.lastChild?.remove();
}

/**
 * A row has a key of its own, so that it stays the same row when others come and go above it.
 * @param {Node} node
 * @returns {string}
 */
function keyOf(node) {
  return node.nodeName + (node instanceof Element ? node.id + (node.getAttribute("data-key") ?? "") : "");
}

/** @returns {Promise<void>} */
async function refresh() {
  if (document.hidden) return;
  let answered = false;
  try {
    const response = await fetch(location.origin + location.pathname + location.search, { signal: AbortSignal.timeout(10000) });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    const [shown, page] = [document.getElementById("page"), fresh.getElementById("page")];
    if (shown && page) {
      document.title = fresh.title;
      update(shown, page);
      answered = true;
    }
  } catch {
    // The banner says so.
  }
  document.getElementById("unreachable")?.toggleAttribute("hidden", answered);
}

setInterval(refresh, 5000);
document.addEventListener("visibilitychange", refresh);
