// Makes the workbench live. The server renders every answer; this only posts the form and swaps the parts in.

const form = /** @type {HTMLFormElement} */ (document.querySelector("form.bench"));
const offline = /** @type {HTMLElement} */ (document.getElementById("offline"));
const edit = /** @type {HTMLFormElement} */ (document.getElementById("edit"));
const editors = [...form.querySelectorAll("textarea")];
const upload = /** @type {HTMLInputElement | null} */ (form.querySelector("[type=file]"));

/** @param {string} name */
const field = (name) => /** @type {HTMLInputElement | null} */ (form.querySelector(`:is(input, select)[name=${name}]`));
const listing = () => /** @type {HTMLElement | null} */ (form.querySelector(".listing"));

/**
 * Sizes a text area and its line numbers to its text.
 * @param {HTMLTextAreaElement} editor
 */
function fit(editor) {
  const lines = editor.value.replaceAll("\t", "    ").split("\n");
  editor.cols = Math.min(400, lines.reduce((most, line) => Math.max(most, line.length), 0) + 4);
  if (editor.rows === lines.length + 1) return;
  editor.rows = lines.length + 1;
  const numbers = /** @type {HTMLElement} */ (editor.closest(".code")?.firstElementChild);
  numbers.textContent = lines.map((_, index) => index + 1).join("\n");
}

/** @param {string} message */
function complain(message) {
  offline.textContent = message;
  offline.hidden = !message;
}

/** @param {FormData} data */
const encoded = (data) => new URLSearchParams([...data].map(([name, value]) => [name, String(value)]));

/** Counts the user's changes, so that an answer to an older form is dropped. */
let version = 0;
let request = new AbortController();
/**
 * The chosen file with a copy of its bytes, since a browser will not read a file again that has changed on disk.
 * @type {{file: File, contents: Blob} | undefined}
 */
let opened;

/**
 * Posts the form and shows the answer.
 * @param {HTMLButtonElement | null} [button] the one that was pressed
 */
async function refresh(button) {
  const asked = ++version;
  const data = new FormData(form, button);
  if (opened) data.set("file", opened.contents, opened.file.name);
  const body = upload ? data : encoded(data);
  // What was typed must outlive a reload even if no answer comes.
  if (!upload && !button) keep(location.href, false);
  request.abort();
  request = new AbortController();
  form.ariaBusy = "true";
  try {
    const response = await fetch(form.getAttribute("action") ?? "", { method: "POST", body, signal: request.signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    if (asked !== version) return;
    if (response.ok) show(page, button);
    complain(response.ok ? "" : (page.querySelector("main .lead")?.textContent ?? response.statusText));
  } catch {
    if (asked === version) complain("The server did not answer. What you typed is still here.");
  } finally {
    if (asked === version) form.ariaBusy = "false";
  }
}

/**
 * @param {Document} page
 * @param {HTMLButtonElement | null} [button]
 */
function show(page, button) {
  const scrolled = upload ? 0 : (listing()?.scrollTop ?? 0);
  for (const fresh of page.querySelectorAll("[data-swap]")) {
    const old = /** @type {HTMLElement} */ (document.getElementById(fresh.id));
    Object.assign(old.dataset, /** @type {HTMLElement} */ (fresh).dataset);
    old.replaceChildren(...fresh.childNodes);
  }
  for (const editor of editors) {
    const text = /** @type {HTMLTextAreaElement} */ (page.getElementById(editor.id)).value;
    if (editor.value !== text) editor.value = text;
    fit(editor);
  }
  listing()?.scrollTo(0, scrolled);
  reveal(form.querySelector(".listing [aria-current]"));
  for (const name of button ? ["gpu", "value"] : []) {
    const [control, fresh] = [field(name), /** @type {HTMLInputElement} */ (page.querySelector(`.bench [name=${name}]`))];
    if (control) control.value = fresh.value;
  }
  if (button?.name === "flip") form.querySelector(`[name=flip][value="${button.value}"]`)?.focus({ preventScroll: true });
  // A flip or a fix rewrites the text, so Back undoes it.
  remember(Boolean(button));
}

/** @param {boolean} isStep */
function remember(isStep) {
  const copies = document.getElementById("copies");
  if (!copies) return;
  const url = new URL(copies.dataset.url ?? "", location.href);
  const at = field("at")?.value;
  if (!at || (at === "0" && !form.querySelector(".listing .pc"))) url.searchParams.delete("at");
  else url.searchParams.set("at", at);
  keep(url.href, isStep);
  copies.querySelector("[data-link]")?.setAttribute("data-copy", url.href);
}

/**
 * Puts the form into the tab's history, where a program fits that is too long for an address.
 * @param {string} url
 * @param {boolean} isStep
 */
function keep(url, isStep) {
  try {
    history[isStep ? "pushState" : "replaceState"](Object.fromEntries(new FormData(form)), "", url);
  } catch {
    // Browsers limit how often the history changes, and the next change catches up.
  }
}

/** Fills the form from the tab's history, or else from a shared link, which has its code in the fragment. */
function restore() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  // An anchor such as #asm has a name too, but no text.
  const side = editors.find(({ name }) => fragment.get(name))?.name;
  /** @type {Record<string, string> | undefined} */
  const state = history.state ?? (side && { side, [side]: fragment.get(side) });
  if (!state) return remember(false);
  for (const [name, value] of Object.entries(state)) {
    const control = editors.find((editor) => editor.name === name) ?? field(name);
    if (control) control.value = value;
  }
  editors.forEach(fit);
  refresh();
}

/**
 * Scrolls the listing, but not the page, until a line of it is in sight with some lines around it.
 * @param {Element | null | undefined} line
 */
function reveal(line) {
  const list = listing();
  if (!line || !list) return;
  const [inside, outside] = [line.getBoundingClientRect(), list.getBoundingClientRect()];
  const [above, below] = [outside.top + 6 - inside.top, inside.bottom - outside.bottom + 18];
  if (Math.max(above, below) > 2 * inside.height) list.scrollTop -= above + outside.height / 3;
  else list.scrollTop += Math.max(0, below) - Math.max(0, above);
}

/** @param {HTMLAnchorElement} link a branch's */
function goToLabel(link) {
  const label = document.getElementById(link.hash.slice(1));
  const row = /** @type {HTMLElement} */ (rowAfter(label, "next"));
  reveal(label);
  inspect(row);
  // The listing may reach out of the window.
  for (const line of [row, label]) line?.scrollIntoView({ block: "nearest" });
}

/**
 * Shows one row of the listing in the inspector.
 * @param {HTMLElement | null | undefined} row
 */
async function inspect(row) {
  const list = listing();
  if (!row || !list || row.ariaCurrent) return;
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  row.ariaCurrent = "true";
  reveal(row);
  try {
    const body = encoded(new FormData(edit));
    body.set("hex", row.dataset.hex ?? "");
    const response = await fetch(edit.dataset.inspect ?? "", { method: "POST", body });
    const html = await response.text();
    if (!response.ok || !row.ariaCurrent || !row.isConnected) return;
    /** @type {HTMLElement} */ (document.getElementById("inspector")).innerHTML = html;
    field("at")?.setAttribute("value", row.dataset.at ?? "");
    remember(false);
  } catch {
    complain("The server did not answer.");
  }
}

/** @param {HTMLTextAreaElement} editor */
function followCaret(editor) {
  const isAligned = editor.name === "asm" || field("side")?.value === "asm";
  const line = editor.value.slice(0, editor.selectionStart).split("\n").length;
  const row = /** @type {HTMLElement | null} */ (form.querySelector(`.listing [data-line="${line}"]`));
  if (isAligned && form.querySelector(".listing [aria-current]")?.getAttribute("data-line") !== String(line)) inspect(row);
}

/** @param {HTMLAnchorElement} link one with `data-place="line column end_column"` */
function goToPlace(link) {
  const editor = /** @type {HTMLTextAreaElement} */ (form.querySelector(link.hash));
  const [line, ...columns] = (link.dataset.place ?? "").split(" ").map(Number);
  const lines = editor.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  const [from, to] = columns.map((column) => start + [...(lines[line - 1] ?? "")].slice(0, column - 1).join("").length);
  editor.focus({ preventScroll: true });
  editor.setSelectionRange(from, to);
  editor.closest(".code")?.scrollTo(0, (line - 3) * parseFloat(getComputedStyle(editor).lineHeight));
  editor.closest(".pane")?.scrollIntoView({ block: "nearest" });
}

/** @param {Blob} blob */
const bytesOf = (blob) => blob.arrayBuffer().catch(() => undefined);

/** @param {HTMLButtonElement | null} [button] */
async function openFile(button) {
  const file = upload?.files?.[0];
  const limit = Number(upload?.dataset.limit);
  if (!file) return;
  const isNew = file !== opened?.file;
  if (isNew && file.size > limit) return complain(`The file is larger than ${+(limit / 2 ** 20).toFixed(2)} MiB. \`isadex kernels\` reads files of any size.`);
  const bytes = await bytesOf(isNew ? file : file.slice(0, 1));
  if (file !== upload?.files?.[0]) return;
  if (isNew && !bytes) return complain(`${file.name} cannot be read. If it has changed on disk, choose it again.`);
  if (isNew && bytes) opened = { file, contents: new Blob([bytes]) };
  const stale = /** @type {HTMLElement} */ (document.getElementById("stale"));
  stale.textContent = `${file.name} has changed on disk, and is shown as it was when you chose it. Choose or drop it again to see it as it is now.`;
  stale.hidden = Boolean(bytes);
  refresh(button);
}

/** @param {string[]} names of hidden fields */
const forget = (...names) => names.forEach((name) => field(name)?.setAttribute("value", ""));

// What was worked out or chosen does not hold for new code: a paste over all of a side, or anything over all of the user's own.
form.addEventListener("beforeinput", ({ target, inputType }) => {
  if (!(target instanceof HTMLTextAreaElement)) return;
  const left = target.value.slice(0, target.selectionStart) + target.value.slice(target.selectionEnd);
  const isNew = inputType.startsWith("insertFrom") || target.name === field("side")?.value || !target.value.trim();
  if (isNew && !left.trim()) forget("kept", "kept_wave", "at");
});
let pause = 0;
form.addEventListener("input", ({ target }) => {
  version++;
  clearTimeout(pause);
  if (upload) return void (pause = setTimeout(openFile, target === upload ? 0 : 400));
  if (target === field("gpu")) forget("kept", "kept_wave");
  if (target instanceof HTMLTextAreaElement) {
    fit(target);
    // Changing sides rewrites the text that the user wrote, so Back brings it back.
    if (field("side") && field("side")?.value !== target.name) history.pushState(history.state, "");
    field("side")?.setAttribute("value", target.name);
  }
  const length = editors.reduce((sum, editor) => sum + editor.value.length, 0);
  pause = setTimeout(refresh, length > 20_000 ? 400 : 40);
});
form.addEventListener("formdata", ({ formData }) => {
  const editor = document.activeElement;
  if (editor instanceof HTMLTextAreaElement && editor.name === "asm") {
    formData.set("line", String(editor.value.slice(0, editor.selectionStart).split("\n").length));
  }
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  clearTimeout(pause);
  (upload ? openFile : refresh)(/** @type {HTMLButtonElement | null} */ (event.submitter));
});
form.addEventListener("click", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  const row = /** @type {HTMLElement | null} */ (target.closest(".listing p"));
  const link = target.closest("a");
  if (link?.dataset.place) {
    goToPlace(link);
  } else if (link?.matches("[data-row]")) {
    // The address has the program in its fragment, so the link itself is not followed.
    const line = form.querySelector(link.getAttribute("href") ?? "");
    for (let loop = line?.closest("details"); loop; loop = loop.parentElement?.closest("details")) loop.open = true;
    line?.scrollIntoView({ block: "center" });
    line?.animate([{ outline: "2px solid" }, { outline: "2px solid transparent" }], 1200);
  } else if (link?.matches(".to")) {
    goToLabel(link);
  } else if (row && !link) {
    inspect(row);
  } else {
    // Leaving the page would lose the file.
    if (link && upload) link.target = "_blank";
    return;
  }
  event.preventDefault();
});

/**
 * The nearest row of the listing in a direction, across its blocks.
 * @param {Element | null | undefined} from
 * @param {"next" | "previous"} way
 * @returns {Element | null | undefined}
 */
function rowAfter(from, way) {
  const edge = way === "next" ? "firstElementChild" : "lastElementChild";
  const found = from?.[`${way}ElementSibling`] ?? from?.parentElement?.[`${way}ElementSibling`]?.[edge];
  return found && !found.matches("p") ? rowAfter(found, way) : found;
}

form.addEventListener("keydown", (event) => {
  const way = /** @type {const} */ ({ ArrowDown: "next", ArrowUp: "previous" })[event.key];
  if (!way || !(/** @type {Element} */ (event.target).closest(".listing"))) return;
  event.preventDefault();
  inspect(/** @type {HTMLElement} */ (rowAfter(form.querySelector(".listing [aria-current]"), way)));
});
for (const editor of editors) {
  for (const kind of ["keyup", "click"]) editor.addEventListener(kind, () => form.ariaBusy !== "true" && followCaret(editor));
  // The two sides have the same lines, so they scroll together.
  const box = /** @type {HTMLElement} */ (editor.closest(".code"));
  box.addEventListener("scroll", () => {
    if (!box.matches(":hover, :focus-within")) return;
    for (const other of form.querySelectorAll(".code")) if (other !== box) other.scrollTop = box.scrollTop;
  });
}
if (upload) {
  // Choosing the same file again counts as no change.
  upload.addEventListener("cancel", () => upload.files?.[0] !== opened?.file && openFile());
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    if (event.dataTransfer?.files.length) upload.files = event.dataTransfer.files;
    openFile();
  });
} else {
  addEventListener("popstate", restore);
  restore();
}
reveal(form.querySelector(".listing [aria-current]"));
