-- Run by neovim.rs inside the faulty project. Arguments: the plugin's folder, the server's binary.
local plugin, binary = arg[1], arg[2]
vim.opt.runtimepath:prepend(plugin)
vim.cmd("runtime! ftdetect/*.lua")
vim.lsp.config("foreplan", { cmd = { binary, "server" } })
vim.lsp.enable("foreplan")

local function await(what, holds)
  assert(vim.wait(60000, holds, 10), ("timed out before %s: %s"):format(what, vim.inspect(vim.diagnostic.get())))
end

local function open(name)
  vim.cmd.edit(name)
  return vim.api.nvim_get_current_buf()
end

local child = open("child/main.tf")
await("the diagnostic appeared", function()
  return #vim.diagnostic.get(child) == 1
end)
local diagnostic = vim.diagnostic.get(child)[1]
assert(diagnostic.severity == vim.diagnostic.severity.ERROR, vim.inspect(diagnostic))
assert(diagnostic.message:find("inconsistent final plan", 1, true), diagnostic.message)

vim.api.nvim_win_set_cursor(0, { diagnostic.lnum + 1, diagnostic.col })
vim.lsp.buf.hover()
await("the hover appeared", function()
  local window = vim.b[child].lsp_floating_preview
  local lines = window and vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false) or {}
  return table.concat(lines):find("(known after apply)", 1, true) ~= nil
end)

vim.ui.select = function(actions, _, choose)
  choose(actions[1])
end
vim.lsp.buf.code_action()
await("the fix cleared every diagnostic", function()
  return #vim.diagnostic.get() == 0
end)
vim.cmd("silent wall")

local filetypes = {
  ["empty.tf"] = "terraform",
  ["empty.tofu"] = "terraform",
  ["empty.tfvars"] = "terraform-vars",
  ["empty.tf.json"] = "json",
  ["empty.tftest.json"] = "json",
  ["empty.tftpl"] = "terraform-template",
  ["empty.tfcomponent.hcl"] = "hcl",
  ["empty.tfdeploy.hcl"] = "hcl",
  ["empty.tfquery.hcl"] = "hcl",
}
for name, filetype in pairs(filetypes) do
  local buffer = open(name)
  assert(vim.bo[buffer].filetype == filetype, name .. " has the filetype " .. vim.bo[buffer].filetype)
  await("the server took " .. name, function()
    return #vim.lsp.get_clients({ bufnr = buffer }) == 1
  end)
end

vim.fn.mkdir("unit")
vim.fn.writefile({ 'variable "zone" {}' }, "unit/main.tf")
vim.fn.writefile({ "inputs = {", "  zone = local.absent", "}" }, "unit/terragrunt.hcl")
local unit = open("unit/terragrunt.hcl")
await("the unit's mistake appeared", function()
  return #vim.diagnostic.get(unit) == 1
end)
vim.api.nvim_win_set_cursor(0, { 2, 3 })
vim.lsp.buf.definition()
await("the input led to its variable", function()
  return vim.endswith(vim.api.nvim_buf_get_name(0), "unit/main.tf")
end)
vim.fn.delete("unit", "rf")

vim.fn.mkdir("fitted")
vim.fn.writefile(
  { 'resource "aws_subnet" "private" {}', 'resource "aws_instance" "web" {', 'ami="a"', "subnet_id = ", "}" },
  "fitted/main.tf"
)
local fitted = open("fitted/main.tf")
await("the missing value was marked", function()
  return #vim.diagnostic.get(fitted) > 0
end)
local client = vim.lsp.get_clients({ bufnr = fitted })[1]
local place = { textDocument = vim.lsp.util.make_text_document_params(), position = { line = 3, character = 12 } }
local first = client:request_sync("textDocument/completion", place, 60000, fitted).result.items[1]
vim.lsp.util.apply_text_edits({ first.textEdit }, fitted, client.offset_encoding)
vim.lsp.buf.format({ timeout_ms = 60000 })
local lines = vim.api.nvim_buf_get_lines(fitted, 2, 4, true)
assert(vim.deep_equal(lines, { '  ami       = "a"', "  subnet_id = aws_subnet.private.id" }), vim.inspect(lines))
vim.api.nvim_buf_set_lines(fitted, 3, 4, true, { "  subnet_id = cidrhos" })
vim.o.completeopt = "menuone,noinsert"
vim.lsp.completion.enable(true, client.id, fitted)
_G.accept_first = function()
  vim.lsp.completion.get()
  await("the function was offered", function()
    return vim.fn.pumvisible() == 1
  end)
end
_G.await_signature = function()
  await("signature help opened", function()
    local window = vim.b[fitted].lsp_floating_preview
    local shown = window and vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false) or {}
    _G.has_signature = table.concat(shown):find("cidrhost(", 1, true) ~= nil
    return _G.has_signature
  end)
end
local accepting = "4GA<Cmd>lua accept_first()<CR><C-y><Cmd>lua await_signature()<CR><Esc>"
vim.api.nvim_feedkeys(vim.keycode(accepting), "tx", false)
assert(_G.has_signature and vim.fn.getline(4) == "  subnet_id = cidrhost()", vim.fn.getline(4))
assert(vim.fn.exists(":ForeplanDocs") == 2)
vim.cmd("bwipeout!")
vim.fn.delete("fitted", "rf")

vim.fn.mkdir("staged/envs", "p")
vim.fn.writefile({ "size = 1" }, "staged/envs/dev.tfvars")
vim.fn.writefile({ "size = 3" }, "staged/envs/prod.tfvars")
vim.fn.writefile({ 'variable "size" {}', 'output "a" {', "  value = var.size", "}" }, "staged/main.tf")
local staged = open("staged/main.tf")
await("the environments were offered", function()
  return vim.deep_equal(vim.fn.getcompletion("ForeplanEnvironment ", "cmdline"), { "dev", "prod" })
end)
local function await_first_in_hover(text)
  local at = { textDocument = { uri = vim.uri_from_bufnr(staged) }, position = { line = 2, character = 15 } }
  await("the hover started with " .. text, function()
    local hover = client:request_sync("textDocument/hover", at, 60000, staged).result
    return hover ~= nil and vim.startswith(hover.contents.value, "In the environment " .. text)
  end)
end
vim.cmd("ForeplanEnvironment prod")
await_first_in_hover("`prod` (active):")
vim.cmd("ForeplanEnvironment!")
await_first_in_hover("`dev`:")
vim.cmd("ForeplanEnvironment")
await_first_in_hover("`dev` (active):")
vim.cmd("bwipeout!")
vim.fn.delete("staged", "rf")

vim.fn.system({ "cp", "-r", plugin .. "/../../tests/plans/mixed", "planned" })
local planned = open("planned/main.tf")
await("the command was defined", function()
  return vim.fn.exists(":ForeplanPlan") == 2
end)
vim.cmd("ForeplanPlan planned/plan.json")
await("the plan was shown", function()
  local at = { textDocument = { uri = vim.uri_from_bufnr(planned) }, position = { line = 26, character = 24 } }
  local hover = client:request_sync("textDocument/hover", at, 60000, planned).result
  return hover ~= nil and vim.startswith(hover.contents.value, "In the loaded plan, `random_id.server[0]`")
end)
vim.cmd("bwipeout!")
vim.fn.delete("planned", "rf")

local added = open("added/main.tf")
local function await_code(code)
  await(code .. " was the only diagnostic", function()
    local all = vim.diagnostic.get(added)
    return #all == 1 and all[1].code == code
  end)
end
await_code("not-checked")
assert(vim.fn.exists(":ForeplanAddProviders") == 2)
vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return vim.startswith(action.title, "Add the provider")
  end,
})
await_code("unknown-argument")
vim.cmd("bwipeout!")
vim.fn.delete("added", "rf")

local other = open("package.json")
vim.cmd("silent checkhealth foreplan")
local health = table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false), "\n")
assert(health:find("OK foreplan %d") and not health:find("ERROR") and not health:find("WARNING"), health)
assert(#vim.lsp.get_clients({ bufnr = other }) == 0, "the server took a JSON file that is not Terraform")
io.stdout:write("done")
