// Fetches screens, and brings parts of the open one up to date. All markup is the server's.

const sources = new WeakMap(); // of an element: its markup as it came, before anyone used it

export const stateOf = (page) => page.querySelector("main").dataset.state;

// Gives nothing, and shows the banner, if `memd ui` has ended.
export async function fetchPage(address, options) {
  let response, text;
  try {
    response = await fetch(address, options);
    text = await response.text();
  } catch (error) {
    if (error.name !== "AbortError") document.getElementById("ended").hidden = false;
    return null;
  }
  document.getElementById("ended").hidden = true;
  const page = new DOMParser().parseFromString(text, "text/html");
  if (!page.querySelector("main")) return { page: null, response };
  document.getElementById("away").hidden = stateOf(page) !== "away";
  replaceContent("waiting", page);
  return { page, response };
}

export function replaceContent(id, page) {
  const [old, fresh] = [document, page].map((each) => each.getElementById(id));
  if (old && fresh && old.innerHTML !== fresh.innerHTML) old.replaceChildren(...fresh.childNodes);
}

export function remember() {
  for (const item of document.querySelectorAll("[data-live] > *")) {
    if (!sources.has(item)) sources.set(item, item.outerHTML);
  }
}

// Item by item, so that what someone is reading or typing in stays as it is.
export function refreshLiveParts(page) {
  for (const list of document.querySelectorAll("[data-live]")) {
    const items = [...(page.getElementById(list.id)?.children ?? [])];
    const wanted = new Set(items.map((item) => item.id));
    const present = new Map([...list.children].map((item) => [item.id, item]));
    for (const [id, item] of present) {
      if (!wanted.has(id) && !item.querySelector("[data-unsaved]")) item.remove();
    }
    let previous = null;
    for (const item of items) {
      const old = present.get(item.id);
      if (old && (sources.get(old) === item.outerHTML || isInUse(old))) {
        previous = old;
        continue;
      }
      if (old) old.replaceWith(item);
      else if (previous) previous.after(item);
      else list.prepend(item);
      previous = item;
    }
  }
  remember();
}

function isInUse(item) {
  const selection = getSelection();
  const isSelected = !selection.isCollapsed && selection.containsNode(item, true);
  const isOpened = item.querySelector("[data-unsaved], details[data-opened][open]");
  return isSelected || isOpened || item.contains(document.activeElement);
}
