// One Chromium for each test file, and pages that fail their test on any console error.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("playwright-core").BrowserContextOptions} Options */

const baseURL = process.env.ISADEX_URL ?? "http://127.0.0.1:8080";
const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? onPath.find((path) => existsSync(path)),
  args: ["--disable-gpu", "--disable-quic"],
});
after(() => browser.close());

/** @type {Options} */
export const PHONE = { viewport: { width: 375, height: 740 } };
/** @type {Options} */
export const DARK = { colorScheme: "dark" };
/** @type {Options} */
export const NO_SCRIPT = { javaScriptEnabled: false };

/**
 * A test with a fresh page. `page.goto` takes paths.
 * @param {string} name
 * @param {(page: Page) => Promise<void>} body
 * @param {Options & {expectedErrors?: RegExp}} [options]
 */
export function pageTest(name, body, { expectedErrors, ...options } = {}) {
  test(name, async () => {
    const context = await browser.newContext({ baseURL, viewport: { width: 1280, height: 900 }, ...options });
    const page = await context.newPage();
    /** @type {string[]} */
    const errors = [];
    page.on("pageerror", (error) => errors.push(String(error)));
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    page.on("request", (request) => {
      if (new URL(request.url()).origin !== new URL(baseURL).origin) errors.push(`loaded ${request.url()}`);
    });
    try {
      await body(page);
      assert.deepEqual(errors.filter((error) => !expectedErrors?.test(error)), []);
    } finally {
      await context.close();
    }
  });
}

/**
 * Types a name into the header's GPU menu, and takes the first match.
 * @param {Page} page
 * @param {string} name
 */
export async function chooseGpu(page, name) {
  await page.locator(".switch [name=gpu]").fill(name);
  await page.keyboard.press("Enter");
}

/**
 * Fails on a serious or critical axe-core violation, and on a page that scrolls sideways.
 * @param {Page} page
 */
export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  /** @type {import("axe-core").AxeResults} */
  const { violations } = await page.evaluate(`axe.run({ resultTypes: ["violations"], preload: false })`);
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(serious.map(({ id, nodes }) => `${page.url()}: ${id}: ${nodes[0].html}: ${nodes[0].failureSummary}`), []);
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  assert.ok(overflow <= 0, `${page.url()} is ${overflow}px wider than the window`);
}
