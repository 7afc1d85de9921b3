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

pageTest("choosing a role keeps the file filter", async (page) => {
  await page.goto("/refs/opName?file=BUFInstructions.td&gpu=gfx942");
  await page.getByLabel("Role").selectOption("template parameter");
  await page.getByRole("button", { name: "Find" }).click();
  await page.waitForURL("**/refs/opName?file=BUFInstructions.td&role=template%20parameter&gpu=gfx942");
  assert.deepEqual(await page.locator("main h2").allInnerTexts(), ["BUFInstructions.td"]);
});

pageTest("an alias finds its instruction's matcher rows, records and timing", async (page) => {
  await page.goto("/matcher?gpu=gfx1100");
  await page.getByLabel("Mnemonic").fill("V_FMA_LEGACY_F32");
  await page.getByText("is an alias on gfx1100").waitFor();
  assert.match(await page.locator(".matcher tbody td").first().innerText(), /^v_fma_dx9_zero_f32/);
  await page.goto("/records?gpu=gfx1100&mnemonic=ds_read_b32");
  await page.getByRole("link", { name: "DS_READ_B32_gfx11" }).waitFor();
  assert.equal((await (await page.request.get("/api/v1/timing/gfx1100/ds_read_b32")).json()).mnemonic, "ds_load_b32");
});

pageTest("the API's page shows an error's body as the server sends it", async (page) => {
  await page.goto("/api");
  const address = await page.locator("#error-body + p code").innerText();
  const shown = JSON.parse(await page.locator("#error-body ~ pre").first().innerText());
  assert.deepEqual(shown, await (await page.request.get(address)).json());
  assert.match(await page.locator("#error-body ~ table").first().innerText(), /detail[^]*errors[^]*suggestions/);
});

pageTest("a reference leads through its multiclass to an instruction", async (page) => {
  await page.goto("/");
  await page.getByRole("combobox", { name: "Search" }).fill("refs:opName BUFInstructions.td");
  await page.keyboard.press("Enter");
  await page.getByRole("link", { name: "MUBUF_Pseudo_Atomics", exact: true }).click();
  await page.getByRole("link", { name: "buffer_atomic_add", exact: true }).first().click();
  await page.waitForURL("**/amdgpu/buffer_atomic_add");
  assert.match(await page.locator(".chain").first().innerText(), /defm BUFFER_ATOMIC_ADD/);
});
