"use strict";

/** @type {(selector: string, within?: ParentNode) => HTMLElement[]} */
const all = (selector, within = document) => /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
const search = /** @type {HTMLInputElement} */ (all("#search")[0]);
const [theme] = all("#theme");
const toggles = all(".filters button");
const lists = all(".list").map((section) => ({
  count: all(".count", section)[0],
  batches: all(".batch", section),
  filters: all(".filters", section),
  entries: all(".entry", section).map((element) => ({ element, text: "" })),
}));

// An entry is shown if it holds every word of the search and has one of the pressed values of each filter.
function show() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const { count, batches, filters, entries } of lists) {
    const wanted = filters.map((row) => ({
      name: `data-${row.dataset.by}`,
      values: all('[aria-pressed="true"]', row).map((button) => button.getAttribute("value")),
    }));
    let shown = 0;
    for (const entry of entries) {
      const { element } = entry;
      const matches =
        wanted.every(({ name, values }) => !values.length || values.includes(element.getAttribute(name))) &&
        words.every((word) => (entry.text ||= (element.textContent ?? "").toLowerCase()).includes(word));
      element.toggleAttribute("hidden", !matches);
      shown += Number(matches);
    }
    for (const batch of batches) batch.hidden = !batch.querySelector(":scope > :not([hidden])");
    count.textContent = shown < entries.length ? `${shown} of ${entries.length}` : `${entries.length || ""}`;
  }
}

search.addEventListener("input", show);
for (const toggle of toggles) {
  toggle.addEventListener("click", () => {
    toggle.ariaPressed = String(toggle.ariaPressed !== "true");
    show();
  });
}

// A node of the graph opens its change, even one that a filter hides.
for (const link of all("svg a")) {
  link.addEventListener("click", () => {
    const [change] = all(link.getAttribute("href") ?? "");
    if (change.hidden) {
      search.value = "";
      for (const toggle of toggles) toggle.ariaPressed = "false";
      show();
    }
    change.toggleAttribute("open", true);
  });
}

theme.addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});

search.hidden = theme.hidden = false;
show();
