import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { DidChangeConfigurationNotification, ExecuteCommandRequest, LanguageClient } from "vscode-languageclient/node";

import { CONFIGURATION_LANGUAGES, HCL_FILES, TEMPLATE_FILES, TERRAFORM_FILES } from "./language";
import { binaryPath, serverSettings } from "./settings";

const VERSION_TIMEOUT_MS = 30_000;

export interface EnvironmentList {
  environments: string[];
  /** The environment that hovers start with. */
  active: string | null;
  /** The user's choice, which the listed root modules may not have. */
  selected: string | null;
}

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
    readonly state: vscode.Memento,
    private readonly onStarted: () => void,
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
      settings: { foreplan: serverSettings(this.state) },
    });
  }

  /** The environments of the root modules that read a file, or of all. Undefined if the server does not answer. */
  async listEnvironments(file?: vscode.Uri): Promise<EnvironmentList | undefined> {
    const request = { command: "foreplan.listEnvironments", arguments: file === undefined ? [] : [file.toString()] };
    try {
      return (await this.client?.sendRequest(ExecuteCommandRequest.type, request)) as EnvironmentList | undefined;
    } catch (error) {
      this.output.warn(`The environments could not be listed: ${String(error)}`);
      return undefined;
    }
  }

  /** Without a file, it unloads the plan. */
  async loadPlan(file?: vscode.Uri): Promise<void> {
    await this.ensureStarted();
    const request = { command: "foreplan.loadPlan", arguments: file === undefined ? [] : [file.toString()] };
    await this.client?.sendRequest(ExecuteCommandRequest.type, request).catch((error: unknown) => {
      void vscode.window.showErrorMessage(error instanceof Error ? error.message : String(error));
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
        initializationOptions: () => serverSettings(this.state),
        outputChannel: this.output,
        middleware: {
          workspace: { configuration: ({ items }) => items.map(() => serverSettings(this.state)) },
          provideCompletionItem: async (document, position, context, token, next) => {
            const list = await next(document, position, context, token);
            (Array.isArray(list) ? list : (list?.items ?? [])).forEach(openListInLabel);
            return list;
          },
          // The other commands download or run what the files of the workspace name, using the user's credentials.
          executeCommand: (command, parameters, next): unknown =>
            vscode.workspace.isTrusted || ["foreplan.listEnvironments", "foreplan.selectEnvironment", "foreplan.loadPlan"].includes(command)
              ? next(command, parameters)
              : vscode.window.showWarningMessage("Foreplan downloads files and runs providers only in a trusted workspace."),
        },
      },
    );
    await client.start();
    this.client = client;
    this.onStarted();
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
