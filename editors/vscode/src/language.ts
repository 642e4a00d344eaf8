import * as vscode from "vscode";

/** Files are matched by name, because each Terraform extension has a language id of its own. */
export const TERRAFORM_FILES = "**/*.{tf,tofu,tfvars,tf.json,tofu.json,tfvars.json,tftest.json,tofutest.json,tfmock.json,tfquery.json}";

/** The `.hcl` files that are sure to be Terragrunt's or Terraform's. */
const KNOWN_HCL_FILES = "**/{terragrunt,terragrunt.stack,root,*.tftest,*.tofutest,*.tfmock,*.tfquery,*.tfcomponent,*.tfstack,*.tfdeploy}.hcl";

export const TEMPLATE_FILES = "**/*.tftpl";

/** For a document that has no name yet. */
export const CONFIGURATION_LANGUAGES = ["foreplan-terraform", "terraform", "opentofu"];

/** A Terragrunt unit may read any of these. The server ignores those that no unit reads. */
export const HCL_FILES = "**/*.hcl";

/** The `.hcl` files that are named as those of another tool. */
const OTHER_HCL_FILES = "**/*.{lock,tflint,pkr,pkrvars,nomad,tm}.hcl";

const TERRAGRUNT_FILES = "**/{terragrunt.hcl,terragrunt.hcl.json,terragrunt.stack.hcl}";

/** A helper file, such as `env.hcl`, can have any name. It is recognized by the Terragrunt files around it. */
async function isNearTerragrunt(file: vscode.Uri): Promise<boolean> {
  const folder = vscode.workspace.getWorkspaceFolder(file)?.uri ?? vscode.Uri.joinPath(file, "..");
  return (await vscode.workspace.findFiles(new vscode.RelativePattern(folder, TERRAGRUNT_FILES), undefined, 1)).length > 0;
}

/**
 * Whether the document is Terraform or Terragrunt. If no other extension knows that, it gets our language. The
 * manifest claims no file extension, since that could take the files away from HashiCorp's or OpenTofu's extension.
 */
export async function claimPlainText(document: vscode.TextDocument): Promise<boolean> {
  const matches = (pattern: string): boolean => vscode.languages.match({ pattern }, document) > 0;
  const isTemplate = matches(TEMPLATE_FILES);
  const mayBeHelper = document.uri.scheme === "file" && matches(HCL_FILES) && !matches(OTHER_HCL_FILES);
  const isKnown = isTemplate || matches(TERRAFORM_FILES) || matches(KNOWN_HCL_FILES) || (mayBeHelper && (await isNearTerragrunt(document.uri)));
  if (isKnown && !document.isClosed && document.languageId === "plaintext") {
    void vscode.languages.setTextDocumentLanguage(document, isTemplate ? "foreplan-template" : "foreplan-terraform");
  }
  return isKnown || CONFIGURATION_LANGUAGES.includes(document.languageId);
}
