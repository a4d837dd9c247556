// The server's additions to the protocol, which docs/lsp.md defines.

import * as lsp from "vscode-languageclient/node";

export interface ViewParams {
  textDocument: lsp.TextDocumentIdentifier;
  function?: string;
  position?: lsp.Position;
  stage?: string;
}

export interface Link {
  line: number;
  range: lsp.Range;
  calls?: lsp.Range[];
  loopDepth?: number;
}

export interface View {
  function: string;
  stage: string;
  range: lsp.Range;
  text: string;
  links: Link[];
  error?: string;
}

export interface Recomputed {
  textDocument: lsp.VersionedTextDocumentIdentifier;
  count: number;
  recomputed: { message: string }[];
  frontEnd?: string;
  message: string;
}

export interface Capabilities {
  resparcView: { stages: string[] };
}

export const view = new lsp.RequestType<ViewParams, View | null, void>("resparc/view");

export const viewsChanged = new lsp.NotificationType<{ textDocument: lsp.TextDocumentIdentifier }>(
  "resparc/viewsChanged",
);

export const recomputed = new lsp.NotificationType<Recomputed>("resparc/recomputed");
