const view = document.getElementById("view");
const functions = document.getElementById("function");
const stages = document.getElementById("stages");
const templates = document.querySelectorAll("template");

/** Shows the function and the value that the address names, as in `#2/v7`. */
function open() {
  const [index, key] = location.hash.slice(1).split("/");
  functions.selectedIndex = templates[index] ? Number(index) : 0;
  view.replaceChildren(templates[functions.selectedIndex].content.cloneNode(true));
  showStages();
  followValue(key ?? "");
}

function showStages() {
  for (const box of stages.querySelectorAll("input")) {
    view.querySelector(`[data-stage="${box.value}"]`)?.toggleAttribute("hidden", !box.checked);
  }
}

function card(key) {
  return view.querySelector(`[data-card="${CSS.escape(key)}"]`);
}

function followValue(wanted, clicked) {
  const key = card(wanted) ? wanted : "";
  const related = card(key).dataset.related?.split(" ").filter(Boolean) ?? [];
  const keys = [key, ...related];
  mark("shown", keys.map(card));
  light(keys.map((each) => `[data-key="${each}"]`).join(), clicked);
  history.replaceState(null, "", `#${functions.selectedIndex}/${key}`);
}

/** Lights what the selector finds, and scrolls to it in every pane but the one that was clicked. */
function light(selector, clicked) {
  mark("lit", view.querySelectorAll(selector));
  for (const pane of view.querySelectorAll(":not(.cards) > .scroll")) {
    const first = pane.querySelector(".lit");
    if (first && !pane.contains(clicked ?? null)) {
      reveal(first, pane);
    }
  }
}

function reveal(element, pane) {
  const [inner, outer] = [element.getBoundingClientRect(), pane.getBoundingClientRect()];
  if (inner.top < outer.top + 24 || inner.bottom > outer.bottom - 24) {
    pane.scrollTop += inner.top - outer.top - outer.height / 3;
  }
  const labels = pane.querySelector(".lane b")?.offsetWidth ?? 0;
  if (inner.left < outer.left + labels || inner.left > outer.right - 48) {
    pane.scrollLeft += inner.left - outer.left - outer.width / 2;
  }
}

function mark(name, elements) {
  for (const element of view.querySelectorAll(`.${name}`)) {
    element.classList.remove(name);
  }
  for (const element of elements) {
    element.classList.add(name);
  }
}

function click({ target }) {
  const value = target.closest("[data-key]");
  const line = target.closest("[data-statement]");
  if (value) {
    followValue(value.dataset.key, target);
  } else if (line && getSelection().isCollapsed) {
    if (!target.closest(".cards")) {
      followValue("");
    }
    light(`[data-statement="${line.dataset.statement}"]`, target);
  }
}

if (templates.length > 0) {
  view.addEventListener("click", click);
  stages.addEventListener("change", showStages);
  functions.addEventListener("change", () => {
    location.hash = functions.selectedIndex;
  });
  addEventListener("hashchange", open);
  addEventListener("keydown", ({ key }) => key === "Escape" && followValue(""));
  open();
}
