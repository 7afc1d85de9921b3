// The chosen GPU: its menu, and visits to other GPUs.

import assert from "node:assert/strict";
import { DARK, PHONE, assertAccessible, chooseGpu, pageTest } from "./harness.js";

/** @param {import("playwright-core").Page} page */
const menu = (page) => page.locator(".switch [name=gpu]");

pageTest("the menu finds a GPU by its products, and no key but Enter chooses", async (page) => {
  await page.goto("/amdgpu/v_add_f32?gpu=gfx900");
  await menu(page).focus();
  await page.getByRole("option", { name: /^gfx900/, selected: true }).waitFor();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.type("7900 xtx");
  await page.getByRole("option", { name: /^gfx1100 Radeon RX 7900 XTX/, selected: true }).waitFor();
  await assertAccessible(page);
  await page.keyboard.press("Escape");
  assert.equal(await menu(page).inputValue(), "gfx900");
  assert.match(page.url(), /v_add_f32\?gpu=gfx900$/);
  await menu(page).fill("navi48");
  await page.getByRole("option", { name: /^gfx1201 Navi 48/ }).click();
  await page.waitForURL("**/amdgpu/v_add_f32?gpu=gfx1201");
  await page.goBack();
  assert.equal(await menu(page).inputValue(), "gfx900");
});

pageTest("the menu takes what drivers print, and says when a name is unknown", async (page) => {
  await page.goto("/formats");
  await chooseGpu(page, "banana");
  await page.getByRole("option", { name: /No GPU has this name/ }).waitFor();
  await assertAccessible(page);
  await chooseGpu(page, "AMD Instinct MI300X VF");
  await page.waitForURL("**/formats?gpu=gfx942");
}, { ...PHONE, ...DARK });

pageTest("a link to another GPU is a visit, which says so and keeps the choice", async (page) => {
  await page.goto("/amdgpu/ds_read2_b32?gpu=gfx942");
  const era = page.locator(".era", { hasText: "ds_load_2addr_b32" }).first();
  await era.locator("summary").click();
  await era.getByRole("link", { name: "Details" }).click();
  await page.getByRole("heading", { name: /^Encoding on gfx11/ }).waitFor();
  assert.match(await page.locator("#visit").innerText(), /for gfx11\d\d, not your gfx942/);
  await page.getByRole("link", { name: "Opcode map" }).click();
  await page.waitForURL(/opcodes\/gfx11\d\d\/DS\?opcode=55&gpu=gfx942/);
  assert.equal(await menu(page).inputValue(), "gfx942");
  await page.getByRole("link", { name: "Show it for gfx942" }).click();
  await page.waitForURL("**/opcodes/gfx942/DS?opcode=55");
  await page.getByRole("link", { name: "GPUs", exact: true }).click();
  await page.getByRole("link", { name: "gfx950", exact: true }).click();
  await page.getByRole("link", { name: "Choose gfx950" }).click();
  await page.waitForURL("**/gpus/gfx950");
  assert.equal(await menu(page).inputValue(), "gfx950");
});

pageTest("with none chosen, an opcode map and an example choose none", async (page) => {
  await page.goto("/amdgpu/s_nop");
  await page.getByRole("link", { name: "Opcode map" }).click();
  await page.getByRole("heading", { name: /^SOPP opcodes/ }).waitFor();
  assert.equal(await menu(page).inputValue(), "");
  await page.goBack();
  await page.getByRole("link", { name: "Open in the workbench" }).click();
  await page.locator("#inspector .bits").waitFor();
  assert.equal(await page.locator(".bench select[name=gpu]").inputValue(), "gfx1201");
  await page.getByRole("link", { name: "Formats", exact: true }).click();
  await page.waitForURL("**/formats");
});

pageTest("a filter and a suggestion keep both the choice and the visit", async (page) => {
  await page.goto("/instructions?on=gfx1100&gpu=gfx942");
  await page.getByLabel("Name contains").fill("wmma");
  await page.waitForURL("**/instructions?name=wmma&on=gfx1100&gpu=gfx942");
  await page.getByRole("link", { name: "v_wmma_f32_16x16x16_f16" }).waitFor();
  await page.getByRole("combobox", { name: "Search" }).fill("s_endpgm navi21");
  await page.getByRole("option", { name: /^s_endpgm / }).click();
  await page.waitForURL("**/amdgpu/s_endpgm?gpu=gfx942&on=gfx1030");
});

pageTest("the workbench's links keep the choice, and follow its own menu", async (page) => {
  await page.goto("/workbench#hex=7e000301%20bf810000");
  await page.locator(".listing p").last().click();
  await page.locator("#inspector a", { hasText: "s_endpgm" }).waitFor();
  assert.equal(await page.locator("a[href*='gpu=']").count(), 0);
  await page.locator(".bench select[name=gpu]").selectOption("gfx942");
  await page.locator("footer a[href='/features?gpu=gfx942']").waitFor();
  await page.locator(".listing p").first().click();
  await page.locator("#inspector a[href='/amdgpu/v_mov_b32?gpu=gfx942']").waitFor();
  await page.getByRole("link", { name: "Open a file" }).click();
  await page.getByRole("combobox", { name: "Search" }).fill("s_nop");
  await page.keyboard.press("Enter");
  await page.waitForURL("**/amdgpu/s_nop?gpu=gfx942");
});

pageTest("a visit to the workbench is still one after an edit and a reload", async (page) => {
  await page.goto("/workbench?on=gfx1100&gpu=gfx942");
  await page.locator("#asm").fill("s_endpgm");
  await page.waitForURL(/on=gfx1100.*gpu=gfx942#asm=s_endpgm/);
  await page.reload();
  await page.locator(".listing").getByText("bfb00000").waitFor({ state: "attached" });
  assert.equal(await page.locator("html").getAttribute("data-gpu"), "gfx942");
});
