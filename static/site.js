// What every page shares: the box, the GPU switch, live filters, copy buttons and linked fields.
// Pages work without any of it.

/** @typedef {{kind: string, name: string, url: string, summary?: string}} Hit */

/**
 * @param {string} tag
 * @param {string} text
 */
function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

/** @param {HTMLFormElement} form */
function suggestAsYouType(form) {
  const input = /** @type {HTMLInputElement} */ (form.querySelector("[name=q]"));
  const list = /** @type {HTMLElement} */ (form.querySelector("[role=listbox]"));
  /** @type {Hit[]} */
  let hits = [];
  let selected = -1;
  let request = new AbortController();

  /** @param {number} index */
  function select(index) {
    selected = index;
    [...list.children].forEach((option, i) => option.setAttribute("aria-selected", String(i === index)));
    if (index < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", list.children[index].id);
  }

  /** @param {Hit[]} found */
  function show(found) {
    hits = found;
    list.replaceChildren(
      ...hits.map((hit, i) => {
        const option = Object.assign(document.createElement("li"), { id: `hit-${i}`, role: "option" });
        const summary = (hit.summary ?? "").replaceAll("`", "");
        option.append(element("code", hit.name), element("span", summary), element("small", hit.kind));
        // Before the input loses focus, which closes the list.
        option.addEventListener("mousedown", (event) => event.preventDefault());
        option.addEventListener("click", () => location.assign(hit.url));
        return option;
      }),
    );
    list.hidden = hits.length === 0;
    input.setAttribute("aria-expanded", String(!list.hidden));
    select(-1);
  }

  function close() {
    request.abort();
    show([]);
  }

  input.addEventListener("input", async () => {
    if (!input.value.trim()) return close();
    request.abort();
    request = new AbortController();
    select(-1);
    try {
      // In a body, since the box takes code.
      const body = JSON.stringify({ ...Object.fromEntries(new FormData(form)), limit: 8 });
      const response = await fetch(new URL("api/v1/search", form.action), { method: "POST", body, signal: request.signal });
      show(response.ok ? (await response.json()).items : []);
    } catch {
      // A newer keystroke took over, or the server is away: Enter still submits the form.
    }
  });
  input.addEventListener("blur", close);
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && hits.length) {
      event.preventDefault();
      select(((selected + 1 + step + hits.length + 1) % (hits.length + 1)) - 1);
    } else if (event.key === "Enter" && selected >= 0) {
      event.preventDefault();
      location.assign(hits[selected].url);
    } else if (event.key === "Escape") {
      event.preventDefault();
      if (hits.length) close();
      else input.blur();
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

/**
 * A form's values as a query string, without the blank ones.
 * @param {HTMLFormElement} form
 */
function queryOf(form) {
  return new URLSearchParams([...new FormData(form)].map(([k, v]) => [k, String(v)]).filter(([, v]) => v));
}

/**
 * Changes the GPU in the address as it is now, since a page may have rewritten it.
 * @param {HTMLSelectElement} select
 */
function switchGpu(select) {
  select.addEventListener("change", () => {
    const url = new URL(location.href);
    url.searchParams.delete("offset");
    if (select.value) url.searchParams.set("gpu", select.value);
    else url.searchParams.delete("gpu");
    if (!select.value && select.dataset.withoutGpu) url.pathname = select.dataset.withoutGpu;
    location.assign(url);
  });
  // Going back restores the page, but not the choice that it was rendered for.
  addEventListener("pageshow", () => select.form?.reset());
}

/**
 * Refreshes the element that `data-live` names whenever a filter changes.
 * @param {HTMLFormElement} form
 */
function filterLive(form) {
  const id = form.dataset.live ?? "";
  let request = new AbortController();
  form.addEventListener("input", async (event) => {
    if (!(/** @type {HTMLInputElement} */ (event.target).name)) return;
    request.abort();
    request = new AbortController();
    const url = `${form.getAttribute("action")}?${queryOf(form)}`;
    try {
      const text = await (await fetch(url, { signal: request.signal })).text();
      const fresh = new DOMParser().parseFromString(text, "text/html").getElementById(id);
      if (!fresh) return;
      document.getElementById(id)?.replaceChildren(...fresh.childNodes);
      history.replaceState(null, "", url);
      form.querySelector("[data-narrow]")?.dispatchEvent(new Event("input"));
    } catch {
      // A newer keystroke took over.
    }
  });
}

/**
 * Hides the rows under `data-narrow`'s selector that lack a typed word.
 * @param {HTMLInputElement} input
 */
function narrowRows(input) {
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    for (const row of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(input.dataset.narrow ?? ""))) {
      // Without its spaces, so that navi31 finds Navi 31.
      const text = row.textContent.toLowerCase().replaceAll(" ", "");
      row.hidden = !words.every((word) => text.includes(word));
    }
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
document.querySelectorAll(".switch select").forEach(switchGpu);
document.querySelectorAll("form[data-live]").forEach(filterLive);
document.querySelectorAll("input[data-narrow]").forEach(narrowRows);
document.addEventListener("pointerover", lightField);
document.addEventListener("focusin", lightField);
document.addEventListener("click", copy);
