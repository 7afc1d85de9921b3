import assert from "node:assert/strict";
import { mkdtempSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DARK, NO_SCRIPT, PHONE, assertAccessible, pageTest } from "./harness.js";

/** @typedef {import("./harness.js").Page} Page */

/**
 * Waits until a text area has this text.
 * @param {Page} page
 * @param {string} id
 * @param {string} text
 */
function shows(page, id, text) {
  const has = (/** @type {string[]} */ [id, text]) => /** @type {HTMLTextAreaElement} */ (document.getElementById(id)).value === text;
  return page.waitForFunction(has, [id, text]);
}

pageTest("either side follows the other, and the address holds the state", async (page) => {
  await page.goto("/workbench?gpu=gfx942");
  await page.locator("#asm").pressSequentially("v_mov_b32 v0, v1");
  await shows(page, "hex", "7e000301");
  await page.locator("#hex").fill("00 00 81 bf");
  await shows(page, "asm", "s_endpgm");
  await page.locator(".bench select[name=gpu]").selectOption("gfx900");
  await page.waitForURL(/gpu=gfx900.*hex=00/);
  await page.reload();
  await shows(page, "asm", "s_endpgm");
});

pageTest("a fault is underlined where it is, with its help", async (page) => {
  await page.goto("/workbench?gpu=gfx942");
  await page.locator("#asm").fill("s_nop 0\ns_load_dwordx2 s[1:2], s[4:5], 0");
  assert.equal(await page.locator("#asm-marks mark").textContent(), "s[1:2]");
  assert.match((await page.locator(".problems small").textContent()) ?? "", /s\[0:1\]/);
  await page.getByRole("link", { name: "Line 2" }).click();
  assert.equal(await page.evaluate(() => String(getSelection())), "s[1:2]");
});

pageTest("underlines and branch arrows meet their lines, with no script", async (page) => {
  const middle = async (locator) => (({ y, height }) => y + height / 2)(await locator.boundingBox());
  await page.goto("/workbench?gpu=gfx942&asm=%0A%0As_nope%0As_nop+0%0As_nope");
  const top = (await page.locator("#asm").boundingBox()).y + 6;
  const rows = await Promise.all([0, 1].map(async (n) => ((await middle(page.locator(".marks > div").nth(n))) - top) / 21));
  assert.deepEqual(rows, [2.5, 4.5]);

  await page.goto("/workbench?gpu=gfx942&asm=a:%0A.rept+300%0As_nop+0%0A.endr%0As_branch+a");
  const ends = [await middle(page.locator("#o0")), await middle(page.locator(".listing section:last-of-type p").last())];
  assert.ok(Math.abs((await middle(page.locator(".arrow"))) - (ends[0] + ends[1]) / 2) < 4);
}, NO_SCRIPT);

pageTest("an operand and its bits light each other, a click flips a bit, and Back undoes it", async (page) => {
  await page.goto("/workbench?gpu=gfx942&asm=s_nop+0%0Av_mov_b32+v0,+v1+;+copy");
  await page.locator(".listing p").nth(1).locator("button").click();
  await page.locator(".token", { hasText: "v1" }).hover();
  assert.equal(await page.locator(".field.lit b").textContent(), "src0");
  await page.locator("[data-bit='17']").hover();
  assert.equal(await page.locator(".token.lit").textContent(), "v0");
  await page.locator("[data-bit='17']").click();
  await shows(page, "asm", "s_nop 0\nv_mov_b32_e32 v1, v1 ; copy");
  await shows(page, "hex", "bf800000\n7e020301");
  await page.goBack();
  await shows(page, "hex", "bf800000\n7e000301");
});

pageTest(
  "the copy buttons give bytes, dwords and a call to the API",
  async (page) => {
    await page.goto("/workbench?gpu=gfx942&asm=s_endpgm");
    const copied = async (/** @type {string} */ name) => {
      await page.getByRole("button", { name, exact: true }).click();
      return page.evaluate(() => navigator.clipboard.readText());
    };
    assert.equal(await copied("bytes"), "00 00 81 bf");
    assert.equal(await copied("dwords"), "bf810000");
    assert.match(await copied("curl"), /^curl 'http.*\/api\/v1\/encode' .* -d '\{"gpu":"gfx942","source":"s_endpgm"\}'$/);
  },
  { permissions: ["clipboard-read", "clipboard-write"] },
);

pageTest(
  "encoding, flipping and decoding work without a script",
  async (page) => {
    await page.goto("/workbench?gpu=gfx942");
    await page.locator("#asm").fill("s_nop 0");
    await page.getByRole("button", { name: "Encode" }).click();
    await page.locator("[data-bit='1']").click();
    await page.locator(".spoken", { hasText: "s_nop 2" }).waitFor();
    assert.equal(await page.locator("#hex").inputValue(), "bf800002");
    await page.locator("#hex").fill("bf810000");
    await page.getByRole("button", { name: "Decode" }).click();
    await page.locator(".spoken", { hasText: "s_endpgm" }).waitFor();
    await page.reload();
    assert.equal(await page.locator("#asm").inputValue(), "s_endpgm");
  },
  NO_SCRIPT,
);

/**
 * Every address and referrer that the page's tabs send from now on, as a proxy would log them.
 * @param {Page} page
 */
function proxyLog(page) {
  /** @type {string[]} */
  const log = [];
  page.context().on("request", (request) => log.push(request.url().split("#")[0], request.headers().referer ?? ""));
  return log;
}

const SECRET = "v_mov_b32 v0, 0x5ec2e7";

for (const [name, options] of Object.entries({ "with a script": {}, "without one": NO_SCRIPT })) {
  pageTest(
    `no request has the user's code in its address, ${name}`,
    async (page) => {
      const log = proxyLog(page);
      const press = (/** @type {string} */ name) => options === NO_SCRIPT && page.getByRole("button", { name }).click();
      const inspected = () => page.locator(".spoken", { hasText: "0x5ec2e7" }).waitFor();
      await page.goto("/workbench?gpu=gfx942");
      await page.locator("#asm").fill(`s_nop 0\n${SECRET}`);
      await press("Encode");
      await page.locator(".listing p:nth-child(2) button").click();
      await inspected();
      await page.reload();
      await inspected();

      await page.goto("/workbench/port");
      await page.locator("#source").fill(SECRET);
      await press("Check");
      await page.locator(".ported", { hasText: "0x5ec2e7" }).waitFor();

      await page.goto("/");
      await page.locator("[name=q][type=search]").fill(SECRET);
      if (options !== NO_SCRIPT) await page.locator("#hits li").first().waitFor();
      await page.keyboard.press("Enter");
      await inspected();
      await page.reload();
      await inspected();

      await page.goto("/workbench/file");
      await page.locator(".bench select[name=gpu]").selectOption("gfx942");
      await page.locator("[type=file]").setInputFiles({ name: "dump.txt", mimeType: "text/plain", buffer: Buffer.from("7e0002ff 005ec2e7") });
      await press("Open");
      const [editor] = await Promise.all([page.waitForEvent("popup"), page.getByRole("button", { name: "Edit this" }).click()]);
      assert.equal(await editor.locator("#asm").inputValue(), "v_mov_b32_e32 v0, 0x5ec2e7");

      assert.ok(log.length > 20);
      assert.deepEqual(log.filter((address) => address.includes("5ec2e7")), []);
    },
    options,
  );
}

pageTest("a shared link opens in a new tab, and in one that shows other code", async (page) => {
  await page.goto("/workbench?gpu=gfx942&asm=s_nop+1%2B2");
  const link = (await page.locator("[data-link][data-copy^=http]").getAttribute("data-copy")) ?? "";
  assert.match(link, /\/workbench\?gpu=gfx942#asm=s_nop%201%2B2$/);
  assert.equal(page.url(), link);
  const other = await page.context().newPage();
  await other.goto(link);
  await shows(other, "hex", "bf800003");
  await other.goto("/workbench?gpu=gfx942#hex=bf810000");
  await shows(other, "asm", "s_endpgm");
  await other.goto("/workbench/port?from=gfx803&to=gfx900#source=v_add_u32%20v0,vcc,v1,v2");
  await other.locator(".ported", { hasText: "v_add_co_u32" }).waitFor();
});

pageTest("text that is too long for a link survives a reload", async (page) => {
  const text = `; ${"long ".repeat(60)}\n`.repeat(300) + "s_nop 5";
  for (const [url, id] of [["/workbench?gpu=gfx942", "asm"], ["/workbench/port", "source"]]) {
    await page.goto(url);
    await page.locator(`#${id}`).fill(text);
    await page.locator("#results", { hasText: "s_nop 5" }).waitFor();
    assert.ok(await page.getByRole("button", { name: "link" }).isDisabled());
    await page.getByText("too long for a link").waitFor();
    await page.reload();
    await shows(page, id, text);
    await page.locator("#results", { hasText: "s_nop 5" }).waitFor();
  }
});

pageTest("a button applies a fix, and Back undoes it", async (page) => {
  await page.goto("/workbench?gpu=gfx942&asm=s_load_dwordx2+s[1:2],+s[4:5],+0");
  await page.getByRole("button", { name: "Write s[0:1]" }).click();
  await shows(page, "asm", "s_load_dwordx2 s[0:1], s[4:5], 0");
  await page.goBack();
  await shows(page, "asm", "s_load_dwordx2 s[1:2], s[4:5], 0");
});

/**
 * Types at the end of a pane.
 * @param {Page} page
 * @param {string} id
 * @param {string} text
 */
async function append(page, id, text) {
  await page.locator(`#${id}`).press("Control+End");
  await page.keyboard.type(text);
}

pageTest("with Detect chosen, the GPU and wave size hold while the other pane is edited", async (page) => {
  const readsFor = (/** @type {string} */ text) => page.locator("#asm-status", { hasText: text }).waitFor();
  await page.goto("/workbench");
  await page.locator("#hex").fill("; gfx1100, wave64\nbfb00000");
  await readsFor("gfx1100, wave64, 1 instruction");
  await append(page, "asm", "\ns_nop 1");
  await shows(page, "hex", "bfb00000\nbf800001");
  await append(page, "hex", "\nbf800002");
  await readsFor("gfx1100, wave64, 3 instructions");
  assert.equal(await page.locator(".bench select[name=gpu]").inputValue(), "");

  const other = await page.context().newPage();
  await other.goto(page.url());
  await other.locator("#asm-status", { hasText: "gfx1100, wave64, 3 instructions" }).waitFor();

  await page.locator("#asm").fill("s_endpgm");
  await shows(page, "hex", "bfb00000");
  // The user's own side, written anew, is other code.
  await page.locator("#asm").fill("s_endpgm ");
  await shows(page, "hex", "bf810000");
  await append(page, "hex", "\nbfb00000");
  await readsFor("gfx942, wave64, 2 instructions");
  await page.getByRole("button", { name: "Work it out again" }).click();
  await page.locator(".candidates").waitFor();
});

pageTest(
  "a paste over the other pane is new code, whose GPU is worked out",
  async (page) => {
    await page.goto("/workbench");
    await page.locator("#asm").fill("s_endpgm");
    await shows(page, "hex", "bf810000");
    await page.evaluate(() => navigator.clipboard.writeText("bfb00000"));
    await page.locator("#hex").press("Control+a");
    await page.keyboard.press("Control+v");
    await page.locator(".candidates").waitFor();
    assert.equal(await page.locator("#asm").inputValue(), "s_endpgm");
  },
  { permissions: ["clipboard-read", "clipboard-write"] },
);

pageTest("the GPU of the workbench goes into the links and the box around it, and through each tab", async (page) => {
  await page.goto("/workbench?gpu=gfx900");
  await page.locator(".bench select[name=gpu]").selectOption("gfx942");
  await page.waitForURL(/gpu=gfx942/);
  const holds = async () => {
    await page.locator(".bench[aria-busy=false]").waitFor();
    const links = await page.locator(".top a, footer a, .bench-tabs a").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
    assert.deepEqual(links.filter((link) => !link?.includes("gpu=gfx942")), []);
    assert.equal(await page.locator(".box [name=gpu]").inputValue(), "gfx942");
    assert.match(page.url(), /gpu=gfx942/);
  };
  await holds();
  await page.getByRole("link", { name: "Port check" }).click();
  await page.locator("#source").fill("s_nop 0");
  await holds();
  await page.getByRole("link", { name: "Open a file" }).click();
  await page.locator("[type=file]").setInputFiles({ name: "dump.txt", mimeType: "text/plain", buffer: Buffer.from("bfb00000") });
  await holds();
});

pageTest("a flip keeps the line's comment, on either side, and leaves Detect chosen", async (page) => {
  await page.goto("/workbench");
  await page.locator("#asm").fill(".long 0xbf800000 ; by hand");
  await page.locator("[data-bit='0']").click();
  await shows(page, "asm", "s_nop 1 ; by hand");
  await page.locator("#hex").fill("0x1000: BF800004 // from the log");
  await shows(page, "asm", "s_nop 4");
  await page.locator("[data-bit='1']").click();
  await shows(page, "hex", "0x1000: BF800006 // from the log");
  assert.equal(await page.locator(".bench select[name=gpu]").inputValue(), "");
});

pageTest("code that is wrong has a link too", async (page) => {
  for (const [url, id] of [["/workbench?gpu=gfx942", "asm"], ["/workbench?gpu=gfx942", "hex"], ["/workbench/port", "source"]]) {
    await page.goto(url);
    await page.locator(`#${id}`).fill("s_nope 0");
    await page.locator(".problems").waitFor();
    assert.match((await page.getByRole("button", { name: "link" }).getAttribute("data-copy")) ?? "", /#\w+=s_nope%200$/);
  }
});

pageTest(
  "a branch's link brings its label into sight, even if that is chosen already",
  async (page) => {
    await page.goto(`/workbench?gpu=gfx942&asm=${encodeURIComponent("top: s_branch end\n.rept 400\ns_nop 0\n.endr\nend: s_branch top")}`);
    const isInSight = (/** @type {string} */ id) => {
      const label = /** @type {Element} */ (document.getElementById(id));
      const { x, y, height } = label.getBoundingClientRect();
      return document.elementFromPoint(x + 60, y + height / 2) === label;
    };
    for (const [name, id] of [["→ top", "o0"], ["→ end", "o644"], ["→ top", "o0"]]) {
      await page.locator(".to", { hasText: name }).click();
      await page.waitForFunction(isInSight, id);
    }
  },
  { viewport: { width: 1280, height: 600 } },
);

pageTest("a file that is rebuilt on disk is said to be, and opens anew when it is chosen again", async (page) => {
  const folder = mkdtempSync(join(tmpdir(), "isadex-rebuilt-"));
  const path = join(folder, "code.txt");
  try {
    writeFileSync(path, "bf800001 bf810000");
    await page.goto("/workbench/file");
    await page.locator("[type=file]").setInputFiles(path);
    await page.locator(".listing", { hasText: "s_nop 1" }).waitFor();
    writeFileSync(path, "bf800002 bf800002 bf810000");
    utimesSync(path, new Date(), new Date(Date.now() + 5000));
    await page.getByRole("button", { name: "Open", exact: true }).click();
    await page.getByText("code.txt has changed on disk").waitFor();
    await page.locator(".bench[aria-busy=false] .listing", { hasText: "s_nop 1" }).waitFor();
    assert.ok(await page.locator("#offline").isHidden());
    await page.locator("[type=file]").setInputFiles(path);
    await page.locator(".listing", { hasText: "s_nop 2" }).waitFor();
    assert.ok(await page.locator("#stale").isHidden());
  } finally {
    rmSync(folder, { recursive: true });
  }
});

pageTest("a dump keeps its addresses, and opens at its PC, pasted or as a file", async (page) => {
  const row = (/** @type {number} */ n) => `${n === 60 ? "=>" : "  "} 0x${(0x7f3a00001000 + 4 * n).toString(16)} <f+${4 * n}>:\t0x${n === 60 ? "bf82fffe" : "bf800000"}`;
  const dump = ["gfx942", ...Array.from({ length: 64 }, (_, n) => row(n))].join("\n");
  const opensAtThePc = async () => {
    await page.locator(".spoken", { hasText: "s_branch" }).waitFor();
    assert.match((await page.locator(".listing [aria-current]").textContent()) ?? "", /^7f3a000010f0PCs_branch 65534→ L7f3a000010ec$/);
    assert.ok(await page.locator(".listing").evaluate((list) => list.scrollTop > 0));
  };
  await page.goto("/workbench/file");
  await page.locator("[type=file]").setInputFiles({ name: "hang.txt", mimeType: "text/plain", buffer: Buffer.from(dump) });
  await opensAtThePc();
  await page.goto("/workbench");
  await page.locator("#hex").fill(dump);
  await opensAtThePc();
  await page.getByRole("button", { name: "7f3a00001004" }).click();
  await page.locator(".spoken", { hasText: "s_nop 0" }).waitFor();
  await page.locator("[data-bit='0']").click();
  await shows(page, "hex", dump.replace("<f+4>:\t0xbf800000", "<f+4>:\t0xbf800001"));
});

pageTest("a mistyped label or macro gets the near one as its fix", async (page) => {
  const source = ".macro accumulate\ns_nop 0\n.endm\nloop: acumulate\ns_branch lopo";
  await page.goto("/workbench?gpu=gfx942");
  await page.locator("#asm").fill(source);
  await page.getByRole("button", { name: "Write loop" }).click();
  await shows(page, "asm", source.replace("lopo", "loop"));
  await page.getByRole("button", { name: "Write accumulate" }).click();
  await shows(page, "hex", "\n\n\nbf800000\nbf82fffe");
});

pageTest("a kernel's faults are found, drawn and mended", async (page) => {
  await page.goto("/workbench/check");
  await page.getByRole("link", { name: "try one with two faults" }).click();
  await page.locator(".chip", { hasText: "2 errors" }).waitFor();
  assert.equal(await page.locator(".graph rect").count(), 3);
  assert.equal(await page.locator(".graph .back").count(), 1);
  assert.ok((await page.locator(".lives .peak").count()) > 0);
  await page.locator(".lives summary").click();
  assert.equal(await page.locator(".lives details p").first().isVisible(), false);
  await page.locator(".graph a").nth(1).click();
  await page.locator(".lives details p").first().waitFor();
  for (const verdict of ["1 error", "no fault found"]) {
    await page.locator("[name=fix]").first().click();
    await page.locator(".chip", { hasText: verdict }).waitFor();
  }
  assert.match(await page.locator("#source").inputValue(), /s_waitcnt vmcnt\(0\)\n {2}v_add_f32 v1, v1, v3/);
});

pageTest("a kernel can be downloaded as a code object", async (page) => {
  await page.goto("/workbench/check?gpu=gfx942");
  await page.locator("#source").fill("s_endpgm");
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name: "code object" }).click()]);
  const bytes = Buffer.concat(await (await download.createReadStream()).toArray());
  assert.deepEqual([download.suggestedFilename(), bytes.toString("latin1", 0, 4), bytes.readUInt16LE(16)], ["kernel.co", "\x7fELF", 3]);
});

pageTest("the port check follows the text", async (page) => {
  await page.goto("/workbench/port?from=gfx803&to=gfx900");
  await page.locator("#source").fill("v_add_u32 v0, vcc, v1, v2");
  await page.locator(".ported", { hasText: "v_add_co_u32 v0, vcc, v1, v2" }).waitFor();
});

pageTest("a kernel of 50,000 instructions opens, and only the rows in sight are laid out", async (page) => {
  const loop = [...Array(49).fill(0x7e000301), 0xbf84ffce];
  const code = new Uint32Array(Array(1000).fill(loop).flat());
  await page.goto("/workbench/file");
  await page.locator(".bench select[name=gpu]").selectOption("gfx942");
  await page.locator("[type=file]").setInputFiles({ name: "long.bin", mimeType: "application/octet-stream", buffer: Buffer.from(code.buffer) });
  const listing = page.locator(".listing");
  await listing.evaluate((list) => list.scrollTo(0, list.scrollHeight));
  await page.locator(".listing section:last-of-type p:last-child span").first().click();
  await page.locator(".spoken", { hasText: "s_cbranch_scc0" }).waitFor();
  const [rows, laidOut] = await listing.evaluate((list) => {
    const rows = [...list.querySelectorAll("p")];
    return [rows.length, rows.filter((row) => row.checkVisibility({ contentVisibilityAuto: true })).length];
  });
  assert.equal(rows, 50_000);
  assert.ok(laidOut < 1000, `${laidOut} rows are laid out`);
});

for (const [name, options] of Object.entries({ wide: {}, "dark and narrow": { ...DARK, ...PHONE } })) {
  pageTest(
    `each tab is accessible: ${name}`,
    async (page) => {
      await page.goto("/workbench");
      const examples = await page.locator(".example").evaluateAll((links) => links.map((link) => link.getAttribute("href") ?? ""));
      const port = "/workbench/port?from=gfx803&to=gfx1100&source=s_nop+0%0Av_mac_f32+v0,v1,v2%0Ads_read_b32+v0,v1";
      const check = "/workbench/check?gpu=gfx942&source=a:ds_read_b32+v0,v1%0Av_mov_b32+v2,v0%0As_cbranch_scc0+a%0As_endpgm";
      for (const url of ["/workbench", ...examples, port, check, "/workbench/file"]) {
        await page.goto(url);
        await assertAccessible(page);
      }
    },
    options,
  );
}

pageTest(
  "on a phone, a ported line stands clear of its number and fills its row",
  async (page) => {
    await page.goto("/workbench/port?from=gfx803&to=gfx900&source=v_add_u32+v0,vcc,v1,v2");
    const [number, line, status] = await Promise.all([0, 1, 2].map((at) => page.locator(".ported td").nth(at).boundingBox()));
    assert.ok(number.x + number.width <= line.x);
    assert.ok(status.x - (line.x + line.width) < 16);
  },
  PHONE,
);
