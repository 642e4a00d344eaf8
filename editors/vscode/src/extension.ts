import * as vscode from "vscode";

import { EnvironmentPicker, PICK_COMMAND } from "./environment";
import { claimPlainText } from "./language";
import { Server } from "./server";
import { pickEnvironment } from "./settings";

let server: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const output = vscode.window.createOutputChannel("Foreplan", { log: true });
  const showEnvironment = (): void => void environments.update();
  const running = new Server(context.extensionPath, output, context.workspaceState, showEnvironment);
  const environments: EnvironmentPicker = new EnvironmentPicker(running);
  server = running;

  const opened = (document: vscode.TextDocument): void => {
    void claimPlainText(document).then((isOurs) => (isOurs ? running.ensureStarted() : undefined));
  };
  context.subscriptions.push(
    output,
    environments,
    vscode.commands.registerCommand(PICK_COMMAND, () => environments.pick()),
    vscode.window.onDidChangeActiveTextEditor(showEnvironment),
    vscode.workspace.onDidSaveTextDocument(showEnvironment),
    vscode.languages.onDidChangeDiagnostics(showEnvironment),
    vscode.commands.registerCommand("foreplan.pickPlan", async () => {
      const options = { title: "Select the output of terraform show -json", filters: { JSON: ["json"] } };
      const [file] = (await vscode.window.showOpenDialog(options)) ?? [];
      if (file !== undefined) {
        await running.loadPlan(file);
      }
    }),
    vscode.commands.registerCommand("foreplan.unloadPlan", () => running.loadPlan()),
    vscode.commands.registerCommand("foreplan.restart", () => running.restart()),
    vscode.commands.registerCommand("foreplan.showOutput", () => {
      output.show();
    }),
    vscode.commands.registerCommand("foreplan.showReferences", (uri: string, at: { line: number; character: number }) =>
      vscode.commands.executeCommand("editor.action.findReferences", vscode.Uri.parse(uri), new vscode.Position(at.line, at.character)),
    ),
    vscode.workspace.onDidOpenTextDocument(opened),
    vscode.workspace.onDidGrantWorkspaceTrust(() => running.restartIfBinaryChanged()),
    vscode.extensions.onDidChange(() => running.sendSettings()),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("foreplan.environment")) {
        await pickEnvironment(context.workspaceState, undefined);
      }
      if (change.affectsConfiguration("foreplan")) {
        await running.restartIfBinaryChanged();
        await running.sendSettings();
        showEnvironment();
      }
    }),
  );

  // Any plain text file activates the extension, so the server waits for a sign of Terraform.
  vscode.workspace.textDocuments.forEach(opened);
  if ((await vscode.workspace.findFiles("**/{*.tf,*.tofu,terragrunt.hcl,terragrunt.hcl.json,terragrunt.stack.hcl,*.tfcomponent.hcl}", undefined, 1)).length > 0) {
    await running.ensureStarted();
  }
}

export function deactivate(): Promise<void> | undefined {
  return server?.stop();
}
