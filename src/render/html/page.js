"use strict";
const search = document.getElementById("search");
const theme = document.getElementById("theme");
search.hidden = theme.hidden = false;

const lists = [...document.querySelectorAll(".list")].map((section) => ({
  count: section.querySelector(".count"),
  batches: section.querySelectorAll(".batch"),
  filters: [...section.querySelectorAll(".filters")],
  entries: [...section.querySelectorAll(".entry")].map((element) => ({ element, text: null })),
}));
const toggles = document.querySelectorAll(".filters button");

// An entry is shown if it holds every word of the search and has one of the pressed values of each filter.
function show() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const { count, batches, filters, entries } of lists) {
    const wanted = filters
      .map((row) => [row.dataset.by, [...row.querySelectorAll('[aria-pressed="true"]')].map((button) => button.value)])
      .filter(([, values]) => values.length);
    let shown = 0;
    for (const entry of entries) {
      const matches =
        wanted.every(([by, values]) => values.includes(entry.element.dataset[by])) &&
        words.every((word) => (entry.text ??= entry.element.textContent.toLowerCase()).includes(word));
      if (entry.element.hidden === matches) entry.element.hidden = !matches;
      shown += matches;
    }
    for (const batch of batches) batch.hidden = !batch.querySelector(":scope > :not([hidden])");
    count.textContent = shown < entries.length ? `${shown} of ${entries.length}` : entries.length || "";
  }
}

search.addEventListener("input", show);
for (const toggle of toggles) {
  toggle.addEventListener("click", () => {
    toggle.setAttribute("aria-pressed", toggle.getAttribute("aria-pressed") !== "true");
    show();
  });
}

// A node of the graph opens its change, even one that a filter hides.
for (const link of document.querySelectorAll("svg a")) {
  link.addEventListener("click", () => {
    const change = document.querySelector(link.getAttribute("href"));
    if (change.hidden) {
      search.value = "";
      toggles.forEach((toggle) => toggle.setAttribute("aria-pressed", false));
      show();
    }
    change.open = true;
  });
}

theme.addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
show();
