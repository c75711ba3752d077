"use strict";
const getElement = (id) => document.getElementById(id);
const caseElements = [...document.querySelectorAll(".case")];
const textCache = new Map();

function getSearchText(element) {
  if (!textCache.has(element)) textCache.set(element, element.textContent.toLowerCase());
  return textCache.get(element);
}

function applyFilters() {
  const keywords = getElement("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const [outcome, category, target] = ["outcome", "category", "target"].map((id) => getElement(id).value);
  let visibleCount = 0;
  for (const caseElement of caseElements) {
    const checks = [...caseElement.querySelectorAll(".check")];
    for (const check of checks) {
      check.hidden = Boolean(
        (target && check.dataset.target !== target) ||
          (outcome && !check.dataset.outcomes.split(" ").includes(outcome)),
      );
    }
    caseElement.hidden =
      checks.every((check) => check.hidden) ||
      Boolean(category && caseElement.dataset.category !== category) ||
      !keywords.every((keyword) => getSearchText(caseElement).includes(keyword));
    if (!caseElement.hidden) visibleCount += 1;
  }
  getElement("visible-count").value = `${visibleCount} of ${caseElements.length}`;
}

function setFilters(values) {
  for (const id of ["search", "outcome", "category", "target"]) getElement(id).value = values[id] ?? "";
  applyFilters();
}

function openCase(hash) {
  const caseElement = getElement(hash.slice(1));
  if (!caseElement?.matches(".case")) return;
  setFilters({});
  caseElement.open = true;
  caseElement.scrollIntoView();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (link?.dataset.category) setFilters(link.dataset);
  else if (link) openCase(link.hash);
});
const filterBar = document.querySelector(".filters");
filterBar.addEventListener("input", applyFilters);
filterBar.addEventListener("change", applyFilters);
filterBar.hidden = false;
applyFilters();
openCase(location.hash);
