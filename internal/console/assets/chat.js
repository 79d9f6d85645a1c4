// Streams a chat. A browser has six connections for all of a server's tabs, so
// a stream is open only while a turn runs in a tab that can be seen.
const chat = document.querySelector(".chat");
const scroller = document.getElementById("scroller");
const composer = document.getElementById("composer");

let stream;
let opened;
/** How many of this page's own requests may yet start a turn. */
let acting = 0;

/** Opens the stream if it is closed, and resolves once it listens or has failed to. */
function listen() {
  if (stream && stream.readyState !== EventSource.CLOSED) return opened;
  stream = new EventSource(chat.dataset.stream);
  for (const id of ["thread", "draft"]) {
    stream.addEventListener(id, ({ data }) => {
      const target = document.getElementById(id);
      if (target) htmx.swap({ text: data, target, swap: "outerMorph", sourceElement: chat });
    });
  }
  opened = new Promise((resolve) => {
    stream.addEventListener("open", resolve);
    stream.addEventListener("error", resolve);
  });
  return opened;
}

function tune() {
  const running = document.getElementById("thread").dataset.status === "running";
  if (acting > 0 || (running && !document.hidden)) {
    listen();
  } else {
    stream?.close();
  }
}

/** Sends a form once the stream listens, and holds that open until it has told what came of it. */
async function act(url, request) {
  acting++;
  try {
    await listen();
    return await fetch(url, request);
  } finally {
    setTimeout(() => {
      acting--;
      tune();
    }, 2000);
  }
}

function followTheEnd() {
  let atEnd = true;
  let top = 0;
  scroller.addEventListener("scroll", () => {
    atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40 || (atEnd && scroller.scrollTop >= top);
    top = scroller.scrollTop;
  });
  // Scrolling past a settled card would put the next one in its place.
  const follow = () => {
    if (atEnd && !scroller.querySelector(".settled")) scroller.scrollTop = scroller.scrollHeight;
  };
  composer?.addEventListener("submit", () => (atEnd = true));
  document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => ctx.sourceElement.closest(".chat") && follow());
  follow();
}

if (chat) {
  followTheEnd();
  tune();
  document.addEventListener("visibilitychange", tune);
  document.addEventListener("htmx:after:swap", tune);
  document.addEventListener("htmx:after:request", tune); // a browser gives up on a stream that is refused, as during a restart
  chat.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
    if (ctx.request.method === "POST") ctx.fetch = act;
  });
  // A poll's answer may be older than the stream's last frame.
  chat.addEventListener("htmx:before:swap", (event) => {
    if (event.target.id === "thread" && stream?.readyState === EventSource.OPEN) event.preventDefault();
  });
  composer?.addEventListener("htmx:after:request", ({ detail: { ctx } }) => {
    const { content } = composer.elements;
    if (ctx.response.status < 400) content.value = content.value.replace(ctx.request.body.get("content"), ""); // more may have been typed since
  });
  composer?.elements.content.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    composer.requestSubmit();
  });
}
