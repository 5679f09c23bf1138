// <ladder-player>: steps through the run in its data-run attribute (see player.py).
// A run's text only ever becomes text nodes, so none of it can act as markup.
const ACTORS = { user: "User", code: "Code", model: "Model", tool: "Tool" };
const LONG = 400; // Characters. A longer schema or list of tools starts folded.

function make(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}

function folded(open, summary, body) {
  const head = make("summary", {}, ...summary);
  return make("details", open ? { open: "" } : {}, head, make("pre", {}, ...body));
}

function requestPart([name, text], old) {
  const isNew = old < text.length;
  const state = !isNew ? "as before" : old ? "partly new" : "new";
  const badge = make("span", { class: isNew ? "badge new" : "badge" }, state);
  const body = [text.slice(0, old), isNew && make("mark", {}, text.slice(old))];
  const open = isNew && (name.endsWith(" message") || text.length < LONG);
  return folded(open, [name, " ", badge], body);
}

function linesOf(runs) {
  const lines = [make("li", {})];
  for (const [colour, text] of runs) {
    text.split("\n").forEach((piece, index) => {
      if (index) lines.push(make("li", {}));
      lines.at(-1).append(colour ? make("span", { class: colour }, piece) : piece);
    });
  }
  // A line that wraps goes on below its own indent.
  for (const line of lines) line.style.setProperty("--indent", `${Math.min(line.textContent.search(/\S|$/), 16) + 2}ch`);
  return lines.slice(0, -1);
}

class Player extends HTMLElement {
  connectedCallback() {
    if (this.shadowRoot) return;
    this.run = JSON.parse(this.dataset.run);
    if (!this.run.steps.length) return; // The plain list stays.
    this.dataset.lmSuppressShortcuts = "true"; // Or JupyterLab takes the arrow keys.
    this.attachShadow({ mode: "open" }).append(make("style", {}, STYLE), this.frame());
    const hears = "alone" in this.dataset ? document : this;
    hears.addEventListener("keydown", (event) => this.press(event));
    this.show(0);
    new ResizeObserver(() => this.reveal()).observe(this); // It may start out hidden.
  }

  frame() {
    const { banner, steps, sources } = this.run;
    this.back = make("button", { type: "button" }, "← Back");
    this.next = make("button", { type: "button", class: "next" }, "Next →");
    this.back.onclick = () => this.show(this.at - 1);
    this.next.onclick = () => this.show(this.at + 1);
    this.count = make("span", { class: "count" });
    this.tokens = make("span", { class: "tokens" });
    this.detail = make("div", { class: "detail", tabindex: 0, role: "group", "aria-label": "This step" });
    this.file = make("div", { class: "file" });
    this.code = make("ol", { tabindex: 0, "aria-label": "The script" });
    return make(
      "div",
      { class: "player", role: "group", "aria-label": "A run, step by step" },
      make("div", { class: "bar" }, this.back, this.next, this.count, this.tokens),
      this.lanes(steps),
      make("div", { class: "panes" }, this.detail, sources.length && make("div", { class: "script" }, this.file, this.code)),
      make("p", { class: "foot" }, `${banner} Keys: ← → Home End.`),
      make("details", { class: "all" }, make("summary", {}, "The whole run as a list"), make("slot", {})),
    );
  }

  // One lane for each actor and one column for each step. It is also the slider.
  lanes(steps) {
    this.columns = steps.map((step, index) => {
      const column = make("div", { class: `column ${step.actor}`, title: step.label ?? "" }, make("i", {}, make("span", {}, step.label)));
      column.onclick = () => this.show(index);
      return column;
    });
    const range = { "aria-valuemin": 1, "aria-valuemax": steps.length };
    this.slider = make("div", { class: "track", role: "slider", tabindex: 0, "aria-label": "Step", ...range }, ...this.columns);
    const names = Object.entries(ACTORS).map(([actor, name]) => make("span", { class: actor }, name));
    return make("div", { class: "lanes" }, make("div", { class: "names" }, ...names), this.slider);
  }

  press(event) {
    const to = { ArrowLeft: this.at - 1, ArrowRight: this.at + 1, Home: 0, End: Infinity }[event.key];
    if (to === undefined || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (this.detail.contains(this.shadowRoot.activeElement)) this.detail.focus(); // Its content goes.
    this.show(to);
  }

  show(index) {
    const { steps } = this.run;
    this.at = Math.max(0, Math.min(index, steps.length - 1));
    const step = steps[this.at];
    this.back.ariaDisabled = this.at === 0;
    this.next.ariaDisabled = this.at === steps.length - 1;
    this.count.textContent = `Step ${this.at + 1} of ${steps.length}`;
    this.slider.ariaValueNow = this.at + 1;
    this.slider.ariaValueText = `${this.count.textContent}. ${ACTORS[step.actor]}: ${step.label ?? ""}`;
    this.count.ariaLive = "polite";
    this.columns.forEach((column, place) => column.classList.toggle("now", place === this.at));
    this.showTokens();
    this.showDetail(step);
    this.showScript(step.place);
  }

  showTokens() {
    const sum = (steps) => steps.reduce((total, step) => total + (step.tokens ?? 0), 0);
    const [used, all] = [sum(this.run.steps.slice(0, this.at + 1)), sum(this.run.steps)];
    const meter = make("progress", { value: used, max: all, "aria-hidden": "true" });
    this.tokens.replaceChildren(...(all ? [`Tokens so far: ${used.toLocaleString("en")} `, meter] : []));
  }

  showDetail(step) {
    const { parts } = this.run;
    const cost = [step.tokens && `${step.tokens.toLocaleString("en")} tokens read and written`, step.time];
    const messages = (step.mcp ?? []).map((number) => parts[number]);
    const content = [
      make("p", { class: "who" }, make("b", { class: step.actor }, ACTORS[step.actor]), " ", step.label),
      make("p", { class: "about" }, step.about, " ", cost.some(Boolean) && `(${cost.filter(Boolean).join(", ")})`),
      step.text && make("pre", { class: `text ${step.actor} ${step.kind}` }, step.text),
      ...(step.request ?? []).map(([number, old]) => requestPart(parts[number], old)),
      ...messages.map(([name, text], index) => folded(index >= messages.length - 2, [name], [text])),
    ];
    this.detail.replaceChildren(...content.filter(Boolean));
    this.detail.scrollTop = 0;
  }

  showScript(place) {
    const [source, first, last] = place ?? [this.source ?? 0, 0, 0];
    if (!this.run.sources.length) return;
    const [name, runs] = this.run.sources[source];
    if (source !== this.source) this.code.replaceChildren(...linesOf(runs));
    this.source = source;
    this.file.textContent = place ? `${name}, line ${first}` : name;
    [...this.code.children].forEach((line, index) => line.classList.toggle("now", index + 1 >= first && index < last));
    this.reveal();
  }

  reveal() {
    const line = this.code.querySelector(".now");
    if (line) this.code.scrollTop = line.offsetTop - this.code.clientHeight / 3;
  }
}

if (!customElements.get("ladder-player")) customElements.define("ladder-player", Player);
