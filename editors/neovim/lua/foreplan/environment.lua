-- The `:ForeplanEnvironment` command, which selects the active environment.
local M = {}

local TIMEOUT_MS = 5000

---@param client vim.lsp.Client
---@param name string? Without a name, the default applies again.
local function activate(client, name)
  local params = { command = "foreplan.selectEnvironment", arguments = { name } }
  client:request("workspace/executeCommand", params, function(failure)
    if failure then
      vim.notify(failure.message, vim.log.levels.ERROR)
    end
  end)
end

---The environments of the root modules that read a buffer.
---@param client vim.lsp.Client
---@param buffer integer
---@return string[]
local function names(client, buffer)
  local params = { command = "foreplan.listEnvironments", arguments = { vim.uri_from_bufnr(buffer) } }
  local response = client:request_sync("workspace/executeCommand", params, TIMEOUT_MS, buffer)
  return vim.tbl_get(response or {}, "result", "environments") or {}
end

---@param client vim.lsp.Client
---@param buffer integer
local function pick(client, buffer)
  local choices = names(client, buffer)
  if #choices == 0 then
    vim.notify("Foreplan found no environments for this file.")
    return
  end
  vim.ui.select(choices, { prompt = "Active environment" }, function(name)
    if name then
      activate(client, name)
    end
  end)
end

---@param client vim.lsp.Client
---@param buffer integer
function M.create_command(client, buffer)
  vim.api.nvim_buf_create_user_command(buffer, "ForeplanEnvironment", function(command)
    if command.bang then
      activate(client, nil)
    elseif command.args ~= "" then
      activate(client, command.args)
    else
      pick(client, buffer)
    end
  end, {
    desc = "Select the active environment, or with ! go back to the default",
    bang = true,
    nargs = "?",
    complete = function(start)
      return vim.tbl_filter(function(name)
        return vim.startswith(name, start)
      end, names(client, buffer))
    end,
  })
end

return M
