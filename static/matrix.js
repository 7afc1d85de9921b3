// The matrix picture: point at an element, a lane or a register, with a pointer or the arrow keys.

/**
 * One cell. `lanes` has every lane that holds the element, and `bit` counts from the operand's first register.
 * @typedef {{cell: HTMLElement, operand: Operand, block: number, row: number, column: number, lanes: number[], bit: number}} Entry
 * @typedef {{name: string, bits: number, blocks: number, sparse: boolean, figure: HTMLElement}} Operand
 */

/**
 * @param {HTMLElement} figure
 * @param {number} wave
 * @returns {Entry[]}
 */
function elementsOf(figure, wave) {
  const { name = "", bits, copies, sparse, transposed } = figure.dataset;
  const tables = [...figure.querySelectorAll("table")];
  const operand = { name, bits: Number(bits), blocks: tables.length, sparse: sparse === "true", figure };
  /** @type {number[]} A cell without a bit of its own has that of the cell above. */
  const above = [];
  return tables.flatMap((table, block) =>
    [...table.tBodies[0].rows].flatMap((line, y) =>
      [...line.querySelectorAll("td")].map((cell, x) => {
        const [row, column] = transposed === "true" ? [x, y] : [y, x];
        const lanes = Array.from({ length: Number(copies) }, (_, i) => Number(cell.textContent) + (i * wave) / Number(copies));
        above[x] = Number(cell.dataset.bit ?? above[x]);
        return { cell, operand, block, row, column, lanes, bit: above[x] };
      }),
    ),
  );
}

/**
 * The registers that an element touches: two for a 64-bit one, or a 6-bit one that straddles a boundary.
 * @param {Entry} element
 */
function registersOf({ bit, operand }) {
  return [...new Set([bit >> 5, (bit + operand.bits - 1) >> 5])];
}

/**
 * `[0, 1, 2, 3, 8]` as "0–3, 8".
 * @param {number[]} numbers
 */
function runs(numbers) {
  const all = new Set(numbers);
  const starts = [...all].filter((n) => !all.has(n - 1)).sort((a, b) => a - b);
  const run = (/** @type {number} */ first) => {
    let last = first;
    while (all.has(last + 1)) last += 1;
    return first === last ? `${first}` : `${first}–${last}`;
  };
  return starts.map(run).join(", ");
}

/**
 * @param {string} noun
 * @param {number[]} numbers
 */
function listed(noun, numbers) {
  return `${noun}${new Set(numbers).size > 1 ? "s" : ""} ${runs(numbers)}`;
}

/** @param {Entry} element */
function describeElement(element) {
  const { operand, block, row, column, lanes, bit } = element;
  const name = `${operand.name}[${row}][${column}]${operand.blocks > 1 ? ` of block ${block}` : ""}`;
  const place = `${listed("lane", lanes)}, ${listed("register", registersOf(element))}`;
  const first = column - (column % 4);
  const shared = operand.sparse ? `, which hold the two values kept from columns ${first}–${first + 3}` : "";
  return `${name}: ${place}, bits ${(bit % 32) + operand.bits - 1}:${bit % 32}${shared}`;
}

/**
 * What a lane or a register holds is always whole rows by whole columns, so three lists describe it.
 * @param {Entry[]} elements of one operand
 */
function describeSet(elements) {
  const along = (/** @type {"block" | "row" | "column"} */ axis) => listed(axis, elements.map((element) => element[axis]));
  const { name, blocks } = elements[0].operand;
  return `${name} ${blocks > 1 ? `${along("block")} · ` : ""}${along("row")} · ${along("column")}`;
}

/**
 * The cell next to `cell` in the direction of an arrow key, or `cell` itself at an edge.
 * @param {HTMLTableCellElement} cell
 * @param {string} key
 */
function neighbour(cell, key) {
  const line = /** @type {HTMLTableRowElement} */ (cell.parentElement);
  const next = {
    ArrowLeft: cell.previousElementSibling,
    ArrowRight: cell.nextElementSibling,
    ArrowUp: line.previousElementSibling?.children[cell.cellIndex],
    ArrowDown: line.nextElementSibling?.children[cell.cellIndex],
  }[key];
  return next instanceof HTMLTableCellElement && next.localName === "td" ? next : cell;
}

/** @param {HTMLElement} picture */
function explore(picture) {
  const readout = /** @type {HTMLElement} */ (picture.querySelector("output"));
  const laneCells = /** @type {HTMLElement[]} */ ([...picture.querySelectorAll(".lane-strip td")]);
  const figures = [...picture.querySelectorAll("figure")];
  const operands = figures.map((figure) => elementsOf(figure, laneCells.length));
  const byCell = new Map(operands.flat().map((element) => [element.cell, element]));
  /** @type {HTMLElement[]} */
  let lit = [];
  /** @type {HTMLElement | undefined} */
  let pointed;

  /**
   * @param {HTMLElement[]} parts
   * @param {string} text
   */
  function show(parts, text) {
    lit.forEach((part) => part.classList.remove("on"));
    lit = parts;
    lit.forEach((part) => part.classList.add("on"));
    readout.textContent = text;
  }

  /** @param {HTMLElement} part */
  function point(part) {
    pointed = part;
    const element = byCell.get(part);
    const lane = laneCells.indexOf(part);
    const figure = /** @type {HTMLElement} */ (part.closest("figure"));
    const cells = (/** @type {Entry[]} */ elements) => elements.map(({ cell }) => cell);
    if (element) {
      const buttons = figure.querySelectorAll("button");
      const holders = [...element.lanes.map((n) => laneCells[n]), ...registersOf(element).map((n) => buttons[n])];
      show([part, ...holders], describeElement(element));
    } else if (lane >= 0) {
      const held = operands.map((all) => all.filter(({ lanes }) => lanes.includes(lane))).filter((some) => some.length);
      show([part, ...cells(held.flat())], `Lane ${lane} holds ${held.map(describeSet).join(";  ")}`);
    } else {
      const register = Number(part.textContent);
      const held = operands[figures.indexOf(figure)].filter((element) => registersOf(element).includes(register));
      show([part, ...cells(held)], `Register ${register} holds ${describeSet(held)}`);
    }
  }

  /** @param {Event} event */
  function follow({ target }) {
    const within = /** @type {HTMLElement} */ (target);
    const entered = within.localName === "table" && !within.contains(pointed ?? null) && within.matches(":focus-visible");
    const part = entered ? within.querySelector("tbody td") : within.closest("tbody td, button");
    if (part instanceof HTMLElement) point(part);
  }

  picture.addEventListener("pointerover", follow);
  picture.addEventListener("focusin", follow);
  picture.addEventListener("keydown", (event) => {
    if (!event.key.startsWith("Arrow") || !(pointed instanceof HTMLTableCellElement)) return;
    event.preventDefault();
    point(neighbour(pointed, event.key));
    pointed.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
}

document.querySelectorAll(".matrix-picture").forEach((picture) => explore(/** @type {HTMLElement} */ (picture)));
