-- Neovim detects an empty .tf file as TinyFugue, and does not know .tofu or .tftpl.
vim.filetype.add({
  extension = {
    tf = "terraform",
    tftpl = "terraform-template",
    tfvars = "terraform-vars",
    tofu = "terraform",
  },
})
