import assert from "node:assert/strict";
import { DARK, PHONE, assertAccessible, pageTest } from "./harness.js";

const PAGES = [
  "/refs",
  "/refs/baseClass",
  "/source/VIInstrFormats.td",
  "/records?limit=10",
  "/records/amdgpu/DS_READ2_B32",
  "/matcher?mnemonic=ds_read2_b32&feature=isGFX10Only",
  "/intrinsics?limit=10",
  "/intrinsics/__builtin_amdgcn_rcpf?gpu=gfx942",
  "/ptx?sm=sm_90a&q=async",
  "/ptx/setp",
];

for (const [name, options] of Object.entries({ wide: {}, "on a phone in the dark": { ...PHONE, ...DARK } })) {
  pageTest(
    `the cross-reference pages are accessible, ${name}`,
    async (page) => {
      for (const url of PAGES) {
        await page.goto(url);
        await assertAccessible(page);
      }
    },
    options,
  );
}

pageTest("a reference leads through its multiclass to an instruction", async (page) => {
  await page.goto("/");
  await page.getByRole("combobox", { name: "Search" }).fill("refs:opName BUFInstructions.td");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "MUBUF_Pseudo_Atomics", exact: true }).click();
  await page.getByRole("link", { name: "buffer_atomic_add", exact: true }).first().click();
  await page.waitForURL("**/amdgpu/buffer_atomic_add");
  assert.match(await page.locator(".chain").first().innerText(), /defm BUFFER_ATOMIC_ADD/);
});
