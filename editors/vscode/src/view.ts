// The side view: a read-only document with one stage of the function under the cursor.

import * as vscode from "vscode";
import type { Range } from "vscode-languageclient/node";
import type { Link, View, ViewParams } from "./protocol.ts";
import { type Server, sources } from "./server.ts";

const URI = vscode.Uri.from({ scheme: "resparc-view", path: "/Compiled" });
const TOP = new vscode.Range(0, 0, 0, 0);

export class SideView implements vscode.TextDocumentContentProvider, vscode.CodeLensProvider {
  private shown?: { source: vscode.TextDocument; view: View };
  /** Counts requests, so that a slow answer cannot replace a later one. */
  private requests = 0;

  private readonly textChanged = new vscode.EventEmitter<vscode.Uri>();
  private readonly lensesChanged = new vscode.EventEmitter<void>();
  readonly onDidChange = this.textChanged.event;
  readonly onDidChangeCodeLenses = this.lensesChanged.event;

  private readonly linked = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.wordHighlightStrongBackground"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.wordHighlightStrongForeground"),
  });
  private readonly outdated = vscode.window.createTextEditorDecorationType({ opacity: "0.5" });
  private readonly subscriptions: vscode.Disposable;
  private readonly server: Server;

  constructor(server: Server) {
    this.server = server;
    this.subscriptions = vscode.Disposable.from(
      this.linked,
      this.outdated,
      vscode.workspace.registerTextDocumentContentProvider(URI.scheme, this),
      vscode.languages.registerCodeLensProvider({ scheme: URI.scheme }, this),
      server.onViewsChanged((uri) => this.refresh(uri)),
      vscode.window.onDidChangeTextEditorSelection(() => this.followCursor()),
      vscode.window.onDidChangeActiveTextEditor(() => this.followCursor()),
      vscode.window.onDidChangeVisibleTextEditors(() => this.refresh(this.shown?.source.uri.toString())),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (isView(document)) this.decorate();
      }),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  async showFunction(params: ViewParams): Promise<void> {
    const source = await vscode.workspace.openTextDocument(vscode.Uri.parse(params.textDocument.uri));
    // The view follows the cursor, so the cursor must be in the function too.
    const view = await this.server.view(params);
    const editor = editorOf(source);
    if (view && editor && !touches(view.range, editor.selection.active.line)) {
      const { start } = toRange(view.range);
      editor.selection = new vscode.Selection(start, start);
    }
    await this.open(source, params);
  }

  /** Shows the function under the cursor, or else the one that is already shown. */
  async showStage(stage: string): Promise<void> {
    const source = activeSource()?.document ?? this.shown?.source;
    if (source) await this.open(source, { ...this.subject(source), stage });
  }

  async goToSource(): Promise<void> {
    const [link] = this.linksAtCursor();
    if (!link || !this.shown) return;
    const { start } = toRange(link.range);
    await vscode.window.showTextDocument(this.shown.source, {
      viewColumn: editorOf(this.shown.source)?.viewColumn ?? vscode.ViewColumn.One,
      selection: new vscode.Range(start, start),
    });
  }

  provideTextDocumentContent(): string {
    return this.shown?.view.text ?? "Put the cursor in a function.";
  }

  /** A row of the stages, or the reason that the text is out of date. */
  async provideCodeLenses(): Promise<vscode.CodeLens[]> {
    const lens = (command: vscode.Command) => new vscode.CodeLens(TOP, command);
    const stages = await this.server.stages();
    const view = this.shown?.view;
    if (view?.error)
      return [lens({ title: `$(error) ${view.error}`, command: "workbench.action.problems.focus" })];
    return stages.map((stage) =>
      stage === view?.stage
        ? lens({ title: `$(eye) ${stage}`, command: "" })
        : lens({ title: stage, command: "resparc.chooseStage", arguments: [stage] }),
    );
  }

  private async open(source: vscode.TextDocument, subject: Subject): Promise<void> {
    const view = await this.request(source, subject);
    if (!view) {
      const isRunning = (await this.server.stages()).length > 0;
      void vscode.window.showWarningMessage(
        isRunning ? "Put the cursor in a function to see its code." : "The resparc server is not running.",
      );
      return;
    }
    this.requests++;
    await this.display(source, view);
    const viewColumn = viewEditor()?.viewColumn ?? vscode.ViewColumn.Beside;
    await vscode.window.showTextDocument(URI, { viewColumn, preserveFocus: true, preview: false });
    this.decorate();
  }

  private async followCursor(): Promise<void> {
    this.decorate();
    const editor = activeSource();
    if (!editor) return;
    const isShown =
      editor.document === this.shown?.source && touches(this.shown.view.range, editor.selection.active.line);
    if (isShown) return;
    await this.update(editor.document);
  }

  private async refresh(uri: string | undefined): Promise<void> {
    this.decorate();
    if (this.shown && this.shown.source.uri.toString() === uri) await this.update(this.shown.source);
  }

  private async update(source: vscode.TextDocument): Promise<void> {
    if (!viewEditor() || source.isClosed) return;
    const request = ++this.requests;
    // An edit cancels the request, and the server then asks for another.
    const view = await this.request(source, this.subject(source)).catch(() => undefined);
    if (view && request === this.requests) await this.display(source, view);
  }

  private subject(source: vscode.TextDocument): Subject {
    const active = activeSource();
    const cursor = active?.document === source ? active.selection.active : undefined;
    return {
      position: cursor && { line: cursor.line, character: cursor.character },
      function: source === this.shown?.source ? this.shown.view.function : undefined,
      stage: this.shown?.view.stage,
    };
  }

  /** The position goes first, since it still finds a function that is being renamed. */
  private async request(source: vscode.TextDocument, subject: Subject): Promise<View | undefined> {
    const common = { textDocument: { uri: source.uri.toString() }, stage: subject.stage };
    const found = subject.position && (await this.server.view({ ...common, position: subject.position }));
    if (found || subject.function === undefined) return found;
    return this.server.view({ ...common, function: subject.function });
  }

  private async display(source: vscode.TextDocument, view: View): Promise<void> {
    const last = this.shown?.source === source ? this.shown.view : undefined;
    const isSame = last?.function === view.function && last.stage === view.stage;
    if (!isSame) viewEditor()?.revealRange(TOP, vscode.TextEditorRevealType.AtTop);
    // Half-typed code is broken most of the time, and a view that emptied would flicker.
    this.shown = { source, view: isSame && view.error ? { ...view, text: last.text } : view };
    this.textChanged.fire(URI);
    this.lensesChanged.fire();
    const document = await vscode.workspace.openTextDocument(URI);
    const language = view.stage === "rtl" ? "resparc-rtl" : "resparc-stage";
    if (document.languageId !== language) await vscode.languages.setTextDocumentLanguage(document, language);
    this.decorate();
  }

  /** Marks the linked lines on both sides, and scrolls the side that the cursor is not in. */
  private decorate(): void {
    const editor = viewEditor();
    // New text takes a moment to arrive, and its links do not fit the old.
    if (editor && editor.document.getText() !== this.provideTextDocumentContent()) return;
    const links = editor ? this.linksAtCursor() : [];
    // On a line of inlined calls, the call is marked and not the callee's code.
    const cursor = vscode.window.activeTextEditor?.selection.active.line ?? -1;
    const isInSource = vscode.window.activeTextEditor?.document === this.shown?.source;
    const source = ({ range, calls = [] }: Link) =>
      toRange([range, ...calls].find((each) => isInSource && touches(each, cursor)) ?? range);
    for (const other of vscode.window.visibleTextEditors) {
      const ranges = isView(other.document)
        ? links.map(({ line }) => new vscode.Range(line, 0, line, 0))
        : links.slice(0, other.document === this.shown?.source ? 1 : 0).map(source);
      other.setDecorations(this.linked, ranges);
      const isInSight = ranges.some((range) =>
        other.visibleRanges.some((visible) => visible.contains(range)),
      );
      if (ranges[0] && !isInSight && other !== vscode.window.activeTextEditor) {
        other.revealRange(ranges[0], vscode.TextEditorRevealType.InCenter);
      }
    }
    editor?.setDecorations(
      this.outdated,
      this.shown?.view.error ? [new vscode.Range(0, 0, editor.document.lineCount, 0)] : [],
    );
  }

  /** The links of the source line that the cursor is on, or that the line under it came from. The hottest is first. */
  private linksAtCursor(): Link[] {
    const editor = vscode.window.activeTextEditor;
    if (!editor || !this.shown) return [];
    const { links } = this.shown.view;
    const cursor = editor.selection.active.line;
    if (editor.document === this.shown.source) {
      return links
        .filter(({ range, calls = [] }) => [range, ...calls].some((each) => touches(each, cursor)))
        .sort((one, other) => (other.loopDepth ?? 0) - (one.loopDepth ?? 0));
    }
    const origin = isView(editor.document) ? links.find(({ line }) => line === cursor) : undefined;
    return links.filter(({ range }) => range.start.line === origin?.range.start.line);
  }
}

type Subject = Omit<ViewParams, "textDocument">;

function isView(document: vscode.TextDocument): boolean {
  return document.uri.scheme === URI.scheme;
}

function viewEditor(): vscode.TextEditor | undefined {
  return vscode.window.visibleTextEditors.find(({ document }) => isView(document));
}

function editorOf(source: vscode.TextDocument): vscode.TextEditor | undefined {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  return [activeTextEditor, ...visibleTextEditors].find((editor) => editor?.document === source);
}

function activeSource(): vscode.TextEditor | undefined {
  const editor = vscode.window.activeTextEditor;
  return editor && vscode.languages.match(sources(), editor.document) ? editor : undefined;
}

function touches(range: Range, line: number): boolean {
  return range.start.line <= line && line <= range.end.line;
}

function toRange({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}
