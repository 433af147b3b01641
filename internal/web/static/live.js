// Keeps each [data-live] element up to date by fetching the page again. An event
// says when a finding has changed; a timer covers what makes none, such as a
// pending finding, a silence or a source's health.
import { morph } from "./morph.js";

const interval = 10_000;
// In a storm, one fetch covers all the events of this long.
const gather = 400;

export function keepLive(prepare) {
  let stream, timer, soon;
  let latest = 0;

  async function refresh() {
    clearTimeout(timer);
    timer = setTimeout(refresh, document.hidden ? 6 * interval : interval);
    const mine = ++latest;
    try {
      const response = await fetch(document.body.dataset.address, { signal: AbortSignal.timeout(0.9 * interval) });
      const text = await response.text();
      if (mine !== latest) return;
      // A pending finding that healed is gone, and the server's page says so.
      if (response.status === 404) return location.assign(document.body.dataset.address);
      if (!response.ok) return showConnection(false);
      update(new DOMParser().parseFromString(text, "text/html"));
      showConnection(true);
      if (stream?.readyState === EventSource.CLOSED) listen();
    } catch {
      if (mine === latest) showConnection(false);
    }
  }

  function update(fresh) {
    const focused = document.activeElement;
    prepare(fresh);
    document.title = fresh.title;
    for (const region of document.querySelectorAll("[data-live]")) {
      const replacement = fresh.getElementById(region.id);
      if (replacement) morph(region, replacement);
    }
    // A row that moves to another place loses the focus on the way.
    if (focused?.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
  }

  function refreshSoon() {
    soon ??= setTimeout(() => {
      soon = undefined;
      refresh();
    }, gather);
  }

  // A browser has six connections to a host, so a hidden tab gives its stream up.
  function listen() {
    stream?.close();
    stream = document.hidden ? undefined : new EventSource("/api/v1/events");
    if (!stream) return;
    stream.onopen = stream.onmessage = refreshSoon;
    stream.onerror = () => stream?.readyState === EventSource.CONNECTING && refreshSoon();
  }

  document.addEventListener("visibilitychange", listen);
  timer = setTimeout(refresh, interval);
  listen();
  showConnection(true);
  return refresh;
}

function showConnection(live) {
  const indicator = document.getElementById("connection");
  const word = live ? "Live" : "Offline";
  if (indicator.textContent === word) return;
  indicator.textContent = word;
  indicator.className = `connection ${live ? "resolved" : "warning"}`;
  indicator.hidden = false;
  document.getElementById("stale").hidden = live;
}
