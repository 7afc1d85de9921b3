// The matrix picture and the guide's lane picture.

import assert from "node:assert/strict";
import { DARK, NO_SCRIPT, PHONE, assertAccessible, pageTest } from "./harness.js";

/** @typedef {import("./harness.js").Page} Page */

const MFMA = "/amdgpu/v_mfma_f32_32x32x8_f16?gpu=gfx942";

/**
 * @param {Page} page
 * @param {string} matrix
 * @param {number} row as drawn
 * @param {number} column as drawn
 */
function cell(page, matrix, row, column) {
  return page.locator(`figure[data-name=${matrix}] tbody tr`).nth(row).locator("td").nth(column);
}

/** @param {Page} page */
function readout(page) {
  return page.locator(".matrix-picture output").textContent();
}

pageTest("an element shows its lane, register and bits", async (page) => {
  await page.goto(MFMA);
  await cell(page, "A", 3, 7).hover();
  assert.equal(await readout(page), "A[3][7]: lane 35, register 1, bits 31:16");
  assert.deepEqual(await page.locator(".lane-strip .on").allTextContents(), ["35"]);
  assert.deepEqual(await page.locator("figure button.on").allTextContents(), ["1"]);
});

pageTest("a lane and a register show their elements", async (page) => {
  await page.goto(MFMA);
  await page.locator(".lane-strip td").nth(35).hover();
  assert.match(await readout(page), /^Lane 35 holds A row 3 · columns 4–7; +B rows 4–7 · column 3; +D rows 4–7, 12–15, 20–23, 28–31 · column 3$/);
  assert.equal(await page.locator("figure td.on").count(), 4 + 4 + 16);
  await page.locator("figure[data-name=D] button").nth(5).hover();
  assert.equal(await readout(page), "Register 5 holds D rows 9, 13 · columns 0–31");
  assert.equal(await page.locator("figure td.on").count(), 64);
});

pageTest("the arrow keys walk a matrix", async (page) => {
  await page.goto(MFMA);
  await page.locator("figure[data-name=B] button").last().focus();
  for (const key of ["Tab", "ArrowUp", "ArrowDown", "ArrowRight", "ArrowRight"]) await page.keyboard.press(key);
  assert.equal(await readout(page), "B[1][2]: lane 2, register 0, bits 31:16");
});

pageTest("the wave size, repeated lanes and sparsity are drawn", async (page) => {
  await page.goto("/amdgpu/v_wmma_f32_16x16x16_f16?gpu=gfx1100");
  await page.locator(".matrix-choice").getByRole("link", { name: "wave64" }).click();
  await page.waitForURL(/wave=64/);
  await cell(page, "A", 1, 0).hover();
  assert.equal(await readout(page), "A[1][0]: lanes 1, 17, 33, 49, register 0, bits 15:0");
  await page.goto("/amdgpu/v_smfmac_i32_16x16x64_i8?gpu=gfx942");
  await cell(page, "A", 0, 5).hover();
  assert.match(await readout(page), /bits 31:16, which hold the two values kept from columns 4–7$/);
  await cell(page, "B", 2, 17).hover();
  assert.equal(await readout(page), "B[17][2]: lane 18, register 0, bits 15:8");
});

pageTest("the CSV holds every element", async (page) => {
  await page.goto(MFMA);
  const reply = await page.request.get((await page.getByRole("link", { name: "CSV" }).getAttribute("href")) ?? "");
  assert.equal((await reply.text()).trimEnd().split("\n").length, 1 + 256 + 256 + 1024);
});

pageTest("the picture is drawn without scripts", async (page) => {
  await page.goto(MFMA);
  assert.equal(await cell(page, "D", 4, 1).textContent(), "33");
}, NO_SCRIPT);

pageTest("the guide draws the pattern that is typed", async (page) => {
  await page.goto("/guide");
  await page.getByLabel("A pattern").fill("ROW_MIRROR");
  await page.locator("#picture title", { hasText: "Lane 0 reads lane 15" }).waitFor({ state: "attached" });
  await page.getByLabel("A pattern").fill("row_shr:16");
  await page.locator("#picture .note.bad").waitFor();
});

for (const [name, options] of Object.entries({ light: {}, "dark on a phone": { ...DARK, ...PHONE } })) {
  pageTest(`the matrix picture and the guide are accessible: ${name}`, async (page) => {
    for (const path of ["/amdgpu/v_mfma_f64_4x4x4_4b_f64?gpu=gfx942", "/guide"]) {
      await page.goto(path);
      await assertAccessible(page);
    }
  }, options);
}
