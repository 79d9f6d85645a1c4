// Keeps each card that asks for a decision where its reader found it, so that a click cannot land on another call.

function settle(card) {
  card.classList.add("settled");
  card.inert = true;
}

// Rewrites the list that is about to be drawn: the cards on show keep their places, and new ones follow them.
document.addEventListener("htmx:before:swap", ({ detail: { tasks } }) => {
  const shown = document.getElementById("decisions");
  const fresh = tasks[0]?.fragment.querySelector("#decisions");
  if (!shown || !fresh) return;
  const open = new Map([...fresh.children].map((card) => [card.id, card]));
  const kept = [...shown.children].map((card) => {
    if (open.has(card.id)) return open.get(card.id);
    const copy = card.cloneNode(true);
    if (!fresh.hasAttribute("data-partial")) settle(copy); // otherwise it may only have gone to the next page
    return copy;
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
