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

/**
 * Whether the document is Terraform or Terragrunt. If no other extension knows that, it gets our language. The
 * manifest claims no file extension, since that could take the files away from HashiCorp's or OpenTofu's extension.
 */
export function claimPlainText(document: vscode.TextDocument): boolean {
  const matches = (pattern: string): boolean => vscode.languages.match({ pattern }, document) > 0;
  const isTemplate = matches(TEMPLATE_FILES);
  const isKnown = isTemplate || matches(TERRAFORM_FILES) || matches(KNOWN_HCL_FILES);
  if (isKnown && document.languageId === "plaintext") {
    void vscode.languages.setTextDocumentLanguage(document, isTemplate ? "foreplan-template" : "foreplan-terraform");
  }
  return isKnown || CONFIGURATION_LANGUAGES.includes(document.languageId);
}
