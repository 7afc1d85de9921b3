import assert from "node:assert/strict";
import { DARK, NO_SCRIPT, PHONE, assertAccessible, pageTest } from "./harness.js";

const LONGEST = "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster";

for (const [name, options] of Object.entries({ wide: {}, "on a phone in the dark": { ...PHONE, ...DARK } })) {
  pageTest(
    `the pages of PTX opcodes are accessible, ${name}`,
    async (page) => {
      for (const opcode of [`${LONGEST}?sm=sm_80`, "wgmma", "red?gpu=gfx942"]) {
        await page.goto(`/ptx/${opcode}`);
        await assertAccessible(page);
      }
    },
    options,
  );
}

pageTest("a pasted line of PTX leads to what its opcode needs, and why", async (page) => {
  await page.goto("/");
  await page.getByRole("combobox", { name: "Search" }).fill("@%p1 ld.global.L2::256B.f32 %f1, [%rd1];");
  await page.keyboard.press("Enter");
  await page.locator("main").getByRole("link", { name: "ld.global.L2::256B.f32" }).click();
  assert.equal(await page.locator("#needs").innerText(), "sm_80 or later; PTX 7.4");
  assert.match(await page.locator(".reasons").innerText(), /\.L2::256B: sm_80/);
});

pageTest("words add up to an opcode on a target, and the AMD GPU stays", async (page) => {
  await page.goto("/ptx/fma?gpu=gfx942");
  await page.getByLabel("Target").selectOption("sm_53");
  await page.getByText("On sm_53 from PTX 4.2.").waitFor();
  const word = (/** @type {string} */ name) => page.locator("#words").getByRole("link", { name, exact: true });
  assert.equal(await word(".relu").count(), 0);
  await word(".f16x2").click();
  await page.waitForURL("**/ptx/fma.f16x2?*");
  await word(".rn").click();
  await page.waitForURL("**/ptx/fma.rn.f16x2?sm=sm_53&gpu=gfx942");
  assert.equal(await page.locator("#needs").innerText(), "sm_53 or later; PTX 4.2");
  const opcodes = await page.locator(".forms b").allInnerTexts();
  assert.ok(opcodes.includes("fma.rn.f16x2"));
  assert.deepEqual(opcodes.filter((opcode) => !opcode.endsWith(".f16x2") || opcode.includes("relu")), []);
});

pageTest(
  "an opcode without a record says which targets lack it",
  async (page) => {
    await page.goto("/ptx/wgmma.mma_async");
    await page.getByLabel("Target").selectOption("sm_100a");
    await page.getByRole("button", { name: "Check" }).click();
    assert.match(await page.locator("#verdict").innerText(), /^Not on sm_100a/);
    assert.equal(await page.locator("#needs").innerText(), "sm_90a; PTX 8.0");
  },
  NO_SCRIPT,
);

pageTest(
  "a mistyped word is named, and the opcode that was meant is offered",
  async (page) => {
    await page.goto("/ptx/st.globl.f32");
    assert.match(await page.locator(".lead").innerText(), /^\.globl is not a modifier or type/);
    await page.getByRole("link", { name: "st.global.f32" }).click();
    assert.equal(await page.locator("#needs").innerText(), "any target; any PTX version");
  },
  { expectedErrors: /404/ },
);

pageTest("an opcode leads to its counterpart on the chosen GPU, with what differs", async (page) => {
  await page.goto("/ptx/shfl.sync.bfly.b32?gpu=gfx942");
  assert.match(await page.locator(".ptx-differences").innerText(), /source lane times 4/);
  assert.doesNotMatch(await page.locator(".ptx-cases").innerText(), /permlane/);
  await page.getByRole("link", { name: "ds_bpermute_b32" }).click();
  await page.waitForURL("**/amdgpu/ds_bpermute_b32?gpu=gfx942");
});
