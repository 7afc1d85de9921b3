// Filters that apply as they are typed. The address always says what the page shows, so Back, a reload and a shared
// link bring it back. Pages work without any of it.

/** The parameter of a `data-narrow` input, which the server does not read. */
const NARROW = "filter";
/** What depends on the address, besides the results. */
const FRAME = ["twin", "visit"];

const form = /** @type {HTMLFormElement | null} */ (document.querySelector("form[data-live]"));
const narrow = /** @type {HTMLInputElement | null} */ (document.querySelector("input[data-narrow]"));

/** The control whose changes the newest entry of the history holds. @type {EventTarget | null} */
let editing = null;
/** The query that the server rendered the page for. */
let rendered = serverQuery(location.href);
let request = new AbortController();

/** @param {string | URL} address */
function serverQuery(address) {
  const { searchParams } = new URL(address);
  searchParams.delete(NARROW);
  return String(searchParams);
}

/**
 * Makes one step of the history out of all that is typed into a field, and one out of each choice from a menu.
 * @param {URL} url
 * @param {EventTarget | null} control
 */
function remember(url, control) {
  if (narrow?.value.trim()) url.searchParams.set(NARROW, narrow.value.trim());
  else url.searchParams.delete(NARROW);
  if (url.href === location.href) return;
  history[control === editing ? "replaceState" : "pushState"](null, "", url);
  editing = control instanceof HTMLSelectElement ? null : control;
}

/**
 * Whether a row has a typed word. One with `data-numbers`, its first and last number, has those in hex and decimal.
 * @param {HTMLElement} row
 * @param {string} word
 * @param {boolean} isAlone
 */
function hasWord(row, word, isAlone) {
  // Without its spaces, so that navi31 finds Navi 31.
  const isIn = (/** @type {Element} */ part) => part.textContent.toLowerCase().replaceAll(" ", "").includes(word);
  if (!row.dataset.numbers) return isIn(row);
  const [first, last = first] = row.dataset.numbers.split(" ").map(Number);
  const isDecimal = /^\d+$/.test(word);
  const number = Number(isDecimal || word.startsWith("0x") ? word : `0x${word}`);
  // Beside other words, as in `read 64`, a number may be part of the name.
  const isNumberOnly = (isDecimal && isAlone) || word.startsWith("0x");
  return word === "0x" || (first <= number && number <= last) || (!isNumberOnly && isIn(row.children[1]));
}

const noRow = Object.assign(document.createElement("p"), { className: "note", role: "status", hidden: true });

function hideRows() {
  if (!narrow) return;
  const words = narrow.value.toLowerCase().match(/\S+/g) ?? [];
  const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(narrow.dataset.narrow ?? "")]);
  for (const row of rows) row.hidden = !words.every((word) => hasWord(row, word, words.length === 1));
  noRow.hidden = !rows.length || rows.some((row) => !row.hidden);
  noRow.textContent = noRow.hidden ? "" : "Nothing on this page passes the filter.";
  const json = /** @type {HTMLElement | null} */ (document.querySelector("#twin a"));
  if (json) json.textContent = words.length ? "The whole list as JSON" : "This page as JSON";
  for (const link of /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll("#visit a"))) {
    const url = new URL(link.href);
    url.searchParams.delete(NARROW);
    if (words.length) url.searchParams.set(NARROW, narrow.value.trim());
    link.href = url.href;
  }
}

function narrowAsAddressSays() {
  if (narrow) narrow.value = new URLSearchParams(location.search).get(NARROW) ?? "";
  hideRows();
}

/**
 * Shows the results of another address, and gives its page unless a newer request took over.
 * @param {URL} url
 */
async function load(url) {
  request.abort();
  const { signal } = (request = new AbortController());
  const text = await fetch(url, { signal }).then((response) => response.text()).catch(() => "");
  if (signal.aborted) return null;
  const page = new DOMParser().parseFromString(text, "text/html");
  const id = form?.dataset.live ?? "";
  const results = page.getElementById(id) ?? page.getElementById("results");
  const silence = Object.assign(document.createElement("p"), { className: "note bad", textContent: "The server did not answer." });
  document.getElementById(id)?.replaceChildren(...(results?.childNodes ?? [silence]));
  for (const part of FRAME) document.getElementById(part)?.replaceChildren(...(page.getElementById(part)?.childNodes ?? []));
  document.title = page.title || document.title;
  rendered = serverQuery(url);
  hideRows();
  return page;
}

form?.addEventListener("input", async ({ target }) => {
  if (!(/** @type {HTMLInputElement} */ (target).name)) return;
  const url = new URL(form.getAttribute("action") ?? "", location.href);
  url.search = String(new URLSearchParams([...new FormData(form)].map(([k, v]) => [k, String(v)]).filter(([, v]) => v)));
  if (await load(url)) remember(url, target);
});
// A browser would otherwise put back what it last saw in the fields, whatever the address says.
form?.setAttribute("autocomplete", "off");

narrow?.closest(".filters")?.after(noRow);
narrow?.addEventListener("input", () => {
  hideRows();
  remember(new URL(location.href), narrow);
});
narrow?.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
narrowAsAddressSays();

addEventListener("popstate", async () => {
  editing = null;
  request.abort();
  narrowAsAddressSays();
  if (!form || serverQuery(location.href) === rendered) return;
  const fresh = /** @type {HTMLFormElement | null | undefined} */ ((await load(new URL(location.href)))?.querySelector("form[data-live]"));
  const values = fresh ? new FormData(fresh) : new URLSearchParams(location.search);
  for (const control of /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("[name]"))) {
    control.value = String(values.get(control.name) ?? "");
  }
});
