-- `tercel lsp` in a real editor, set up by the lines in docs/editors.md.
--
-- From the project's folder, with `tercel` on the path: nvim --headless --clean -l tests/editor/neovim.lua

local manual = table.concat(vim.fn.readfile("docs/editors.md"), "\n")
assert(loadstring(manual:match("```lua\n(.-)```")))()

local codes = {}
vim.lsp.config("tercel", {
  on_exit = function(code)
    table.insert(codes, code)
  end,
})

local folder = vim.fn.tempname() .. " é"
vim.fn.mkdir(folder, "p")
vim.fn.writefile({ "// game: tanks", '(import: "tank", facts: {"weak": "health < 300"})' }, folder .. "/base.ron")
vim.fn.writefile({
  "(",
  '    import: "base.ron",',
  [[    operators: {"hide": (when: "'😀' != 'é' and helth < 5 and weak")},]],
  ")",
}, folder .. "/own.ron")

local function same(found, wanted)
  assert(vim.deep_equal(found, wanted), vim.inspect(found) .. " is not " .. vim.inspect(wanted))
end

local function wait_for(what, is_done)
  assert(vim.wait(60000, is_done, 20), "there was no " .. what)
end

local function line(number)
  return vim.fn.getline(number)
end

local function put_cursor(number, words)
  vim.api.nvim_win_set_cursor(0, { number, assert(line(number):find(words, 1, true)) - 1 })
end

local function replace(number, old, new)
  vim.fn.setline(number, (line(number):gsub(vim.pesc(old), new)))
end

local function ask(method)
  local parameters = vim.lsp.util.make_position_params(0, "utf-16")
  local _, reply = next(assert(vim.lsp.buf_request_sync(0, "textDocument/" .. method, parameters, 60000)))
  return reply.result
end

--- The words that the editor marks as errors.
local function marked()
  return vim.tbl_map(function(it)
    return line(it.lnum + 1):sub(it.col + 1, it.end_col)
  end, vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR }))
end

vim.cmd.edit(vim.fn.fnameescape(folder .. "/own.ron"))
wait_for("diagnostic", function()
  return #marked() > 0
end)
same(marked(), { "helth" })

wait_for("highlighting", function()
  local tokens = vim.lsp.semantic_tokens.get_at_pos(0, 2, line(3):find("weak") - 1)
  return tokens and tokens[1] and tokens[1].type == "variable"
end)

replace(3, "helth < 5", "blocked. ")
put_cursor(3, "  and weak")
local labels = vim.tbl_map(function(item)
  return item.label
end, ask("completion"))
table.sort(labels)
same(labels, { "backward", "forward", "left", "right" })

replace(3, "blocked. ", "enemy")
wait_for("end to the diagnostic", function()
  return #marked() == 0
end)

put_cursor(3, "weak")
assert(ask("hover").contents.value:find("health < 300", 1, true))
same(ask("documentSymbol")[1].children[1].name, "hide")

vim.lsp.buf.rename("frail")
wait_for("rename", function()
  return line(3):find("frail")
end)

for _, jump in ipairs({ { "frail", "base.ron" }, { "enemy", "tank.ron" } }) do
  vim.cmd.buffer("own.ron")
  put_cursor(3, jump[1])
  vim.lsp.buf.definition()
  wait_for("definition", function()
    return vim.fn.expand("%:t") == jump[2]
  end)
  same(vim.fn.expand("<cword>"), jump[1])
end

vim.fn.writefile({ "sp {one (state <s> ^a 1) --> (<t> ^b 2)}" }, folder .. "/rules.soar")
vim.cmd.edit(vim.fn.fnameescape(folder .. "/rules.soar"))
wait_for("diagnostic for Soar text", function()
  return #marked() > 0
end)

local clients = vim.lsp.get_clients()
for _, client in ipairs(clients) do
  client:stop()
end
wait_for("exit", function()
  return #codes == #clients
end)
same(math.max(unpack(codes)), 0)
print("Neovim got diagnostics, highlighting, a completion, a hover, an outline, a rename and definitions.\n")
