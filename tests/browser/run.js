// Starts the binary that $ISADEX names on a fresh state folder, and runs every *.test.js against it.
// To use a server that is already running: ISADEX_URL=http://127.0.0.1:8080 node --test box.test.js

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const here = import.meta.dirname;
const binary = process.env.ISADEX ?? join(here, "../../target/release/isadex");
const state = mkdtempSync(join(tmpdir(), "isadex-browser-"));
const listen = process.env.ISADEX_LISTEN ?? "127.0.0.1:0";
const server = spawn(binary, ["serve", "--listen", listen, "--state", state, "--log-level", "warn"], {
  stdio: ["ignore", "pipe", "inherit"],
});
try {
  const { value: ready } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
  if (!ready) throw new Error(`${binary} did not start`);
  const files = readdirSync(here).filter((name) => name.endsWith(".test.js"));
  const tests = spawn(process.execPath, ["--test", "--test-concurrency=1", "--test-reporter=spec", ...files], {
    cwd: here,
    stdio: "inherit",
    env: { ...process.env, ISADEX_URL: ready.slice(ready.indexOf("http://")) },
  });
  process.exitCode = (await once(tests, "exit"))[0] ?? 1;
} finally {
  server.kill();
  rmSync(state, { recursive: true, force: true });
}
