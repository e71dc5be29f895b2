local function wait_for(what, condition)
  assert(vim.wait(30000, condition, 20), "timed out waiting for " .. what)
end

local function errors()
  return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })
end

vim.cmd("filetype on | edit main.tf")
wait_for("the finding", function() return #errors() == 1 end)
local found = errors()[1]
assert(found.code == "two-owners" and vim.fn.getline(found.lnum + 1):find("managed_policy_arns"), vim.inspect(found))

vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
wait_for("the fix to clear the finding", function() return vim.bo.modified and #vim.diagnostic.get(0) == 0 end)
vim.cmd("write")

vim.api.nvim_buf_set_lines(0, -1, -1, false, { 'resource "aws_s3_bucket" "b" { bucket = uuid() }' })
wait_for("a finding in unsaved text", function()
  return vim.iter(vim.diagnostic.get(0)):any(function(each) return each.code == "volatile-value" end)
end)
print("\nNeovim showed the finding, applied its fix and followed the typing.\n")
