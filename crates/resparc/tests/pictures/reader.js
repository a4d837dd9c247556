globalThis.reader = {
  pane(name) {
    return document.querySelector(`section[data-stage="${name}"], section.${name}`);
  },

  /** Clicks the value with this name, or else the line that holds the text. */
  click(pane, text) {
    const all = (selector) => [...this.pane(pane).querySelectorAll(selector)];
    const value = all("a").find((link) => link.textContent === text);
    (value ?? all("p").find((line) => line.textContent.includes(text))).click();
  },

  /** For each visible pane, the different texts that are lit. */
  lit() {
    const panes = [...document.querySelectorAll("section:not(.cards)")].filter((pane) =>
      pane.checkVisibility(),
    );
    const texts = (pane) => [...pane.querySelectorAll("a.lit, p.lit")].map((each) => each.textContent.trim());
    return Object.fromEntries(
      panes.map((pane) => [pane.dataset.stage ?? "chart", [...new Set(texts(pane))]]),
    );
  },

  card() {
    const shown = [...this.pane("cards").querySelectorAll("article")].filter((card) =>
      card.checkVisibility(),
    );
    return shown.map((card) => card.textContent).join("\n");
  },

  tell(answer) {
    const element = document.body.appendChild(document.createElement("xmp"));
    element.textContent = JSON.stringify(answer);
  },
};
