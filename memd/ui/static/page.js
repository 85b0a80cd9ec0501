// The page works as plain links and forms. This adds what those cannot do: an action that fails
// leaves the screen as it is, searches run as you type, and lists keep up by themselves.

import * as drafts from "./drafts.js";
import { fetchPage, refreshLiveParts, remember, replaceContent, stateOf } from "./updates.js";

const POLL_MILLISECONDS = 2000;
const TYPING_MILLISECONDS = 80;
let searching = new AbortController();
let shown = ""; // the address of the screen
let changes = 0; // of the screen, so that an answer that was overtaken is not shown

function arrive(address) {
  const url = new URL(address);
  url.searchParams.delete("notice");
  history.replaceState(null, "", url);
  shown = url.pathname + url.search;
  remember();
  drafts.restoreAll();
}

function showScreen(page, address) {
  const isSame = new URL(address).pathname === location.pathname;
  changes++;
  document.title = page.title;
  for (const part of ["body > nav", "main"]) document.querySelector(part).replaceWith(page.querySelector(part));
  if (!isSame) history.pushState(null, "", location.href);
  const hasAlert = document.querySelector("main [role=alert]");
  if (!isSame || hasAlert) scrollTo(0, 0);
  arrive(address);
  document.querySelector("main").focus({ preventScroll: true });
}

function showFailure(text) {
  const notice = Object.assign(document.createElement("div"), { className: "notice failure", textContent: text });
  document.getElementById("notices").replaceChildren(notice);
}

async function act(form, button) {
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  const typed = form.querySelector("textarea");
  if (typed) typed.readOnly = true; // words typed from now on would be in no version
  const body = new URLSearchParams(new FormData(form, button));
  const answer = await fetchPage(form.getAttribute("action"), { method: "POST", body });
  form.ariaBusy = null;
  if (typed) typed.readOnly = false;
  if (!answer) return;
  const { page, response } = answer;
  if (!page) return showFailure(`That did not work (error ${response.status}). See the terminal of memd ui.`);
  if (response.redirected && form.dataset.draft) drafts.drop(form);
  const hasFailed = !response.redirected && ["failure", "away"].includes(stateOf(page));
  const stays = "stay" in form.dataset && stateOf(document) !== "away";
  replaceContent("notices", page);
  // Out of use, a list's item is brought up to date, which may be what the failure asks for.
  if (hasFailed && !form.dataset.draft) document.querySelector("main").focus({ preventScroll: true });
  if (!hasFailed && !stays) showScreen(page, response.redirected ? response.url : location.href);
}

async function search(form) {
  searching.abort();
  const { signal } = (searching = new AbortController());
  await new Promise((resolve) => setTimeout(resolve, TYPING_MILLISECONDS));
  const url = new URL(form.action);
  url.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const page = (await fetchPage(url, { signal }))?.page;
  if (!page || signal.aborted || stateOf(page) === "away") return;
  if (stateOf(page) === "failure") return showFailure(page.querySelector("main p").textContent);
  changes++;
  for (const part of document.querySelectorAll("[data-result]")) {
    if (!part.contains(document.activeElement)) replaceContent(part.id, page);
  }
  arrive(url);
}

async function poll() {
  if (!document.hidden) {
    const [state, before] = [stateOf(document), changes];
    const page = (await fetchPage(["live", "away"].includes(state) ? location.href : "pulse"))?.page;
    if (page && before === changes && stateOf(page) !== "away") {
      if (state === "away") showScreen(page, location.href);
      else if (stateOf(page) === "live") refreshLiveParts(page);
    }
  }
  setTimeout(poll, POLL_MILLISECONDS);
}

async function load(details) {
  const page = (await fetchPage(details.dataset.load))?.page;
  const content = page?.querySelector(".loaded, .empty");
  if (content) details.querySelector(".loaded, .empty").replaceWith(content);
}

function moveInResults(event) {
  const stops = [...document.querySelectorAll("input[type=search], .results .name")];
  const place = stops.indexOf(document.activeElement);
  if (place < 0) return;
  event.preventDefault();
  stops[place + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" && !("instant" in form.dataset)) return;
  event.preventDefault();
  if (form.method === "post") act(form, event.submitter);
  else search(form);
});

document.addEventListener("input", ({ target }) => {
  if (target.form && "instant" in target.form.dataset) search(target.form);
});

document.addEventListener("click", ({ target }) => {
  target.closest("[data-dismiss]")?.closest(".notice").remove();
  for (const ask of document.querySelectorAll(".ask[open]")) ask.open = ask.contains(target);
  const details = target.closest("summary")?.parentElement;
  if (!details || details.open) return;
  details.dataset.opened = "";
  if (details.dataset.load) load(details);
  setTimeout(() => details.querySelector(":scope > form input:not([type=hidden])")?.focus());
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isCommand = event.ctrlKey || event.metaKey;
  if (key === "Enter" && isCommand) target.form?.querySelector(".primary")?.click();
  if (key === "ArrowDown" || key === "ArrowUp") moveInResults(event);
  if (key === "Escape") {
    const ask = target.closest(".ask");
    ask?.querySelector("summary").focus();
    if (ask) ask.open = false;
    else document.getElementById("notices").replaceChildren();
  }
  if (isCommand || event.altKey || target.matches("input, textarea, select")) return;
  if (key === "e") document.querySelector("[data-key=e]")?.click();
  if (key === "/") {
    event.preventDefault();
    const box = document.querySelector("input[type=search]");
    if (box) box.focus();
    else Object.assign(document.getElementById("to-records"), { hash: "search" }).click();
  }
});

addEventListener("popstate", () => {
  if (location.pathname + location.search !== shown) location.reload();
});

arrive(location.href);
const typedEarly = document.getElementById("search");
if (typedEarly && typedEarly.value !== typedEarly.defaultValue) search(typedEarly.form);
setTimeout(poll, POLL_MILLISECONDS);
