// Behaviour that every page shares. Listeners sit on the document, so they survive htmx swaps.

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (menu !== except) menu.open = false;
  }
}

async function copy(button) {
  const input = document.getElementById(button.dataset.copy);
  input.select();
  // Without HTTPS there is no clipboard; the text is left selected.
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(input.value);
  button.textContent = button.dataset.copied;
}

document.addEventListener("click", ({ target }) => {
  closeMenus(target.closest("details.menu"));
  const button = target.closest("[data-copy]");
  if (button) copy(button);
});

document.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  document.activeElement?.closest("details.menu[open]")?.querySelector("summary").focus();
  closeMenus();
});

document.addEventListener("change", ({ target }) => {
  if (target.closest("[data-autosubmit]")) target.form.requestSubmit();
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) {
    event.preventDefault();
    event.stopPropagation();
  }
}, { capture: true });

// htmx is silent when a request fails, which would look like success.
for (const name of ["htmx:responseError", "htmx:sendError", "htmx:beforeRequest"]) {
  document.addEventListener(name, () => {
    document.getElementById("request-failed").hidden = name === "htmx:beforeRequest";
  });
}

// On a phone the current tab may lie beyond the edge.
for (const tab of document.querySelectorAll(".tabs [aria-current]")) {
  const tabs = tab.closest(".tabs");
  tabs.scrollLeft = tab.getBoundingClientRect().right - tabs.getBoundingClientRect().right;
}
