// What is typed into a form with `data-draft` outlasts a reload and a visit to another screen.
// It stays in this tab: the lasting storage would pass to the next program that gets this port.

const PREFIX = "draft ";
const keyOf = (form) => PREFIX + form.dataset.draft;
const fieldsOf = (form) => [...form.elements].filter((f) => f.name && f.name !== "back" && f.tagName !== "BUTTON");
let isLeavingByLink = false;
let hasUnkeptDraft = false;

// The hidden fields go along, so that an old draft still knows which version it started from.
export function keep(form) {
  const values = fieldsOf(form).map((field) => [field.name, field.value, field.checked]);
  form.dataset.unsaved = "";
  try {
    sessionStorage.setItem(keyOf(form), JSON.stringify(values));
  } catch {
    hasUnkeptDraft = true; // too long to store, so the browser must ask before any leaving
  }
}

export function drop(form) {
  sessionStorage.removeItem(keyOf(form));
  hasUnkeptDraft = false;
}

export function restoreAll() {
  for (const form of document.querySelectorAll("form[data-draft]")) {
    if ("unsaved" in form.dataset) keep(form);
    else restore(form);
  }
}

function restore(form) {
  const values = JSON.parse(sessionStorage.getItem(keyOf(form)));
  if (!values) return;
  for (const field of fieldsOf(form)) {
    const isBox = field.type === "checkbox";
    const kept = values.find(([name, value]) => name === field.name && (!isBox || value === field.value));
    if (kept && isBox) field.checked = kept[2];
    else if (kept) field.value = kept[1];
  }
  form.dataset.unsaved = "";
  const note = Object.assign(document.createElement("p"), { className: "warning split" });
  const words = Object.assign(document.createElement("span"), { textContent: "This is what you typed earlier. It is not saved yet." });
  const discard = Object.assign(document.createElement("button"), { type: "button", className: "small", textContent: "Discard it" });
  discard.addEventListener("click", () => {
    drop(form);
    isLeavingByLink = true;
    location.reload();
  });
  note.append(words, discard);
  form.querySelector("label").before(note);
}

document.addEventListener("input", ({ target }) => {
  if (target.form?.dataset.draft) keep(target.form);
});

for (const type of ["click", "submit"]) {
  document.addEventListener(type, ({ target }) => {
    if (!target.closest("a:not([target]), form:not([method])")) return;
    isLeavingByLink = true;
    setTimeout(() => (isLeavingByLink = false), 1000);
  });
}

addEventListener("beforeunload", (event) => {
  const hasDraft = Object.keys(sessionStorage).some((key) => key.startsWith(PREFIX));
  if (hasUnkeptDraft || (hasDraft && !isLeavingByLink)) event.preventDefault();
});
