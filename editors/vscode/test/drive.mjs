// Drives VS Code from a finding to its fix. tests/tests/editors/vscode.rs runs this, cut off from the network.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, URL } from "node:url";

import { chromium } from "playwright-core";

const [node, codeServer, browserPath, vsix, home, workspace, file, place, screenshot] = process.argv.slice(2);
const address = "127.0.0.1:8080";
const timeout = 90_000;

const folders = ["--user-data-dir", path.join(home, "data"), "--extensions-dir", path.join(home, "extensions")];
function writeSettings(more) {
  const settings = {
    "security.workspace.trust.startupPrompt": "never",
    "security.workspace.trust.banner": "never",
    "workbench.startupEditor": "none",
    "workbench.colorTheme": "Default Dark Modern",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "chat.disableAIFeatures": true,
    "editor.minimap.enabled": false,
    "editor.hover.above": false,
    "files.autoSave": "off",
    ...more,
  };
  for (const scope of ["User", "Machine"]) {
    mkdirSync(path.join(home, "data", scope), { recursive: true });
    writeFileSync(path.join(home, "data", scope, "settings.json"), JSON.stringify(settings));
  }
}

function install(extension) {
  execFileSync(node, [codeServer, ...folders, "--install-extension", extension], { stdio: "inherit" });
}

async function until(what, holds) {
  for (const started = Date.now(); !(await holds()); await sleep(500)) {
    assert(Date.now() - started < timeout, `timed out before ${what}`);
  }
}

async function quickInput(page, text, expected) {
  await page.keyboard.press("Control+P");
  await page.locator(".quick-input-box input").fill(text);
  await page.locator(".quick-input-list .monaco-list-row.focused", { hasText: expected }).waitFor();
  await page.keyboard.press("Enter");
  await page.locator(".quick-input-widget").waitFor({ state: "hidden" });
}

async function listed(page, text) {
  await page.locator(".suggest-widget .monaco-list-row", { hasText: text }).first().waitFor();
}

/** Types a new file key by key. The editor adds the indentation and the closing brackets. */
async function typeNewFile(page) {
  const expected = readFileSync(new URL("typed.tf", import.meta.url), "utf8").trimEnd();
  const target = path.join(workspace, "typed", "new.tf");
  await quickInput(page, "typed/new.tf", "new.tf");
  await page.locator('.monaco-editor.focused[data-uri$="new.tf"]').waitFor();
  await page.locator(".statusbar-item", { hasText: "Spaces: 2" }).waitFor();
  // While VS Code still sets up its sources of completions for a language, it may open a list in any place.
  await page.keyboard.press("Control+Space");
  await listed(page, "locals");
  await page.keyboard.press("Escape");
  await sleep(2000);
  for (const [index, line] of expected.split("\n").entries()) {
    // Long enough for a list of completions to open.
    await sleep(700);
    if (line.trim() === "}") {
      // An open list would take the arrow key for itself.
      await page.keyboard.press("Escape");
      await page.locator(".suggest-widget.visible").waitFor({ state: "hidden" });
      await page.keyboard.press("ArrowDown");
      await page.keyboard.press("End");
      continue;
    }
    if (index > 0) {
      await page.keyboard.press("Enter");
    }
    await page.keyboard.type(line.trim(), { delay: 25 });
  }
  await save(page);
  assert.equal(readFileSync(target, "utf8").trimEnd(), expected);
}

/** A mistake in a unit, the module's inputs, a download that the untrusted workspace may not start, and a helper file. */
async function editUnit(page) {
  mkdirSync(path.join(workspace, "unit"));
  writeFileSync(path.join(workspace, "unit", "main.tf"), 'variable "zone" {\n  description = "Where it runs."\n}\n');
  writeFileSync(path.join(workspace, "unit", "terragrunt.hcl"), "inputs = {\n  zone = local.absent\n}\n");
  writeFileSync(path.join(workspace, "unit", "env.hcl"), 'locals {\n  name = "staging"\n}\n');
  await page.locator(".explorer-item", { hasText: "unit" }).first().waitFor();
  await quickInput(page, "unit/terragrunt.hcl:2:4", "terragrunt.hcl");
  await page.locator(".squiggly-warning").first().waitFor();
  await quickInput(page, ">Show or Focus Hover", "Show or Focus Hover");
  await page.locator(".monaco-hover", { hasText: "Where it runs." }).waitFor();
  await page.keyboard.press("Escape");
  for (const title of ["Download Modules", "Add Providers"]) {
    const refusal = page.locator(".notification-toast", { hasText: "only in a trusted workspace" });
    await quickInput(page, `>Foreplan: ${title}`, title);
    await refusal.waitFor();
    await quickInput(page, ">Notifications: Clear All Notifications", "Clear All Notifications");
    await refusal.waitFor({ state: "hidden" });
  }
  await quickInput(page, "unit/env.hcl", "env.hcl");
  await page.locator('.monaco-editor.focused[data-uri$="env.hcl"]').waitFor();
  await page.locator(".view-line span:not(.mtk1)", { hasText: "staging" }).waitFor();
  rmSync(path.join(workspace, "unit"), { recursive: true });
}

/** A template is highlighted, its mistake is marked in it, and what is passed to it is completed. */
async function editTemplate(page) {
  const folder = path.join(workspace, "rendered");
  mkdirSync(folder);
  writeFileSync(path.join(folder, "main.tf"), 'output "a" {\n  value = templatefile("a.tftpl", { hostname = "a" })\n}\n');
  writeFileSync(path.join(folder, "a.tftpl"), "text ${upper(hostn)}\n");
  await page.locator(".explorer-item", { hasText: "rendered" }).first().waitFor();
  await quickInput(page, "rendered/a.tftpl:1:19", "a.tftpl");
  await page.locator(".statusbar-item", { hasText: "Terraform Template (Foreplan)" }).waitFor();
  await page.locator(".view-line span:not(.mtk1)", { hasText: /^upper$/ }).waitFor();
  await page.locator(".squiggly-error").first().waitFor();
  await page.keyboard.press("Control+Space");
  await listed(page, "hostname");
  await page.keyboard.press("Escape");
  rmSync(folder, { recursive: true });
}

/** The status bar shows the active environment, and a hover starts with the one that is picked there. */
async function pickEnvironment(page) {
  const folder = path.join(workspace, "staged");
  mkdirSync(path.join(folder, "envs"), { recursive: true });
  writeFileSync(path.join(folder, "envs", "dev.tfvars"), "size = 1\n");
  writeFileSync(path.join(folder, "envs", "prod.tfvars"), "size = 3\n");
  writeFileSync(path.join(folder, "staged.tf"), 'variable "size" {}\noutput "a" {\n  value = var.size\n}\n');
  await page.locator(".explorer-item", { hasText: "staged" }).first().waitFor();
  await quickInput(page, "staged/staged.tf:3:16", "staged.tf");
  const status = (name) => page.locator('.statusbar-item[id$="foreplan.environment"]', { hasText: name });
  await status("dev").click();
  await page.locator(".quick-input-list .monaco-list-row", { hasText: /^prod/ }).click();
  await status("prod").waitFor();
  await quickInput(page, ">Show or Focus Hover", "Show or Focus Hover");
  await page.locator(".monaco-hover", { hasText: /prod \(active\).*= 3.*dev.*= 1/s }).waitFor();
  await page.keyboard.press("Escape");
  await quickInput(page, ">View: Close All Editors", "Close All Editors");
  await status("prod").waitFor({ state: "hidden" });
  rmSync(folder, { recursive: true });
}

async function save(page) {
  await page.keyboard.press("Control+S");
  await until("the file was saved", async () => (await page.locator(".tab.dirty").count()) === 0);
}

/** An argument gets the reference that fits it, the file is formatted, and a snippet goes on to its label. */
async function completeAndFormat(page) {
  const target = path.join(workspace, "fitted", "fitted.tf");
  mkdirSync(path.dirname(target));
  writeFileSync(target, 'resource "aws_subnet" "private" {}\nresource "aws_instance" "web" {\nami="a"\nsubnet_id = \n}\n');
  await page.locator(".explorer-item", { hasText: "fitted" }).first().waitFor();
  await quickInput(page, "fitted/fitted.tf:4:13", "fitted.tf");
  await page.locator(".squiggly-error").first().waitFor();
  const suggested = (text) => page.locator(".suggest-widget .monaco-list-row.focused", { hasText: text }).waitFor();
  await page.keyboard.press("Control+Space");
  await suggested("aws_subnet.private.id");
  await page.keyboard.press("Tab");
  await quickInput(page, ">Format Document", "Format Document");
  await page.locator(".view-line", { hasText: /ami\s{7}=/ }).waitFor();
  await save(page);
  assert.match(readFileSync(target, "utf8"), /\n {2}ami {7}= "a"\n {2}subnet_id = aws_subnet\.private\.id\n/);

  // Completing inside a name replaces all of it. Enter on a name that is typed in full does not break the line.
  await quickInput(page, "fitted/fitted.tf:4:7", "fitted.tf");
  await page.locator(".statusbar-item", { hasText: "Ln 4, Col 7" }).waitFor();
  await page.keyboard.press("Control+Space");
  await suggested("subnet_id");
  await page.keyboard.press("Tab");
  await page.locator(".statusbar-item", { hasText: "Ln 4, Col 12" }).waitFor();
  await page.keyboard.press("Control+End");
  await page.keyboard.type('resource "aws_sqs_queue', { delay: 25 });
  await suggested(/^aws_sqs_queue(?!_)/);
  await page.keyboard.press("Enter");
  await page.keyboard.press("End");
  await page.keyboard.type(' "jobs" {}', { delay: 25 });
  await page.keyboard.press("Enter");
  await save(page);
  assert.match(readFileSync(target, "utf8"), /\n {2}subnet_id = .*\n}\nresource "aws_sqs_queue" "jobs" \{}\n$/);

  await page.keyboard.type("provid", { delay: 25 });
  await suggested("provider");
  await page.keyboard.press("Tab");
  await listed(page, "aws");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Control+End");
  await page.keyboard.press("Enter");
  await page.keyboard.type("locals { a = cidrho", { delay: 25 });
  await suggested("cidrhost");
  await page.keyboard.press("Tab");
  await page.locator(".parameter-hints-widget.visible", { hasText: "cidrhost(" }).waitFor();
  await page.keyboard.press("Escape");
  await save(page);
  await quickInput(page, ">View: Close All Editors", "Close All Editors");
  rmSync(path.dirname(target), { recursive: true });
  await page.locator('.statusbar-item[aria-label*="No Problems"]').waitFor();
}

/** An extension under HashiCorp's id that does nothing. */
function installStandIn() {
  const folder = path.join(home, "stand-in");
  mkdirSync(folder);
  const manifest = { publisher: "hashicorp", name: "terraform", version: "0.0.1", engines: { vscode: "^1.90.0" } };
  writeFileSync(path.join(folder, "package.json"), JSON.stringify(manifest));
  const vsce = fileURLToPath(new URL("../node_modules/@vscode/vsce/vsce", import.meta.url));
  const lenient = ["--no-dependencies", "--allow-missing-repository", "--skip-license"];
  execFileSync(node, [vsce, "package", ...lenient, "--out", "stand-in.vsix"], { cwd: folder, stdio: "inherit" });
  install(path.join(folder, "stand-in.vsix"));
}

/** Beside that extension, a syntax error is left to it and a prediction is not. */
async function becomeCompanion(page) {
  const roots = ["broken", "late"].map((name) => path.join(workspace, name));
  roots.forEach((root) => mkdirSync(root));
  writeFileSync(path.join(roots[0], "broken.tf"), "terraform {}\nlocals {\n  half =\n}\n");
  const late = 'resource "terraform_data" "a" {}\nresource "terraform_data" "b" {\n  count = length(terraform_data.a.id)\n}\n';
  writeFileSync(path.join(roots[1], "late.tf"), late);
  const problems = (file) => page.locator(".markers-panel", { hasText: file });
  const showProblems = async () => {
    await page.locator(".explorer-item", { hasText: "late" }).first().waitFor();
    await quickInput(page, ">Problems: Focus on Problems View", "Focus on Problems View");
    await problems("late.tf").waitFor();
  };
  await showProblems();
  await problems("broken.tf").waitFor();

  installStandIn();
  await page.reload();
  await showProblems();
  await problems("broken.tf").waitFor({ state: "hidden" });
  roots.forEach((root) => rmSync(root, { recursive: true }));
}

async function drive(page) {
  await page.goto(`http://${address}/?folder=${encodeURIComponent(workspace)}`);
  await page.locator(".explorer-item", { hasText: "main.tf" }).first().waitFor();
  await quickInput(page, `${file}:${place}`, path.basename(file));
  await page.locator(".squiggly-error").first().waitFor();
  await page.locator(".statusbar-item", { hasText: "Terraform (Foreplan)" }).waitFor();

  await quickInput(page, ">Show or Focus Hover", "Show or Focus Hover");
  const hover = page.locator(".monaco-hover", { hasText: "inconsistent final plan" });
  await hover.getByText("(known after apply)").first().waitFor();
  // A notification says that the example is not a git repository.
  const style = ".notifications-toasts { display: none !important; }";
  const pictures = screenshot ? [await page.screenshot({ style })] : [];
  await page.keyboard.press("Escape");

  await page.keyboard.press("Control+Period");
  await page.locator(".action-widget .monaco-list-row.focused", { hasText: "to the calling module" }).waitFor();
  if (screenshot) {
    pictures.push(await page.screenshot({ clip: { x: 0, y: 0, width: page.viewportSize().width, height: 380 } }));
  }
  await page.keyboard.press("Enter");
  await page.locator('.statusbar-item[aria-label*="No Problems"]').waitFor();
  await quickInput(page, ">File: Save All Files", "Save All Files");
  await until("the fix was saved", async () => (await page.locator(".tab.dirty").count()) === 0);

  await typeNewFile(page);
  await editUnit(page);
  await editTemplate(page);
  await completeAndFormat(page);
  await pickEnvironment(page);
  await becomeCompanion(page);

  writeSettings({ "foreplan.path": path.join(home, "absent") });
  await page.locator(".notification-toast", { hasText: "Foreplan cannot start" }).waitFor();
  return pictures;
}

/** One picture of the finding above one of its fix. */
async function stack(page, pictures) {
  const images = pictures.map((png) => `<img style="display:block" src="data:image/png;base64,${png.toString("base64")}">`);
  await page.setContent(`<body style="margin:0;background:#888;display:grid;gap:4px">${images.join("")}</body>`);
  await page.screenshot({ path: screenshot, fullPage: true });
}

writeSettings({});
install(vsix);
const quiet = ["--disable-telemetry", "--disable-update-check", "--auth", "none", "--bind-addr", address];
const server = spawn(node, [codeServer, ...folders, ...quiet], { stdio: "ignore", detached: true });
let browser;
try {
  await until("code-server answered", () => fetch(`http://${address}/healthz`).then((it) => it.ok, () => false));
  browser = await chromium.launch({ executablePath: browserPath, args: ["--no-proxy-server", "--disable-gpu"] });
  const page = await browser.newPage({ viewport: { width: 1100, height: 640 } });
  page.setDefaultTimeout(timeout);
  const pictures = await drive(page).catch(async (error) => {
    console.error(await page.locator("body").innerText());
    throw error;
  });
  if (screenshot) {
    await stack(await browser.newPage({ viewport: page.viewportSize() }), pictures);
  }
  console.log("done");
} finally {
  await browser?.close();
  process.kill(-server.pid);
}
