// Uses the packaged extension as a person would. SCREENSHOT=PATH also saves the README's picture.

import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import type { Locator, Page } from "playwright-core";
import { pick, ROOT, which, withWorkbench, write } from "./workbench.ts";

/** The folder asks for a program of its own, which leaves a mark and then is the real server. */
function fill(folder: string): void {
  cpSync(join(ROOT, "testdata/examples"), folder, { recursive: true });
  write(join(folder, "own-server"), `#!/bin/sh\ntouch "$0.ran"\nexec "${which("resparc")}" "$@"\n`, 0o755);
  write(join(folder, ".vscode/settings.json"), settings(folder, {}));
  const entries = Object.entries({ "ours.c": "sparc64-linux-gnu-gcc", "theirs.c": "gcc" }).map(
    ([file, compiler]) => {
      write(join(folder, file), "long square(long side) {\n  return side * side;\n}\n");
      return { directory: folder, file, arguments: [compiler, "-O2", "-c", file] };
    },
  );
  cpSync(join(ROOT, "testdata/editor/kernels.c"), join(folder, "kernels.c"));
  entries.push({ directory: folder, file: "kernels.c", arguments: ["resparc-cc", "-O2", "-c", "kernels.c"] });
  write(join(folder, "compile_commands.json"), JSON.stringify(entries));
}

function settings(folder: string, others: object): string {
  return JSON.stringify({ "resparc.server.path": join(folder, "own-server"), ...others });
}

function line(editor: Locator, text: RegExp): Locator {
  return editor.locator(".view-line", { hasText: text }).first();
}

async function until(page: Page, holds: () => boolean | Promise<boolean>): Promise<void> {
  for (let tries = 0; !(await holds()); tries++) {
    assert.ok(tries < 300, holds.toString());
    await page.waitForTimeout(200);
  }
}

/** Waits until the highlight of linked lines lies behind the line. */
function linked(editor: Locator, text: RegExp): Promise<void> {
  return until(editor.page(), async () => {
    const marks = await editor.locator('.view-overlays [class*="TextEditorDecorationType"]').all();
    const boxes = await Promise.all(
      [line(editor, text), ...marks].map((found) => found.boundingBox({ timeout: 2000 }).catch(() => null)),
    );
    return boxes.slice(1).some((box) => box && box.y === boxes[0]?.y);
  });
}

await test("the extension", (t) =>
  withWorkbench(fill, async (page, folder) => {
    const source = page.locator(".editor-group-container").nth(0);
    const view = page.locator(".editor-group-container").nth(1);
    const lens = (editor: Locator, text: string) =>
      editor.locator(".codelens-decoration a", { hasText: text });
    const start = { position: { x: 2, y: 8 } };
    // Each step builds on the last, so the first failure ends the test.
    const step = async (name: string, body: () => Promise<void>) => {
      t.diagnostic(name);
      await body().catch(async (error: unknown) => {
        await page.screenshot({ path: join(ROOT, "target/vscode-failure.png") });
        throw error;
      });
    };

    await step("shows hints in an untrusted folder, without running its program", async () => {
      await page.getByRole("treeitem", { name: "gcd.ll" }).click();
      await page.keyboard.press("Control+B");
      await line(source, /%first\s*%o0/).waitFor();
      assert.ok(!existsSync(join(folder, "own-server.ran")));
    });

    await step("opens the view from a lens, and links lines both ways", async () => {
      await lens(source, "leaf").first().click();
      await line(view, /udivx/).waitFor();
      await line(source, /urem/).click(start);
      await linked(view, /mulx/);
      await line(source, /urem/).hover({ position: { x: 40, y: 8 } });
      await page.locator(".monaco-hover", { hasText: "udivx" }).waitFor();
      await line(view, /retl/).click(start);
      await linked(source, /ret\si64/);
      await page.keyboard.press("Enter");
      await page.locator(".statusbar-item", { hasText: "Ln 21, Col 3" }).waitFor();
    });

    await step("follows edits through a broken state", async () => {
      await source.getByText("urem", { exact: true }).dblclick();
      await page.keyboard.type("sre");
      await source.locator(".squiggly-error").first().waitFor();
      await lens(view, "sre").waitFor();
      await line(view, /udivx/).waitFor();
      await page.keyboard.type("m");
      await line(view, /sdivx/).waitFor();
    });

    await step("changes stage, and follows the cursor", async () => {
      await lens(view, "select").click();
      await line(view, /sdivx\sv\d/).waitFor();
      await lens(view, "rtl").click();
      await line(view, /export\sfn\sgcd/).waitFor();
      await line(source, /ret\si32/).click(start);
      await line(view, /export\sfn\smain/).waitFor();
      await pick(page, ">resparc: Show Assembly to the Side");
      await line(view, /call\sprintf$/).waitFor();
    });

    await step("serves an untitled buffer", async () => {
      await pick(page, ">File: New Untitled Text File");
      await page.keyboard.insertText("export fn twice(x: i64) -> i64 { return x + x }");
      await pick(page, ">Change Language Mode");
      await page.locator(".quick-input-box input").fill("resparc RTL");
      await page.locator(".quick-input-list .monaco-list-row", { hasText: "resparc RTL" }).click();
      await line(source, /%o0/).waitFor();
      await page.keyboard.press("ArrowLeft");
      await line(view, /twice:/).waitFor();
      await pick(page, ">View: Revert and Close Editor");
    });

    await step("applies a setting at once", async () => {
      await line(source, /%finished\s*folded/).waitFor();
      write(join(folder, ".vscode/settings.json"), settings(folder, { "resparc.inlayHints.folded": false }));
      await line(source, /%finished\s=/).waitFor();
    });

    await step("follows the cursor into another file", async () => {
      const lines = readFileSync(join(folder, "checksum.rtl"), "utf8").split("\n");
      const header = lines.findIndex((text) => text.includes("fn crc32")) + 1;
      await pick(page, `checksum.rtl:${String(header)}`, "checksum.rtl");
      await line(view, /crc32:/).waitFor();
      await line(source, /index\s*%[a-z]\d.*zext/).click(start);
      await linked(view, /255/);
    });

    await step("leaves C alone in an untrusted folder", async () => {
      await pick(page, "ours.c");
      await line(source, /long\ssquare/).click(start);
      await pick(page, "gcd.ll");
      await line(view, /gcd:|main:/).waitFor();
      await pick(page, "ours.c");
      await line(source, /side\)/).waitFor();
      assert.equal(await lens(source, "leaf").count(), 0);
      await view.getByRole("tab").click({ button: "middle" });
    });

    await step("runs the folder's program once the folder is trusted", async () => {
      await pick(page, ">Workspaces: Manage Workspace Trust");
      await page
        .getByRole("button", { name: /^Trust/ })
        .first()
        .click();
      await page.getByText("You trust this folder").waitFor();
      await until(page, () => existsSync(join(folder, "own-server.ran")));
    });

    await step("shows hints on C that is built for SPARC, and keeps them while it is broken", async () => {
      await page.keyboard.press("Escape");
      await pick(page, "ours.c:1", "ours.c");
      await line(source, /side\s*%o0/).waitFor();
      await page.keyboard.type("broken\n");
      await lens(source, "when the file last compiled").waitFor();
      await line(source, /side\s*%o0/).waitFor();
      assert.equal(await source.locator(".squiggly-error").count(), 0);
      await pick(page, ">File: Revert File");
    });

    await step("shows other C only when asked", async () => {
      await pick(page, "theirs.c:2", "theirs.c");
      await line(source, /side\)/).waitFor();
      await pick(page, ">resparc: Show Assembly to the Side");
      await linked(view, /mulx/);
      await line(source, /side\s*%o0/).waitFor();
    });

    await step("gives a loop's cost, its spills, and what an edit recomputed", async () => {
      await pick(page, "kernels.c", "kernels.c");
      await page.locator(".statusbar-item", { hasText: /recomputed .* ms/ }).waitFor();
      await pick(page, ">resparc: List Spills, Worst First");
      await page
        .locator(".quick-input-list .monaco-list-row", { hasText: "this loop spills" })
        .first()
        .click();
      await line(view, /norm:/).waitFor();
      await pick(page, "kernels.c:55", "kernels.c");
      for (const key of ["End", "ArrowLeft", "Control+Shift+ArrowLeft"]) await page.keyboard.press(key);
      await page.keyboard.type("v[0]");
      await page.locator(".statusbar-item", { hasText: "recomputed norm through code" }).waitFor();
      await lens(source, "each turn").filter({ hasText: "since saving" }).waitFor();
      await line(source, /sum\s\+=/).click(start);
      await page.keyboard.press("Home");
      await linked(view, /call\sweight/);
      const clip = { x: 48, y: 35, width: 1232, height: 685 };
      if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT, clip });
      await pick(page, ">View: Focus Problems");
      await page.locator(".markers-panel", { hasText: "this loop spills" }).waitFor();
    });
  }));
