-- Each may be followed by `.json`. Tests, stacks and queries in the native syntax end in `.hcl`.
local extensions = { "tf", "tofu", "tfvars", "tftpl", "tftest", "tofutest", "tfmock", "tfquery" }

---@type vim.lsp.Config
return {
  cmd = { "foreplan", "server" },
  -- `root_dir` rejects JSON files that are not Terraform files.
  filetypes = {
    "terraform",
    "terraform-vars",
    "terraform-template",
    "opentofu",
    "opentofu-vars",
    "hcl",
    "terragrunt",
    "json",
  },
  init_options = { signatureHelpCommand = "foreplan.showSignatureHelp" },
  commands = {
    ["foreplan.showSignatureHelp"] = function()
      vim.lsp.buf.signature_help()
    end,
    ---@param command lsp.Command
    ["foreplan.showReferences"] = function(command)
      local at = command.arguments[2] --[[@as lsp.Position]]
      vim.api.nvim_win_set_cursor(0, { at.line + 1, at.character })
      vim.lsp.buf.references()
    end,
  },
  on_attach = function(client, buffer)
    require("foreplan.environment").create_command(client, buffer)
    vim.api.nvim_buf_create_user_command(buffer, "ForeplanPlan", function(command)
      local paths = vim.tbl_map(vim.fs.abspath, command.fargs)
      client:exec_cmd({ title = "Load a saved plan", command = "foreplan.loadPlan", arguments = paths })
    end, { desc = "Show a saved plan, or without a file stop showing it", nargs = "*", complete = "file" })
    vim.api.nvim_buf_create_user_command(buffer, "ForeplanDocs", function()
      client:exec_cmd({ title = "Download provider documentation", command = "foreplan.downloadDocumentation" })
    end, { desc = "Download the documentation of the providers in use" })
    vim.api.nvim_buf_create_user_command(buffer, "ForeplanAddProviders", function()
      client:exec_cmd({ title = "Add providers", command = "foreplan.addProviders" })
    end, { desc = "Download and run the providers in use, to check their resources" })
    vim.api.nvim_set_hl(0, "@lsp.mod.knownAfterApply", { italic = true, default = true })
  end,
  ---@param buffer integer
  ---@param start fun(root: string?)
  root_dir = function(buffer, start)
    local name = vim.api.nvim_buf_get_name(buffer)
    local stem = name:match("^(.*)%.json$") or name
    local is_terraform = vim.list_contains(extensions, vim.fn.fnamemodify(stem, ":e"))
    if not (is_terraform or vim.endswith(name, ".hcl")) then
      return
    end
    -- A module's findings depend on its callers, so take the whole repository.
    start(vim.fs.root(buffer, { ".git", { ".terraform.lock.hcl", ".terraform" } }) or vim.fs.dirname(name))
  end,
}
