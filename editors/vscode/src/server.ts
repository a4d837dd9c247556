// Runs `resparc lsp`.

import { homedir } from "node:os";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";
import * as protocol from "./protocol.ts";

export const PATH_SETTING = "resparc.server.path";

/** The server runs clang on C and C++, and so sees them only in a trusted workspace. */
export function sources(): { language: string; scheme: string }[] {
  const languages = ["llvm", "resparc-rtl", ...(vscode.workspace.isTrusted ? ["c", "cpp"] : [])];
  return languages.flatMap((language) => ["file", "untitled"].map((scheme) => ({ language, scheme })));
}

class Client extends lsp.LanguageClient {
  protected override fillInitializeParams(params: lsp.InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = { resparcView: true, resparcRecomputed: true };
  }

  /** A failure to start gets one message of ours, which names the remedy. */
  override error(message: string, data?: unknown, notifies?: boolean | "force"): void {
    super.error(message, data, this.initializeResult ? notifies : false);
  }
}

export class Server {
  private readonly log = vscode.window.createOutputChannel("resparc", { log: true });
  private readonly changed = new vscode.EventEmitter<string>();
  private readonly recomputed = new vscode.EventEmitter<protocol.Recomputed>();
  /** A chain, so that restarts take turns and requests wait for them. */
  private client = this.start();

  /** Gives the URI of a document whose views are out of date. */
  readonly onViewsChanged = this.changed.event;
  readonly onRecomputed = this.recomputed.event;

  async view(params: protocol.ViewParams): Promise<protocol.View | undefined> {
    return (await (await this.client)?.sendRequest(protocol.view, params)) ?? undefined;
  }

  async stages(): Promise<string[]> {
    const capabilities = (await this.client)?.initializeResult?.capabilities;
    return (capabilities?.experimental as protocol.Capabilities | undefined)?.resparcView.stages ?? [];
  }

  async sendSettings(): Promise<void> {
    const settings = { resparc: vscode.workspace.getConfiguration("resparc") };
    await (await this.client)?.sendNotification(lsp.DidChangeConfigurationNotification.type, { settings });
  }

  restart(): void {
    this.client = this.stop().then(() => this.start());
  }

  async stop(): Promise<void> {
    try {
      await (await this.client)?.dispose();
    } catch (error) {
      this.log.warn("The server did not shut down cleanly.", error);
    }
  }

  private async start(): Promise<Client | undefined> {
    // The manifest restricts this setting, so VS Code ignores an untrusted workspace's value.
    const command = vscode.workspace.getConfiguration().get<string>(PATH_SETTING) || "resparc";
    const client = new Client(
      "resparc",
      // The default directory is the workspace, where a relative name could find the workspace's own program.
      { command, args: ["lsp"], options: { cwd: homedir() } },
      {
        documentSelector: sources(),
        outputChannel: this.log,
        initializationOptions: () => vscode.workspace.getConfiguration("resparc"),
      },
    );
    client.onNotification(protocol.viewsChanged, ({ textDocument }) => {
      this.changed.fire(textDocument.uri);
    });
    client.onNotification(protocol.recomputed, (report) => {
      this.recomputed.fire(report);
    });
    try {
      await client.start();
      return client;
    } catch (error) {
      void reportFailure(command, error);
      return undefined;
    }
  }
}

async function reportFailure(command: string, error: unknown): Promise<void> {
  const message = `Cannot run "${command} lsp". Install resparc, or set ${PATH_SETTING}. (${String(error)})`;
  if (await vscode.window.showErrorMessage(message, "Open Settings")) {
    await vscode.commands.executeCommand("workbench.action.openSettings", PATH_SETTING);
  }
}
