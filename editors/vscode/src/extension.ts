import * as vscode from "vscode";
import type { ViewParams } from "./protocol.ts";
import { PATH_SETTING, Server } from "./server.ts";
import { listSpills, showRecomputed } from "./tuning.ts";
import { SideView } from "./view.ts";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = (running = new Server());
  const view = new SideView(server);
  context.subscriptions.push(
    view,
    showRecomputed(server),
    vscode.commands.registerCommand("resparc.listSpills", listSpills),
    // A code lens passes parameters, the title bar a URI, and the palette nothing.
    vscode.commands.registerCommand("resparc.showView", (argument?: ViewParams | vscode.Uri) =>
      argument && "textDocument" in argument ? view.showFunction(argument) : view.showStage("code"),
    ),
    vscode.commands.registerCommand("resparc.chooseStage", async (given?: unknown) => {
      const stage =
        typeof given === "string"
          ? given
          : await vscode.window.showQuickPick(server.stages(), { placeHolder: "Stage to show" });
      if (stage) await view.showStage(stage);
    }),
    vscode.commands.registerCommand("resparc.goToSource", () => view.goToSource()),
    vscode.commands.registerCommand("resparc.restartServer", () => {
      server.restart();
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(() => {
      server.restart();
    }),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration(PATH_SETTING)) server.restart();
      else if (change.affectsConfiguration("resparc")) void server.sendSettings();
    }),
  );
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
