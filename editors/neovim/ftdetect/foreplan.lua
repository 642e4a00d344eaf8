-- Neovim takes an empty .tf file for TinyFugue, and does not know .tofu.
vim.filetype.add({
  extension = {
    tf = "terraform",
    tfvars = "terraform-vars",
    tofu = "terraform",
  },
})
