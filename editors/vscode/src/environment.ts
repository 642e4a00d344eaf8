import * as vscode from "vscode";

import type { Server } from "./server";
import { pickEnvironment } from "./settings";

export const PICK_COMMAND = "foreplan.pickEnvironment";

interface EnvironmentItem extends vscode.QuickPickItem {
  /** Undefined for the default. */
  name?: string;
}

/** The status bar item that shows the active environment of the current file, and the list that changes it. */
export class EnvironmentPicker implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("foreplan.environment", vscode.StatusBarAlignment.Right, 101);
  /** Counts the updates, so that a slow answer does not replace a newer one. */
  private updates = 0;

  constructor(private readonly server: Server) {
    this.item.name = "Foreplan Environment";
    this.item.command = PICK_COMMAND;
  }

  dispose(): void {
    this.item.dispose();
  }

  async update(): Promise<void> {
    const update = ++this.updates;
    const file = vscode.window.activeTextEditor?.document.uri;
    const list = file === undefined ? undefined : await this.server.listEnvironments(file);
    if (update !== this.updates) {
      return;
    }
    if (list?.active == null) {
      this.item.hide();
      return;
    }
    const isMissing = list.selected !== null && !list.environments.includes(list.selected);
    const note = isMissing ? ` This file has no environment named "${list.selected ?? ""}".` : "";
    this.item.text = `$(layers) ${list.active}`;
    this.item.tooltip = `Foreplan: select the active environment.${note}`;
    this.item.show();
  }

  /** Offers the environments of the current file, or of the whole workspace if the file has none. */
  async pick(): Promise<void> {
    const own = await this.server.listEnvironments(vscode.window.activeTextEditor?.document.uri);
    const list = own?.environments.length ? own : await this.server.listEnvironments();
    if (!list?.environments.length) {
      void vscode.window.showInformationMessage("Foreplan found no environments in this workspace.");
      return;
    }
    const items: EnvironmentItem[] = [
      ...list.environments.map((name) => ({ name, label: name, description: name === list.active ? "active" : "" })),
      { label: "Use the default", description: "the setting foreplan.environment, or each root module's first environment" },
    ];
    const choice = await vscode.window.showQuickPick(items, { placeHolder: "Select the environment for hovers, inlay hints and completion" });
    if (choice !== undefined) {
      await pickEnvironment(this.server.state, choice.name);
      await this.server.sendSettings();
      await this.update();
    }
  }
}
