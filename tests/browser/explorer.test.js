// The box, the GPU switch, filters and a diff; then axe-core on each kind of reference page.

import assert from "node:assert/strict";
import { DARK, NO_SCRIPT, PHONE, assertAccessible, chooseGpu, pageTest } from "./harness.js";

pageTest("slash, typing, arrows and Enter lead to a page", async (page) => {
  await page.goto("/gpus");
  await page.keyboard.press("/");
  await page.keyboard.type("ds_read2_b");
  const options = page.locator("#hits [role=option]");
  await options.nth(1).filter({ hasText: "ds_read2_b64" }).waitFor();
  await page.waitForLoadState("networkidle");
  await assertAccessible(page);
  for (const key of ["ArrowDown", "ArrowDown", "ArrowUp"]) await page.keyboard.press(key);
  assert.match(await page.locator("[aria-selected=true]").innerText(), /^ds_read2_b32/);
  await page.keyboard.press("Enter");
  await page.waitForURL("**/amdgpu/ds_read2_b32");
});

pageTest("Escape closes the suggestions, and hex is decoded in them", async (page) => {
  await page.goto("/?gpu=gfx942");
  await page.getByRole("combobox", { name: "Search" }).fill("7e000301");
  await page.getByRole("option", { name: /v_mov_b32_e32 v0, v1/ }).waitFor();
  await page.keyboard.press("Escape");
  assert.ok(await page.locator("#hits").isHidden());
  await page.keyboard.press("Enter");
  await page.waitForURL(/workbench\?.*gpu=gfx942/);
});

pageTest("the chosen GPU changes the page and follows the reader", async (page) => {
  await page.goto("/amdgpu/ds_read2_b32");
  await chooseGpu(page, "gfx1100");
  await page.waitForURL("**/amdgpu/ds_read2_b32?gpu=gfx1100");
  await page.locator(".note a", { hasText: "ds_load_2addr_b32" }).click();
  await page.locator(".crumbs a", { hasText: "DS" }).click();
  await page.waitForURL("**/formats/DS?gpu=gfx1100");
  await page.getByRole("link", { name: "the opcode map of gfx1100" }).click();
  await page.waitForURL("**/opcodes/gfx1100/DS");
  await chooseGpu(page, "gfx1201");
  await page.waitForURL("**/opcodes/gfx1201/VDS");
  await chooseGpu(page, "");
  await page.waitForURL("**/formats/VDS");
});

pageTest("pointing at an operand lights its bits", async (page) => {
  await page.goto("/amdgpu/ds_read2_b32?gpu=gfx942");
  const card = page.locator(".encoding").first();
  await card.locator(".example .token[data-field~=addr]").hover();
  assert.deepEqual(await card.locator(".field.lit > b").allInnerTexts(), ["addr"]);
  await card.locator(".field[data-field=vdst]").hover();
  assert.match(await card.locator(".example .token.lit").innerText(), /^v\[\d+:\d+\]$/);
});

pageTest("filters apply as they are typed and stay in the address", async (page) => {
  await page.goto("/instructions?gpu=gfx942");
  await page.getByRole("combobox", { name: "Format" }).selectOption("VOP3P");
  await page.getByLabel("Opcode").fill("0x4d");
  await page.waitForURL("**/instructions?format=VOP3P&opcode=0x4d&gpu=gfx942");
  assert.deepEqual(await page.locator("#results td:first-child").allInnerTexts(), ["v_mfma_f32_16x16x16_f16"]);
});

pageTest("a diff follows its two menus and can be narrowed", async (page) => {
  await page.goto("/diff");
  await page.locator("select[name=from]").selectOption("gfx942");
  await page.locator("select[name=to]").selectOption("gfx950");
  await page.waitForURL("**/diff?from=gfx942&to=gfx950");
  const removed = page.locator("#removed + ul li:visible > a");
  assert.deepEqual(await removed.allInnerTexts(), ["v_mfma_f32_16x16x8_xf32", "v_mfma_f32_32x32x4_xf32"]);
  assert.match(await page.locator("#removed + ul .remark").first().innerText(), /^See v_mfma_f32_16x16x4_f32/);
  await page.getByLabel("Filter").fill("32x32");
  assert.deepEqual(await removed.allInnerTexts(), ["v_mfma_f32_32x32x4_xf32"]);
});

pageTest("searching and switching GPU work without JavaScript", async (page) => {
  await page.goto("/");
  await page.getByRole("combobox", { name: "Search" }).fill("atomic add float");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "global_atomic_add_f32", exact: true }).click();
  await page.getByRole("combobox", { name: "GPU", exact: true }).fill("MI300X");
  await page.getByRole("button", { name: "Set", exact: true }).click();
  await page.getByRole("heading", { name: "Encoding on gfx942" }).waitFor();
}, NO_SCRIPT);

const PAGES = [
  "/",
  "/search?q=square+root",
  "/instructions?gpu=gfx942&format=sopc",
  "/amdgpu/v_add_f32?gpu=gfx900",
  "/amdgpu/buffer_atomic_add?gpu=gfx1100",
  "/gpus",
  "/gpus/gfx600?gpu=gfx942",
  "/diff?from=gfx90a&to=gfx942",
  "/formats",
  "/formats/VOPD",
  "/opcodes/gfx942/VOP2?opcode=3",
  "/operands?gpu=gfx600",
  "/operands/SSrc_f32",
  "/features?gpu=gfx600",
  "/features/xf32-insts",
  "/api",
  "/amdgpu/v_ad_f32",
];

for (const [look, options] of Object.entries({ "wide and light": {}, "narrow and dark": { ...PHONE, ...DARK } })) {
  pageTest(`no page has a serious accessibility violation, ${look}`, async (page) => {
    for (const url of PAGES) {
      await page.goto(url);
      await assertAccessible(page);
    }
  }, { ...options, expectedErrors: /status of 404/ });
}
