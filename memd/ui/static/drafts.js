// What is typed into a form with `data-draft` outlasts a reload and a visit to another screen.
// It stays in this tab: the lasting storage would pass to the next program that gets this port.

const PREFIX = "draft ";
const keyOf = (form) => PREFIX + form.dataset.draft;
const keys = () => Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX));
const fieldsOf = (form) => [...form.querySelectorAll("input, select, textarea")].filter((f) => f.name !== "back");
const copyOf = (template) => document.getElementById(template).content.firstElementChild.cloneNode(true);
let isLeavingByLink = false;
let hasUnkeptDraft = false;

const draftAt = (key) => JSON.parse(sessionStorage.getItem(key));

// The hidden fields say which version the text started from. The first ones stay, so that after a
// reload a save meets the same clash again, and does not overwrite it unseen.
function keep(form) {
  const first = draftAt(keyOf(form))?.fields ?? [];
  const fields = fieldsOf(form).map(
    ({ type, name, value, checked }) =>
      (type === "hidden" && first.find((field) => field.name === name)) || { name, value, checked },
  );
  form.dataset.unsaved = "";
  try {
    sessionStorage.setItem(keyOf(form), JSON.stringify({ address: location.href, fields }));
  } catch {
    hasUnkeptDraft = true; // too long to store, so the browser must ask before any leaving
  }
}

export function drop(form) {
  sessionStorage.removeItem(keyOf(form));
  hasUnkeptDraft = false;
}

export function restoreAll() {
  const forms = new Map([...document.querySelectorAll("form[data-draft]")].map((form) => [keyOf(form), form]));
  for (const [key, form] of forms) {
    const text = form.querySelector("textarea");
    if ("unsaved" in form.dataset) keep(form);
    else if (draftAt(key)) restore(form, draftAt(key));
    else if (text.value !== text.defaultValue) keep(form); // typed before this script had loaded
  }
  const elsewhere = keys().filter((key) => !forms.has(key));
  document.getElementById("drafts").replaceChildren(...elsewhere.map(reminderOf));
}

function restore(form, draft) {
  for (const field of fieldsOf(form)) {
    const isBox = field.type === "checkbox";
    const kept = draft.fields.find(({ name, value }) => name === field.name && (!isBox || value === field.value));
    if (kept && isBox) field.checked = kept.checked;
    else if (kept) field.value = kept.value;
  }
  form.dataset.unsaved = "";
  const note = copyOf("draft-here");
  note.querySelector("button").addEventListener("click", () => {
    drop(form);
    isLeavingByLink = true;
    location.reload();
  });
  form.querySelector("label").before(note);
}

// It holds the text itself, since the record or the conflict may be gone by now.
function reminderOf(key) {
  const [draft, reminder] = [draftAt(key), copyOf("draft-elsewhere")];
  reminder.querySelector("pre").textContent = draft.fields.find(({ name }) => name === "text").value;
  reminder.querySelector("a").href = draft.address;
  reminder.querySelector("button").addEventListener("click", () => {
    sessionStorage.removeItem(key);
    reminder.remove();
  });
  return reminder;
}

document.addEventListener("input", ({ target }) => {
  if (target.form?.dataset.draft) keep(target.form);
});

function noteLeaving(isLeaving) {
  isLeavingByLink ||= Boolean(isLeaving);
  setTimeout(() => (isLeavingByLink = false), 1000);
}
document.addEventListener("click", ({ target }) => noteLeaving(target.closest("a:not([target])")));
document.addEventListener("submit", ({ target }) => noteLeaving(target.method === "get"));

addEventListener("beforeunload", (event) => {
  if (hasUnkeptDraft || (keys().length && !isLeavingByLink)) event.preventDefault();
});
