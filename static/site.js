// What every page shares: the box, the GPU switch, copy buttons and linked fields.
// Pages work without any of it.

/** @typedef {{kind: string, name: string, url: string, summary?: string}} Hit */
/** @typedef {{name: string, architecture: string, products: string[], chips: string[], other_names: string[]}} Gpu */
/** @typedef {{name: string, about: string, kind: string, pick: () => void}} Option */

const { base = "" } = document.documentElement.dataset;
const chosenGpu = () => document.querySelector("#box-gpu input")?.getAttribute("value") ?? "";

/**
 * @param {string} tag
 * @param {string} text
 */
function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

/**
 * The list under a combobox, with its keys. Only Enter or a click picks an option.
 * @param {HTMLInputElement} input
 * @param {() => void} onClose
 */
function menuOf(input, onClose) {
  const list = /** @type {HTMLElement} */ (document.getElementById(input.getAttribute("aria-controls") ?? ""));
  /** @type {Option[]} */
  let options = [];
  let selected = -1;

  /** @param {number} index */
  function select(index) {
    selected = index;
    [...list.children].forEach((option, i) => option.setAttribute("aria-selected", String(i === index)));
    if (index < 0) return input.removeAttribute("aria-activedescendant");
    input.setAttribute("aria-activedescendant", list.children[index].id);
    list.children[index].scrollIntoView({ block: "nearest" });
  }

  /** @param {Option[]} found */
  function show(found, first = -1) {
    options = found;
    list.replaceChildren(
      ...options.map(({ name, about, kind, pick }, i) => {
        const option = Object.assign(document.createElement("li"), { id: `${list.id}-${i}`, role: "option" });
        option.append(element("code", name), element("span", about), element("small", kind));
        option.addEventListener("click", pick);
        return option;
      }),
    );
    list.hidden = options.length === 0;
    input.setAttribute("aria-expanded", String(!list.hidden));
    select(options.length ? first : -1);
  }

  function close() {
    onClose();
    show([]);
  }

  // Before the input loses focus, which closes the list.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  input.addEventListener("blur", close);
  input.addEventListener("input", () => select(-1));
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && options.length) {
      event.preventDefault();
      select(((selected + 1 + step + options.length + 1) % (options.length + 1)) - 1);
    } else if (event.key === "Enter" && selected >= 0) {
      event.preventDefault();
      options[selected].pick();
    } else if (event.key === "Escape") {
      event.preventDefault();
      if (options.length) close();
      else input.blur();
    }
  });
  return { show, close };
}

/**
 * Opens a suggestion as the server would link it: one for another GPU is a visit, and the choice stays.
 * @param {string} address
 */
function open(address) {
  const url = new URL(address, location.href);
  const [named, chosen] = [url.searchParams.get("gpu"), chosenGpu()];
  if (named && named !== chosen) url.searchParams.set("on", named);
  if (chosen) url.searchParams.set("gpu", chosen);
  else url.searchParams.delete("gpu");
  location.assign(url);
}

/** @param {HTMLFormElement} form */
function suggestAsYouType(form) {
  const input = /** @type {HTMLInputElement} */ (form.querySelector("[name=q]"));
  let request = new AbortController();
  const menu = menuOf(input, () => request.abort());

  input.addEventListener("input", async () => {
    if (!input.value.trim()) return menu.close();
    request.abort();
    request = new AbortController();
    try {
      // In a body, since the box takes code.
      const body = JSON.stringify({ ...Object.fromEntries(new FormData(form)), limit: 8 });
      const response = await fetch(`${base}/api/v1/search`, { method: "POST", body, signal: request.signal });
      /** @type {Hit[]} */
      const hits = response.ok ? (await response.json()).items : [];
      menu.show(hits.map(({ name, summary = "", kind, url }) => ({ name, about: summary.replaceAll("`", ""), kind, pick: () => open(url) })));
    } catch {
      // A newer keystroke took over, or the server is away: Enter still submits the form.
    }
  });
  document.addEventListener("keydown", (event) => {
    const typing = /** @type {Element} */ (event.target).closest("input, textarea, select, [contenteditable]");
    if (event.key !== "/" || typing || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
}

/** @param {string} text */
const wordsOf = (text) => text.toLowerCase().match(/[a-z0-9]+/g) ?? [];

/**
 * The GPUs that have a name with all typed words in it, each with that name. Those with the name itself come first.
 * @param {Gpu[]} gpus
 * @param {string} typed
 */
function gpusMatching(gpus, typed) {
  const words = wordsOf(typed);
  /** @param {string} name */
  const rank = (name) => {
    // Without spaces, so that navi31 finds Navi 31.
    const [own, wanted] = [wordsOf(name).join(""), words.join("")];
    if (!words.every((word) => own.includes(word))) return Infinity;
    return own === wanted ? 0 : own.endsWith(wanted) ? 1 : 2;
  };
  const matches = gpus.map((gpu) => {
    const names = [gpu.name, gpu.architecture, ...gpu.products, ...gpu.chips, ...gpu.other_names];
    const name = names.reduce((best, next) => (rank(next) < rank(best) ? next : best));
    return { gpu, name, rank: rank(name) };
  });
  return matches.filter((match) => match.rank < Infinity).sort((a, b) => a.rank - b.rank);
}

/** @param {HTMLFormElement} form */
function switchGpu(form) {
  const input = /** @type {HTMLInputElement} */ (form.querySelector("[name=gpu]"));
  /** @type {Promise<Gpu[]> | undefined} */
  let gpus;
  let asked = 0;
  const menu = menuOf(input, () => {
    asked++;
    form.reset();
    input.placeholder = "Any GPU";
  });

  /**
   * Changes the GPU in the address as it is now, since a filter may have rewritten it.
   * @param {string} gpu
   */
  function choose(gpu) {
    const url = new URL(location.href);
    ["offset", "on", "gpu"].forEach((key) => url.searchParams.delete(key));
    if (gpu) url.searchParams.set("gpu", gpu);
    if (form.querySelector("[name=follow]")) url.searchParams.set("follow", "1");
    input.blur();
    location.assign(url);
  }

  /** @param {string} route */
  async function ask(route) {
    const response = await fetch(`${base}/api/v1/${route}`);
    if (!response.ok) throw new Error(response.statusText);
    return (await response.json()).items;
  }

  /**
   * @param {string} typed
   * @returns {Promise<Option[]>}
   */
  async function optionsFor(typed) {
    gpus ??= ask("gpus?limit=1000").then((/** @type {Gpu[]} */ oldestFirst) =>
      [...Map.groupBy(oldestFirst, (gpu) => gpu.architecture).values()].reverse().flat(),
    );
    const all = await gpus;
    let matches = gpusMatching(all, typed);
    if (!matches.length) {
      // The server also knows the names that drivers and compilers print.
      /** @type {Hit[]} */
      const [hit] = await ask(`search?${new URLSearchParams({ q: typed, limit: "1" })}`);
      matches = hit?.kind === "gpu" ? gpusMatching(all, hit.name).slice(0, 1) : [];
    }
    const options = matches.map(({ gpu, name }) => ({
      name: gpu.name,
      about: [gpu.name, gpu.architecture].includes(name) ? gpu.products.slice(0, 3).join(", ") : name,
      kind: gpu.architecture,
      pick: () => choose(gpu.name),
    }));
    if (!typed.trim() || /^\s*(any|all|none)\b/i.test(typed)) return [{ name: "Any GPU", about: "", kind: "", pick: () => choose("") }, ...options];
    return options.length ? options : [{ name: "", about: "No GPU has this name. Try gfx942, MI300X or RDNA4.", kind: "", pick() {} }];
  }

  /** @param {string} typed */
  async function offer(typed, first = "") {
    const mine = ++asked;
    try {
      const options = await optionsFor(typed);
      if (mine !== asked) return [];
      menu.show(options, Math.max(0, options.findIndex(({ name }) => name === first)));
      return options;
    } catch {
      gpus = undefined;
      return null;
    }
  }

  function unfold() {
    if (input.ariaExpanded === "true") return;
    input.placeholder = "gfx942, MI300X";
    input.select();
    offer("", chosenGpu());
  }

  input.addEventListener("focus", unfold);
  input.addEventListener("click", () => input.value === chosenGpu() && unfold());
  input.addEventListener("input", () => offer(input.value));
  // Enter came before the list did. Without a list, the server reads the name.
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const options = await offer(input.value);
    if (options) options[0]?.pick();
    else choose(input.value.trim());
  });
}

/**
 * Lights everything in a `.linked` box that shares a `data-field` name with what is pointed at.
 * @param {Event} event
 */
function lightField(event) {
  const source = /** @type {Element} */ (event.target).closest?.(".linked [data-field]");
  document.querySelectorAll(".lit[data-field]").forEach((part) => part.classList.remove("lit"));
  if (!source) return;
  const fieldsOf = (/** @type {Element} */ part) => (part.getAttribute("data-field") ?? "").split(" ");
  const fields = fieldsOf(source);
  for (const part of source.closest(".linked")?.querySelectorAll("[data-field]") ?? []) {
    if (fieldsOf(part).some((field) => fields.includes(field))) part.classList.add("lit");
  }
}

/** @param {MouseEvent} event */
async function copy(event) {
  const button = /** @type {HTMLElement | null} */ (/** @type {Element} */ (event.target).closest("[data-copy]"));
  if (!button) return;
  const text = button.dataset.copy ?? "";
  // Browsers offer the clipboard only over HTTPS and on localhost.
  if (!navigator.clipboard) return void prompt("Copy this:", text);
  await navigator.clipboard.writeText(text);
  button.dataset.label ??= button.textContent;
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = button.dataset.label ?? ""), 1200);
}

document.querySelectorAll("form.box").forEach(suggestAsYouType);
document.querySelectorAll("form.switch").forEach(switchGpu);
document.addEventListener("pointerover", lightField);
document.addEventListener("focusin", lightField);
document.addEventListener("click", copy);
