local M = {}

---@param program string
local function check_binary(program)
  if vim.fn.executable(program) == 0 then
    vim.health.error(("`%s` is not an executable"):format(program), {
      "Put `foreplan` on your PATH, or give its path:",
      'vim.lsp.config("foreplan", { cmd = { "/path/to/foreplan", "server" } })',
    })
    return
  end
  local result = vim.system({ program, "--version" }, { text = true }):wait(5000)
  if result.code == 0 then
    vim.health.ok(("%s at %s"):format(vim.trim(result.stdout), vim.fn.exepath(program)))
  else
    vim.health.error(("`%s --version` failed: %s"):format(program, result.stderr))
  end
end

function M.check()
  vim.health.start("Foreplan")
  if vim.fn.has("nvim-0.11.3") == 0 then
    vim.health.error("Foreplan needs Neovim 0.11.3 or later")
    return
  end
  local command = vim.lsp.config.foreplan.cmd
  if type(command) == "table" then
    check_binary(command[1])
  end
  if vim.lsp.is_enabled("foreplan") then
    vim.health.ok("The server is enabled")
  else
    vim.health.warn("The server is not enabled", 'Add vim.lsp.enable("foreplan") to your configuration.')
  end
  for _, client in ipairs(vim.lsp.get_clients({ name = "foreplan" })) do
    vim.health.info(("Running in %s"):format(client.root_dir))
  end
end

return M
