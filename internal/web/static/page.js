// Conveniences. Every view and form also works without them.
import { keepLive } from "./live.js";

const clock = new Intl.DateTimeFormat("en", {
  month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23",
});

if (document.body.dataset.address) {
  personalise(document);
  watchFilters(keepLive(personalise));
  linkBack();
  offerThemes();
  document.addEventListener("keydown", useShortcut);
  document.addEventListener("click", (event) => copy(event.target.closest("[data-copy]")));
  document.addEventListener("submit", ({ target }) => target.author && remember("author", target.author.value));
}

// Shows times in the reader's zone, and fills in their name.
function personalise(page) {
  for (const time of page.querySelectorAll("time[data-clock]")) time.textContent = clock.format(new Date(time.dateTime));
  for (const input of page.querySelectorAll("input[name=author]")) input.defaultValue ||= recall("author");
}

function watchFilters(refresh) {
  const form = document.getElementById("filters");
  if (!form) return;
  let typing;
  const chosen = () => new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const addressOf = (query) => location.pathname + (query.size ? `?${query}` : "");
  const apply = () => {
    clearTimeout(typing);
    typing = undefined;
    document.body.dataset.address = addressOf(chosen());
    history.replaceState(null, "", document.body.dataset.address);
    refresh();
  };
  form.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(apply, 200);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    apply();
  });
  document.addEventListener("click", ({ target }) => {
    const link = target.closest("a[href]");
    if (!link) return;
    if (typing) apply();
    remember("list", location.pathname + location.search, "sessionStorage");
    if (!link.dataset.filter) return;
    // The link was made before the last keys were typed. It changes only the keys that it names.
    const query = chosen();
    const own = new URLSearchParams(link.search);
    for (const key of link.dataset.filter.split(" ")) own.has(key) ? query.set(key, own.get(key)) : query.delete(key);
    link.href = addressOf(query) + link.hash;
  });
}

// Leads back to the list as it was filtered.
function linkBack() {
  const back = document.querySelector("a.back");
  const list = recall("list", "sessionStorage");
  if (!back || !list) return;
  back.href = list;
  if (list.startsWith("/rollouts")) back.lastChild.textContent = "Rollouts";
}

function offerThemes() {
  const button = document.getElementById("theme");
  const { dataset } = document.documentElement;
  button.hidden = false;
  button.addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const next = (dataset.theme || system) === "dark" ? "light" : "dark";
    // Choosing the system's theme means following it again.
    dataset.theme = next === system ? "" : next;
    remember("theme", dataset.theme);
  });
}

function useShortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const stops = [...document.querySelectorAll("[data-stop]")];
  const at = stops.indexOf(document.activeElement);
  const next = { "/": document.querySelector("input[type=search]"), j: stops[at + 1], k: stops[Math.max(at - 1, 0)] }[event.key];
  if (!next) return;
  event.preventDefault();
  next.focus();
}

async function copy(button) {
  if (!button) return;
  const source = document.getElementById(button.dataset.copy);
  const label = button.querySelector("span");
  let copied = true;
  try {
    await navigator.clipboard.writeText(source.textContent);
  } catch {
    // Plain HTTP has no clipboard API, except on localhost.
    getSelection().selectAllChildren(source);
    copied = document.execCommand("copy");
  }
  label.textContent = copied ? "Copied" : "Selected";
  button.toggleAttribute("data-busy", true);
  setTimeout(() => {
    label.textContent = "Copy";
    button.toggleAttribute("data-busy", false);
  }, 2000);
}

function remember(key, value, storage = "localStorage") {
  try {
    window[storage].setItem(key, value);
  } catch {
    // Storage is blocked, so it lasts until the next page.
  }
}

function recall(key, storage = "localStorage") {
  try {
    return window[storage].getItem(key) ?? "";
  } catch {
    return "";
  }
}
