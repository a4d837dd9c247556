-- Neovim alone takes `.ll` for LifeLines unless the first line looks like clang's.
vim.filetype.add({ extension = { ll = "llvm", rtl = "resparc_rtl" } })
