import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { DidChangeConfigurationNotification, LanguageClient } from "vscode-languageclient/node";

import { CONFIGURATION_LANGUAGES, HCL_FILES, TEMPLATE_FILES, TERRAFORM_FILES } from "./language";
import { binaryPath, serverSettings } from "./settings";

const VERSION_TIMEOUT_MS = 30_000;

/** Opens the suggestions in a snippet's label. VS Code does that by itself only when the user types the quote. */
function openListInLabel(item: vscode.CompletionItem): void {
  const snippet = item.insertText instanceof vscode.SnippetString ? item.insertText.value : "";
  if (/^(resource|data|ephemeral|provider|backend|dynamic|mock_\w+) "\$1"/.test(snippet)) {
    item.command = { title: "Suggest", command: "editor.action.triggerSuggest" };
  }
}

/** Manages the language server. Starts and stops are queued, so that two servers never run at once. */
export class Server {
  private client: LanguageClient | undefined;
  /** The binary that was last tried, whether or not it started. */
  private binary: string | undefined;
  private turn: Promise<void> = Promise.resolve();

  constructor(
    private readonly extensionPath: string,
    private readonly output: vscode.LogOutputChannel,
  ) {}

  ensureStarted(): Promise<void> {
    return this.startIf(() => this.binary === undefined);
  }

  restart(): Promise<void> {
    return this.startIf(() => true);
  }

  restartIfBinaryChanged(): Promise<void> {
    return this.startIf(() => this.binary !== undefined && this.binary !== binaryPath(this.extensionPath));
  }

  async sendSettings(): Promise<void> {
    await this.client?.sendNotification(DidChangeConfigurationNotification.type, {
      settings: { foreplan: serverSettings() },
    });
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch((error: unknown) => {
      this.output.warn(`The server did not stop cleanly: ${String(error)}`);
    });
  }

  private startIf(isNeeded: () => boolean): Promise<void> {
    this.turn = this.turn.then(async () => {
      if (isNeeded()) {
        await this.stop();
        const binary = binaryPath(this.extensionPath);
        this.binary = binary;
        await this.start(binary).catch((error: unknown) => {
          void this.explain(binary, error);
        });
      }
    });
    return this.turn;
  }

  private async start(binary: string): Promise<void> {
    // Windows looks for a program in the working folder first, so that must not be the workspace.
    const options = { cwd: this.extensionPath };
    const { stdout } = await promisify(execFile)(binary, ["--version"], { ...options, timeout: VERSION_TIMEOUT_MS });
    this.output.info(`Starting ${stdout.trim()} from ${binary}`);
    const client = new LanguageClient(
      "foreplan",
      "Foreplan",
      { command: binary, args: ["server"], options },
      {
        documentSelector: [
          ...[TERRAFORM_FILES, HCL_FILES, TEMPLATE_FILES].map((pattern) => ({ scheme: "file", pattern })),
          ...CONFIGURATION_LANGUAGES.map((language) => ({ scheme: "untitled", language })),
        ],
        initializationOptions: serverSettings,
        outputChannel: this.output,
        middleware: {
          workspace: { configuration: ({ items }) => items.map(serverSettings) },
          provideCompletionItem: async (document, position, context, token, next) => {
            const list = await next(document, position, context, token);
            (Array.isArray(list) ? list : (list?.items ?? [])).forEach(openListInLabel);
            return list;
          },
          // The only command downloads from addresses in the workspace, using the user's credentials.
          executeCommand: (command, parameters, next): unknown =>
            vscode.workspace.isTrusted
              ? next(command, parameters)
              : vscode.window.showWarningMessage("Foreplan downloads modules only in a trusted workspace."),
        },
      },
    );
    await client.start();
    this.client = client;
  }

  private async explain(binary: string, error: unknown): Promise<void> {
    const isMissing = error instanceof Error && "code" in error && error.code === "ENOENT";
    const reason = isMissing ? "the program was not found" : String(error);
    const message = `Foreplan cannot start ${binary}: ${reason}. Set "foreplan.path" to a foreplan binary for this system.`;
    this.output.error(message);
    if ((await vscode.window.showErrorMessage(message, "Open Settings")) !== undefined) {
      await vscode.commands.executeCommand("workbench.action.openSettings", "foreplan.path");
    }
  }
}
