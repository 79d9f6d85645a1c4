// What the pages need beyond htmx: refreshing, notices, keys and keeping the selection in view.
import "./chat.js";
import "./decisions.js";
import { stepping } from "./steps.js";

const refreshEvery = 2000;

/** Asks each live part of the page for news. Polls hold no connection, so any number of tabs can be open. */
function refresh() {
  for (const part of document.querySelectorAll("[data-live]")) part.dispatchEvent(new Event("refresh"));
}

/** Whether the pointer has moved since the page last acted. If not, it only rests where it clicked. */
let moved = false;
document.addEventListener("pointermove", () => (moved = true));

// Nothing moves under selected text, or under a pointer that is about to decide on a call.
setInterval(() => {
  const aiming = moved && document.querySelector(".decision button:hover");
  if (!document.hidden && getSelection().isCollapsed && !aiming) refresh();
}, refreshEvery);

document.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
  if (ctx.request.method === "GET") return;
  moved = false;
  refresh();
  document.dispatchEvent(new Event("acted"));
});

const notice = document.getElementById("notice");
let fading;
new MutationObserver(() => {
  clearTimeout(fading);
  if (notice.firstChild) fading = setTimeout(() => notice.replaceChildren(), 8000);
}).observe(notice, { childList: true });
notice.addEventListener("click", () => notice.replaceChildren());

const outage = Object.assign(document.createElement("p"), { className: "toast", textContent: "The gateway does not answer." });
document.addEventListener("htmx:error", () => notice.replaceChildren(outage));

// A proxy may answer in the console's place, and so does a gateway that is starting. Drawing that would empty the page.
document.addEventListener("htmx:before:response", (event) => {
  if (event.detail.ctx.response.headers.has("Reel-Console")) {
    outage.remove();
  } else {
    event.preventDefault();
    notice.replaceChildren(outage);
  }
});

// A key presses the element that names it in data-key. Otherwise j and k move among a list's rows.
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("input:not([type=range]), textarea, select")) {
    if (key === "Escape") target.blur();
    return;
  }
  const named = (target.closest("#ledger") && { ArrowDown: "j", ArrowUp: "k" }[key]) || key;
  const bound = document.querySelector(`[data-key="${CSS.escape(named)}"]`);
  if (bound?.matches("a")) {
    if (!event.repeat || !stepping()) bound.click(); // a held key must not run on once it is let go
  } else if (bound) {
    bound.focus();
  } else if (key === "j" || key === "k") {
    const rows = [...document.querySelectorAll("[data-row]")];
    rows[rows.indexOf(target) + (key === "j" ? 1 : -1)]?.focus();
  } else {
    return;
  }
  event.preventDefault();
});

document.addEventListener("change", (event) => event.target.closest("form[data-submit-on-change]")?.requestSubmit());

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-copy]");
  if (!link || !navigator.clipboard) return; // without a clipboard, following the link puts it in the address bar
  event.preventDefault();
  await navigator.clipboard.writeText(link.href);
  link.lastElementChild.textContent = "Copied";
});

/** Scrolls a pane, and never the page, until an element in it shows. */
function reveal(pane, element) {
  const outer = pane.getBoundingClientRect();
  const inner = element.getBoundingClientRect();
  if (inner.top < outer.top || inner.bottom > outer.bottom) pane.scrollTop += inner.top - outer.top - outer.height / 3;
}

let shownPane;

/** Brings a session's newly selected event into view, with what is new in its context. */
function followSelection(source) {
  const pane = document.querySelector(".pane");
  if (!pane || pane.id === shownPane) return;
  shownPane = pane.id;
  const ledger = document.getElementById("ledger");
  const row = ledger.querySelector("[aria-current=true]");
  reveal(ledger, row);
  if (ledger.contains(document.activeElement)) row.focus({ preventScroll: true });
  const news = pane.querySelector(".message:not(.new) + .new");
  if (news) reveal(pane, news);
  const scrubber = document.getElementById("scrubber");
  if (source !== scrubber) scrubber.value = scrubber.defaultValue;
}

followSelection();
document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => followSelection(ctx.sourceElement));
