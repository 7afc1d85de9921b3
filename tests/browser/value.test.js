import assert from "node:assert/strict";
import { DARK, NO_SCRIPT, PHONE, assertAccessible, pageTest } from "./harness.js";

/** @typedef {import("./harness.js").Page} Page */

/**
 * Waits until a field's row has this in it.
 * @param {Page} page
 * @param {string} name
 * @param {string} text
 */
const means = (page, name, text) => page.locator(`tr[data-field=${name}]`, { hasText: text }).waitFor();

/**
 * @param {Page} page
 * @param {string} query
 */
async function search(page, query) {
  await page.locator("[name=q][type=search]").fill(query);
  await page.keyboard.press("Enter");
}

pageTest("a value's fields follow what is typed, and the address holds it", async (page) => {
  await page.goto("/workbench/value?gpu=gfx942");
  await page.locator(".bench [name=name]").selectOption("trapsts");
  await page.locator(".bench [name=value]").fill("0x100");
  await means(page, "excp", "memory violation");
  await page.waitForURL(/gpu=gfx942&name=trapsts&value=0x100$/);
  await page.locator("tr[data-field=excp]").hover();
  assert.equal(await page.locator(".field.lit b").textContent(), "excp");
  await page.locator(".bench [name=value]").fill("0x1g");
  await page.locator("#problems", { hasText: "0x1g is not a number" }).waitFor();
});

for (const [name, options] of Object.entries({ "with a script": {}, "without one": NO_SCRIPT })) {
  pageTest(
    `a click flips a value's bit, and Back undoes it, ${name}`,
    async (page) => {
      await page.goto("/workbench/value?gpu=gfx1030&name=waitcnt&value=0xc07f");
      await page.locator("[data-bit='8']").click();
      await page.locator(".spoken", { hasText: "lgkmcnt(1)" }).waitFor();
      assert.equal(await page.locator(".bench [name=value]").inputValue(), "0xc17f");
      await page.goBack();
      await page.locator(".spoken", { hasText: "lgkmcnt(0)" }).waitFor();
    },
    options,
  );
}

pageTest("the box takes a name and a number, for the chosen GPU or one among its words", async (page) => {
  await page.goto("/?gpu=gfx1100");
  await page.locator("[name=q][type=search]").fill("delay_alu 0x91");
  await page.locator("#hits li", { hasText: "instid0(VALU_DEP_1)" }).waitFor();
  await search(page, "SQ_WAVE_TRAPSTS = 00010000");
  await means(page, "host_trap", "the host asked");
  assert.match(page.url(), /gpu=gfx1100/);
  await search(page, "buffer 0x1000 0 64 0x20000 on MI300X");
  await means(page, "data_format", "BUF_DATA_FORMAT_32");
  assert.equal(await page.locator(".dword").count(), 4);
});

pageTest("with no GPU a value is read on each architecture, and none is chosen for the user", async (page) => {
  await page.goto("/");
  await search(page, "waitcnt 0xc07f");
  await page.locator("#readings tr", { hasText: "gfx1100" }).getByText("vmcnt(48)").waitFor();
  assert.doesNotMatch(page.url(), /gpu=/);
  await page.getByRole("link", { name: "gfx1030" }).click();
  await means(page, "lgkmcnt", "at most 0");
});

pageTest("a register that a GPU lacks leads to its successor", async (page) => {
  await page.goto("/workbench/value?gpu=gfx1201&name=trapsts&value=0x10");
  await page.locator("#problems").getByRole("link", { name: "excp_flag_priv" }).click();
  await means(page, "memviol", "memory violation");
});

for (const [name, options] of Object.entries({ wide: {}, "dark and narrow": { ...DARK, ...PHONE } })) {
  pageTest(
    `the page for values is accessible: ${name}`,
    async (page) => {
      for (const query of ["", "name=mode&value=0x3f0", "gpu=gfx1201&name=buffer&value=0x7f001000+0+4096+0x30016fac"]) {
        await page.goto(`/workbench/value?${query}`);
        await assertAccessible(page);
      }
    },
    options,
  );
}
