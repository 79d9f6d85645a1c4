// A session's keys press links that lead on from the selected event. While another event is on its way
// those links are stale, so a press waits for the new ones.

/** The latest request that moves the view, until it is drawn. */
let underWay;
const waiting = [];

export const stepping = () => underWay !== undefined;

document.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
  if (ctx.request.method === "GET" && ctx.sourceElement.closest(".workspace")) underWay = ctx;
});

document.addEventListener(
  "click",
  (event) => {
    const link = event.target.closest("a[data-key]");
    if (!link || !stepping() || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    event.stopPropagation();
    waiting.push(link.dataset.key);
  },
  { capture: true },
);

document.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => {
  if (ctx !== underWay) return;
  underWay = undefined;
  while (waiting.length > 0 && !stepping()) document.querySelector(`a[data-key="${waiting.shift()}"]`)?.click();
});
