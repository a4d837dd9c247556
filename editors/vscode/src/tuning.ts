// The worst spills and frames, and what the last edit recomputed.

import * as vscode from "vscode";
import type { Recomputed } from "./protocol.ts";
import type { Server } from "./server.ts";

const MOST_IN_TOOLTIP = 20;

/** An item of the status bar, about the active editor's file. */
export function showRecomputed(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("resparc.recomputed", vscode.StatusBarAlignment.Left);
  item.name = "resparc: Recomputed";
  const reports = new Map<string, Recomputed>();
  const update = () => {
    const report = reports.get(vscode.window.activeTextEditor?.document.uri.toString() ?? "");
    if (!report) {
      item.hide();
      return;
    }
    const lines = report.recomputed.slice(0, MOST_IN_TOOLTIP).map(({ message }) => message);
    if (report.count > lines.length) lines.push(`and ${String(report.count - lines.length)} more`);
    item.text = report.message.replaceAll("$(", "\\$(");
    item.tooltip = [report.frontEnd ?? [], lines].flat().join("\n");
    item.show();
  };
  return vscode.Disposable.from(
    item,
    server.onRecomputed((report) => {
      reports.set(vscode.Uri.parse(report.textDocument.uri).toString(), report);
      update();
    }),
    vscode.window.onDidChangeActiveTextEditor(update),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => reports.delete(uri.toString())),
  );
}

/** The Problems panel has the same, but in the order of their lines. */
export async function listSpills(): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return;
  const found = vscode.languages.getDiagnostics(editor.document.uri).flatMap((each) => {
    const rank = (each as { data?: { rank?: number } }).data?.rank;
    const description = `line ${String(each.range.start.line + 1)}`;
    return each.source === "resparc" && rank
      ? [{ rank, label: each.message, description, at: each.range }]
      : [];
  });
  found.sort((one, other) => one.rank - other.rank);
  const placeHolder = found.length > 0 ? "Worst first" : "No spill in a loop, and no large frame";
  const chosen = await vscode.window.showQuickPick(found, { placeHolder });
  if (!chosen) return;
  editor.selection = new vscode.Selection(chosen.at.start, chosen.at.start);
  editor.revealRange(chosen.at, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}
