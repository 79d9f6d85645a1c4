// Keeps each card that asks for a decision where its reader found it, so that a click cannot land on another call.

// Blanks a card, since its session may have been erased. It keeps its height.
function settle(card) {
  if (card.inert) return;
  card.style.height = `${card.getBoundingClientRect().height}px`;
  card.replaceChildren();
  card.classList.add("settled");
  card.inert = true;
}

// Rewrites the list that is about to be drawn: the cards on show keep their places, and new ones follow them.
document.addEventListener("htmx:before:swap", ({ detail: { tasks } }) => {
  const shown = document.getElementById("decisions");
  const fresh = tasks[0]?.fragment.querySelector("#decisions");
  if (!shown || !fresh) return;
  const open = new Map([...fresh.children].map((card) => [card.id, card]));
  if (open.size !== shown.querySelectorAll(".decision:not(.settled)").length) document.dispatchEvent(new Event("recount"));
  const kept = [...shown.children].map((card) => {
    if (open.has(card.id)) return open.get(card.id);
    if (!fresh.hasAttribute("data-partial")) settle(card); // otherwise it may only have gone to the next page
    return card.cloneNode(true);
  });
  fresh.prepend(...kept);
});

document.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
  const card = ctx.sourceElement.closest(".decision");
  if (card && ctx.response.status < 400) settle(card);
});

// In a chat, the second half of a double click could land on the call that the model makes next.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest(".decision button")) event.preventDefault();
});
