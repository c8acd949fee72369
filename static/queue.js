// The review desk: keys for its buttons, focus across swaps, and renewing the open card's lease.

const desk = document.getElementById("desk");
const RENEW_EVERY = 30_000;
const IDLE_AFTER = 5 * 60_000;
let heldKey = null;
let lastActive = Date.now();

function buttonFor(key) {
  // An open panel has the keys to itself.
  const panel = desk.querySelector(":popover-open");
  return [...(panel ?? desk).querySelectorAll("[aria-keyshortcuts]")].find(
    (button) => button.getAttribute("aria-keyshortcuts") === key && button.closest("[popover]") === panel,
  );
}

document.addEventListener("keydown", (event) => {
  if (event.repeat) {
    // A held key must neither decide the next card nor type into the panel that it opened.
    if (event.code === heldKey || (event.key === "Enter" && desk.contains(event.target))) event.preventDefault();
    return;
  }
  // Safari ends a composition before its last keydown, and marks that only with code 229.
  if (event.isComposing || event.keyCode === 229) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.closest("input, textarea, select")) return;
  const button = buttonFor(event.key.toUpperCase());
  if (!button) return;
  event.preventDefault();
  heldKey = event.code;
  if (!desk.querySelector("form.htmx-request")) button.click();
});

document.addEventListener("keyup", ({ code }) => {
  if (code === heldKey) heldKey = null;
});

// The toggle event comes a moment after a panel opens, and fast typing would reach the page first.
function open(panel) {
  panel.showPopover();
  const first = panel.querySelector("input:not([type=hidden]), button");
  first.focus();
  first.select?.();
}

desk.addEventListener("click", (event) => {
  const panel = event.target.closest("button:not([popovertargetaction])")?.popoverTargetElement;
  if (!panel || panel.matches(":popover-open")) return;
  event.preventDefault();
  open(panel);
});

function settle() {
  // The card and not a button, so that a second Enter cannot decide a card unread.
  if (document.activeElement === document.body) {
    document.getElementById("card").focus({ preventScroll: true });
    if (desk.getBoundingClientRect().top < 0) desk.scrollIntoView();
  }
  const refused = desk.querySelector("[data-reopen]");
  if (refused) open(refused.closest("[popover]"));
}

desk.addEventListener("htmx:afterSwap", ({ detail }) => {
  if (detail.target === desk) settle();
});
settle();

// A card that nobody is looking at goes back to colleagues.
function renew() {
  const lease = document.getElementById("lease");
  if (lease && !document.hidden && Date.now() - lastActive < IDLE_AFTER) htmx.trigger(lease, "renew");
}

function wake() {
  const wasIdle = Date.now() - lastActive >= IDLE_AFTER;
  lastActive = Date.now();
  if (wasIdle) renew();
}

setInterval(renew, RENEW_EVERY);
document.addEventListener("visibilitychange", renew);
for (const name of ["keydown", "pointermove", "scroll"]) document.addEventListener(name, wake, { passive: true });
