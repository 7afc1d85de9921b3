import assert from "node:assert/strict";
import { DARK, PHONE, assertAccessible, pageTest } from "./harness.js";

const at = (/** @type {string} */ name) => `/intrinsics/__builtin_amdgcn_${name}`;

for (const [name, options] of Object.entries({ wide: {}, "on a phone in the dark": { ...PHONE, ...DARK } })) {
  pageTest(
    `builtins' pages are accessible, ${name}`,
    async (page) => {
      for (const url of [at("fence"), at("wmma_f32_16x16x16_f16_w64?gpu=gfx1100"), at("global_load_lds?gpu=gfx942")]) {
        await page.goto(url);
        await assertAccessible(page);
      }
    },
    options,
  );
}

pageTest("a pasted call leads to the chosen GPU's instruction, and that leads back", async (page) => {
  await page.goto("/?gpu=gfx942");
  await page.getByRole("combobox", { name: "Search" }).fill("__builtin_amdgcn_mfma_f32_32x32x8f16(a, b, c, 0, 0, 0);");
  await page.keyboard.press("Enter");
  await page.locator(".verdict").getByRole("link", { name: "v_mfma_f32_32x32x8_f16" }).click();
  await page.waitForURL("**/amdgpu/v_mfma_f32_32x32x8_f16?gpu=gfx942");
  await page.locator(".emitters").getByRole("link", { name: "__builtin_amdgcn_mfma_f32_32x32x8f16" }).click();
  await page.waitForURL(`**${at("mfma_f32_32x32x8f16")}?gpu=gfx942`);
});

pageTest(
  "a builtin has its C signature, and HIP to copy",
  async (page) => {
    await page.goto(at("mfma_f32_32x32x8f16?gpu=gfx942"));
    assert.match(await page.locator(".declaration").innerText(), /^f32x16 __builtin.*f16x4 a,.*constexpr int blgp\);$/s);
    await page.getByRole("button", { name: "Copy" }).click();
    await page.getByRole("button", { name: "Copied" }).waitFor();
    const copied = await page.evaluate(() => navigator.clipboard.readText());
    assert.equal(copied, await page.locator(".hip").innerText());
    assert.match(copied, /using f16x4 = _Float16.*return __builtin_amdgcn_mfma_f32_32x32x8f16\(a, b, c, 0, 0, 0\);/s);
  },
  { permissions: ["clipboard-read", "clipboard-write"] },
);

pageTest("a GPU that lacks a builtin says why, and leads to what it has", async (page) => {
  await page.goto(at("wmma_f32_16x16x16_f16_w32?gpu=gfx1201"));
  assert.match(await page.locator(".verdict").innerText(), /Not available on gfx1201.*wmma-256b-insts/);
  await page.locator(".verdict").getByRole("link", { name: /_gfx12$/ }).click();
  await page.waitForURL("**_gfx12?gpu=gfx1201");
  assert.match(await page.locator(".verdict").innerText(), /On gfx1201 it becomes\s+v_wmma_f32_16x16x16_f16/);
});

pageTest("a builtin is one overload, and says what other arguments change", async (page) => {
  await page.goto(at("rcpf?gpu=gfx942"));
  assert.doesNotMatch(await page.locator("main").innerText(), /v_rcp_f64|v_rcp_f16|v_s_rcp_f32/);
  await page.goto(at("rcpf?gpu=gfx1201"));
  assert.match(await page.locator(".other-calls").innerText(), /all arguments are uniform\s+v_s_rcp_f32/);
});

pageTest("an intrinsic that C++ selects shows its builtins' instructions for the GPU", async (page) => {
  await page.goto("/intrinsics/llvm.amdgcn.raw.ptr.buffer.load?gpu=gfx1201");
  const names = await page.locator(".selected td:first-child > a").allInnerTexts();
  assert.ok(names.includes("buffer_load_b128") && !names.includes("buffer_load_dwordx4"), names.join());
});

pageTest("the list narrows to the builtins that a GPU lacks", async (page) => {
  await page.goto("/intrinsics?q=mfma&gpu=gfx950");
  await page.getByLabel("On gfx950").selectOption("false");
  await page.waitForURL(/available=false/);
  await page.getByRole("link", { name: "__builtin_amdgcn_mfma_f32_32x32x8f16" }).waitFor({ state: "detached" });
  const rows = await page.locator("#results tbody tr").allInnerTexts();
  assert.ok(rows.some((row) => row.includes("xf32")) && rows.every((row) => row.includes("not available")));
});
