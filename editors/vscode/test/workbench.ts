// Starts code-server on loopback with the packaged extension, and opens a folder in Chromium.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium, type Page } from "playwright-core";

export const ROOT = join(import.meta.dirname, "../../..");

const SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.quickSuggestions": { other: "off" },
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "files.autoSave": "off",
  "security.workspace.trust.banner": "never",
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "workbench.colorTheme": "Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export function which(program: string): string {
  return execFileSync("which", [program], { encoding: "utf8" }).trim();
}

export function write(path: string, text: string, mode?: number): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode });
}

export async function withWorkbench(
  fill: (folder: string) => void,
  use: (page: Page, folder: string) => Promise<void>,
): Promise<void> {
  const home = mkdtempSync(join(tmpdir(), "resparc-"));
  const folder = join(home, "examples");
  fill(folder);
  write(join(home, "data/User/settings.json"), JSON.stringify(SETTINGS));
  write(
    join(home, "data/Machine/settings.json"),
    JSON.stringify({ "resparc.server.path": which("resparc") }),
  );

  const env = { ...process.env, EXTENSIONS_GALLERY: "{}" };
  const places = ["--user-data-dir", join(home, "data"), "--config", join(home, "config.yaml")];
  places.push("--extensions-dir", join(home, "extensions"));
  execFileSync("code-server", [...places, "--install-extension", join(ROOT, "target/resparc.vsix")], { env });
  const flags = "--auth none --bind-addr 127.0.0.1:0 --disable-telemetry --disable-update-check".split(" ");
  const server = spawn("code-server", [...places, ...flags], {
    env,
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const exited = once(server, "exit");
  try {
    const address = await listeningAddress(server.stdout);
    const browser = await chromium.launch({
      executablePath: which("chromium"),
      args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    try {
      const page = await browser.newPage({ viewport: { width: 1280, height: 720 } });
      page.setDefaultTimeout(60_000);
      await page.goto(`${address}?folder=${encodeURIComponent(folder)}`);
      await use(page, folder);
    } finally {
      await browser.close();
    }
  } finally {
    // The whole group, since the program may be a script around the server.
    if (server.pid) process.kill(-server.pid);
    await exited;
    rmSync(home, { recursive: true, maxRetries: 5 });
  }
}

async function listeningAddress(log: NodeJS.ReadableStream): Promise<string> {
  for await (const line of createInterface(log)) {
    const address = /listening on (http:\S+)/.exec(line)?.[1];
    if (address) return address;
  }
  throw new Error("code-server did not start");
}

/** Types into the quick-open box, where `>` starts a command, and picks the row that shows `label`. */
export async function pick(page: Page, text: string, label = text.replace(/^>/, "")): Promise<void> {
  await page.keyboard.press("F1");
  await page.locator(".quick-input-box input").fill(text);
  await page.locator(".quick-input-list .monaco-list-row", { hasText: label }).first().click();
}
