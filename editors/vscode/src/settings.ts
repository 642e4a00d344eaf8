import { existsSync } from "node:fs";
import * as path from "node:path";
import * as vscode from "vscode";

const OTHER_EXTENSIONS = ["hashicorp.terraform", "opentofu.vscode-opentofu"];
const PICKED_ENVIRONMENT = "environment";

export interface ServerSettings {
  companion: boolean;
  environment: unknown;
  inlayHints: unknown;
  diff: unknown;
  codeLens: unknown;
  logLevel: unknown;
  signatureHelpCommand: string;
}

/** Remembers the environment that the user picked for this workspace. It overrides the setting. */
export function pickEnvironment(state: vscode.Memento, name: string | undefined): Thenable<void> {
  return state.update(PICKED_ENVIRONMENT, name);
}

export function serverSettings(state: vscode.Memento): ServerSettings {
  const settings = vscode.workspace.getConfiguration("foreplan");
  const hasOther = OTHER_EXTENSIONS.some((id) => vscode.extensions.getExtension(id) !== undefined);
  const companion = settings.get<boolean | null>("companion") ?? hasOther;
  return {
    companion,
    environment: state.get(PICKED_ENVIRONMENT) ?? settings.get("environment"),
    inlayHints: settings.get("inlayHints"),
    diff: settings.get("diff"),
    codeLens: settings.get("codeLens"),
    logLevel: settings.get("logLevel"),
    signatureHelpCommand: "editor.action.triggerParameterHints",
  };
}

/** The binary to run. A relative path points into the workspace, so it is used only if the workspace is trusted. */
export function binaryPath(extensionPath: string): string {
  const settings = vscode.workspace.getConfiguration("foreplan");
  const { isTrusted, workspaceFolders } = vscode.workspace;
  const chosen = (isTrusted ? settings.get<string>("path") : settings.inspect<string>("path")?.globalValue) ?? "";
  const isRelative = !path.isAbsolute(chosen) && /[\\/]/.test(chosen);
  if (chosen !== "" && !isRelative) {
    return chosen;
  }
  if (isRelative && isTrusted && workspaceFolders?.[0] !== undefined) {
    return path.join(workspaceFolders[0].uri.fsPath, chosen);
  }
  const bundled = path.join(extensionPath, "bin", process.platform === "win32" ? "foreplan.exe" : "foreplan");
  return existsSync(bundled) ? bundled : "foreplan";
}
