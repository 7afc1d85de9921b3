// Plain words in the box, replacements, and filters that stay true to the address.

import assert from "node:assert/strict";
import { PHONE, pageTest } from "./harness.js";

/** @typedef {import("playwright-core").Page} Page */

/**
 * @param {Page} page
 * @param {string} query
 */
async function search(page, query) {
  await page.getByRole("combobox", { name: "Search" }).fill(query);
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
}

/** @param {Page} page */
const firstCells = (page) => page.locator("main tbody td:first-child").allInnerTexts();

pageTest("a product or an opcode among the words narrows a search", async (page) => {
  await page.goto("/");
  await search(page, "atomic add MI300X");
  assert.match(await page.locator(".crumbs").innerText(), /results on gfx942/);
  const names = await firstCells(page);
  assert.ok(names.includes("global_atomic_add_f32") && !names.some((name) => name.startsWith("image_")), String(names));
  await search(page, "ds opcode 55 gfx942");
  assert.deepEqual(await firstCells(page), ["ds_read2_b32"]);
});

pageTest("a lacking instruction leads to its replacement, or says that it has none", async (page) => {
  await page.goto("/?gpu=gfx1100");
  await search(page, "ds_cmpst_b32");
  assert.match(await page.locator(".note.warn").innerText(), /In its place, see ds_cmpstore_b32\. Swap the data operands/);
  await page.locator(".note.warn a").click();
  await page.waitForURL("**/amdgpu/ds_cmpstore_b32?gpu=gfx1100");
  await search(page, "v_accvgpr_read_b32");
  assert.match(await page.locator(".note.warn").innerText(), /Nothing there is known to replace it/);
});

pageTest("the opcode map's filter takes hex, decimal and names", async (page) => {
  await page.goto("/opcodes/gfx942/DS");
  for (const typed of ["55", "0x37", "0X37", "read2_b32"]) {
    await page.getByLabel("Filter").fill(typed);
    assert.deepEqual(await page.locator(".map li:visible > :nth-child(2)").allInnerTexts(), ["ds_read2_b32"], typed);
  }
  await page.getByLabel("Filter").fill("3d");
  assert.match(await page.locator(".map li:visible").innerText(), /^0x3d/);
  await page.getByLabel("Filter").fill("256");
  await page.getByText("Nothing on this page passes").waitFor();
});

pageTest("twin classes list their instructions together, and a feature those of what it implies", async (page) => {
  await page.goto("/operands/SReg_256?gpu=gfx1030&limit=500");
  assert.match(await page.locator(".twins").innerText(), /SReg_256_XNULL/);
  const users = await firstCells(page);
  assert.ok(users.includes("s_load_dwordx8") && users.includes("image_load"));
  await page.goto("/features/gfx950-insts?limit=500");
  assert.ok((await firstCells(page)).includes("v_permlane32_swap_b32"));
});

pageTest("Back and the JSON link follow a live filter", async (page) => {
  const json = async () => (await page.request.get(String(await page.locator("#twin a").getAttribute("href")))).json();
  const count = (/** @type {string} */ text) => page.locator("#results > p").filter({ hasText: text }).waitFor();
  await page.goto("/instructions?gpu=gfx942");
  await page.getByRole("combobox", { name: "Format" }).selectOption("SOPK");
  await page.waitForURL(/SOPK/);
  const { total } = await json();
  await page.getByLabel("Name contains").pressSequentially("movk", { delay: 30 });
  await page.waitForURL(/name=movk&/);
  assert.deepEqual((await json()).items.map((/** @type {{mnemonic: string}} */ it) => it.mnemonic), await firstCells(page));
  await page.getByRole("link", { name: "s_movk_i32", exact: true }).click();
  await page.waitForURL(/s_movk_i32/);
  await page.goBack();
  await count("2 instructions");
  assert.equal(await page.getByLabel("Name contains").inputValue(), "movk");
  await page.goBack();
  await count(`${total} instructions`);
  assert.equal(await page.getByLabel("Name contains").inputValue(), "");
  assert.equal(await page.getByRole("combobox", { name: "Format" }).inputValue(), "SOPK");
  assert.equal((await json()).total, total);
});

pageTest("a filter of rows is in the address, so Back and a reload keep it", async (page) => {
  const shown = () => page.locator("#gpus tbody tr:visible td:first-child").allInnerTexts();
  await page.goto("/gpus");
  await page.getByLabel("Filter").pressSequentially("mi300x");
  await page.waitForURL("**/gpus?filter=mi300x");
  await page.getByRole("link", { name: "The whole list as JSON" }).waitFor();
  await page.reload();
  assert.deepEqual(await shown(), ["gfx942"]);
  await page.goBack();
  await page.getByRole("link", { name: "gfx600", exact: true }).waitFor();
  assert.equal(await page.getByLabel("Filter").inputValue(), "");
});

pageTest("on a phone every field shows its bit numbers, large enough and apart", async (page) => {
  for (const url of ["/amdgpu/buffer_load_dword?gpu=gfx942", "/formats/VOP3P"]) {
    await page.goto(url);
    const faults = await page.locator(".bits").first().locator(".dword").evaluateAll((dwords) =>
      dwords.flatMap((dword) => {
        const numbers = [...dword.querySelectorAll("small span")];
        const boxes = numbers.map((number) => {
          const range = new Range();
          range.selectNodeContents(number);
          return range.getBoundingClientRect();
        });
        const isSmall = (/** @type {Element} */ number) => parseFloat(getComputedStyle(number).fontSize) < 11;
        const touches = (/** @type {DOMRect} */ a, /** @type {DOMRect} */ b) => a.right > b.left && Math.abs(a.top - b.top) < 11;
        const isBad = (/** @type {number} */ i) => boxes[i].width < 5 || boxes.slice(0, i).some((left) => touches(left, boxes[i]));
        return numbers.filter((number, i) => isSmall(number) || isBad(i)).map((number) => number.textContent);
      }),
    );
    assert.ok((await page.locator(".bits small span").count()) > 20);
    assert.deepEqual(faults, [], url);
  }
}, PHONE);
