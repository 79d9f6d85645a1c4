// Runs before the first paint, so that a chosen theme never flashes the other.
const root = document.documentElement;
root.dataset.theme = localStorage.getItem("reel-theme") ?? "";

document.addEventListener("click", (event) => {
  if (!event.target.closest("#theme")) return;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = next === system ? "" : next; // back at the system's, it follows the system again
  localStorage.setItem("reel-theme", root.dataset.theme);
});
