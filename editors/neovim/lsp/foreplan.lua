---@type vim.lsp.Config
return {
  cmd = { "foreplan", "server" },
  -- `root_dir` turns away any JSON file that is not Terraform.
  filetypes = { "terraform", "terraform-vars", "opentofu", "opentofu-vars", "hcl", "terragrunt", "json" },
  ---@param buffer integer
  ---@param start fun(root: string?)
  root_dir = function(buffer, start)
    local name = vim.api.nvim_buf_get_name(buffer)
    local stem = name:match("^(.*)%.json$") or name
    local is_terraform = vim.list_contains({ "tf", "tofu", "tfvars" }, vim.fn.fnamemodify(stem, ":e"))
    if not (is_terraform or vim.endswith(name, ".hcl")) then
      return
    end
    -- A module's findings depend on its callers, so take the whole repository.
    start(vim.fs.root(buffer, { ".git", { ".terraform.lock.hcl", ".terraform" } }) or vim.fs.dirname(name))
  end,
}
