-- Types into a headless Neovim that has the plug-in, with the `resparc` on the PATH as its server.

local plugin = vim.fs.dirname(vim.fs.dirname(vim.fs.abspath(arg[0])))
local examples = plugin .. "/../../testdata/examples/"
local child

local function lua(code, ...)
  return vim.rpcrequest(child, "nvim_exec_lua", code, { ... })
end

local function keys(text)
  vim.rpcrequest(child, "nvim_input", text)
end

--- Waits until what `observe` returns matches the pattern.
local function expect(observe, pattern)
  local seen
  local function matches()
    seen = observe()
    return seen:find(pattern) ~= nil
  end
  if not vim.wait(30000, matches, 20) then
    error(("expected %s in:\n%s"):format(vim.inspect(pattern), seen), 2)
  end
end

--- Makes an observer from Lua that gives a list of lines. It may use the buffers `source` and `view`.
local function observer(code)
  return function()
    local prelude = "local source, view = vim.g.source, vim.fn.bufnr('resparc://view')\n"
    return table.concat(lua(prelude .. code), "\n")
  end
end

local function marked(buffer)
  return observer(([[
    local buffer, namespace = %s, vim.api.nvim_create_namespace("resparc.view")
    return vim.tbl_map(function(mark)
      return vim.trim(vim.fn.getbufoneline(buffer, mark[2] + 1))
    end, buffer == -1 and {} or vim.api.nvim_buf_get_extmarks(buffer, namespace, 0, -1, {}))
  ]]):format(buffer))
end

local view = observer("return vim.fn.getbufline(view, 1, '$')")
local title = observer([[
  local window = vim.fn.bufwinid(view)
  return window == -1 and {} or { vim.api.nvim_eval_statusline(vim.wo[window].winbar, { winid = window }).str }
]])
local current_line = observer("return { vim.api.nvim_get_current_line() }")
local messages = observer("return { vim.fn.execute('messages') }")
local diagnostics =
  observer("return vim.tbl_map(function(d) return d.message end, vim.diagnostic.get(source))")
local lenses = observer([[
  vim.cmd("redraw!") -- Only a lens that is drawn gets its title.
  return vim.tbl_map(function(found)
    return found.lens.command and found.lens.command.title or ""
  end, vim.lsp.codelens.get({ bufnr = source }))
]])
local screen = observer([[
  vim.cmd("redraw")
  local rows = {}
  for row = 1, vim.o.lines do
    rows[row] = ""
    for column = 1, vim.o.columns do
      rows[row] = rows[row] .. vim.fn.screenstring(row, column)
    end
  end
  return rows
]])
--- Each hint after the text to its left.
local hints = observer([[
  return vim.tbl_map(function(found)
    local hint = found.inlay_hint
    local line = vim.fn.getbufoneline(source, hint.position.line + 1)
    return line:sub(1, hint.position.character) .. " <" .. hint.label .. ">"
  end, vim.lsp.inlay_hint.get({ bufnr = source }))
]])

local function edit(path)
  lua("vim.cmd.edit(vim.fn.fnameescape(...)); vim.g.source = vim.fn.bufnr()", path)
  expect(lenses, "instructions")
end

local function edit_text(name, text)
  local path = vim.fn.tempname() .. name
  vim.fn.writefile(vim.split(text, "\n"), path, "b")
  edit(path)
end

local function syntax_of(text)
  return lua(
    "vim.fn.search(..., 'cw'); return vim.fn.synIDattr(vim.fn.synID(vim.fn.line('.'), vim.fn.col('.'), 1), 'name')",
    text
  )
end

local function run(command, folder)
  local result = vim.system(command, { cwd = folder, text = true }):wait(120000)
  assert(result.code == 0, result.stderr)
  return result.stdout
end

local SUM = [[
__attribute__((weak)) double weigh(long i) { return i + 0.5; }

__attribute__((weak)) double total(long count, double scale) {
	double acc = 0; /* é */ long unset;
	for (long i = 100; i < count; i++)
		acc += weigh(i) * scale;
	return acc;
}

int main(void) { return total(1234, 3) < 0; }]]

--- Gives a new folder with `sum.c`, and a database that names the compiler.
local function c_project(compiler)
  local folder = vim.fn.tempname()
  local entry = { directory = folder, file = "sum.c", command = compiler .. " -O2 -c sum.c" }
  vim.fn.mkdir(folder)
  vim.fn.writefile(vim.split(SUM, "\n"), folder .. "/sum.c")
  vim.fn.writefile({ vim.json.encode({ entry }) }, folder .. "/compile_commands.json")
  return folder
end

--- Builds the project, stops in the loop's third turn, and gives what gdb prints for each expression.
local function debug_sum(folder, expressions)
  run({ "resparc", "cc", "-O2", "-g", "-static", "sum.c", "-o", "sum" }, folder)
  local qemu = vim.system({ "qemu-sparc64", "-g", folder .. "/socket", "sum" }, { cwd = folder })
  vim.wait(30000, function()
    return vim.uv.fs_stat(folder .. "/socket") ~= nil
  end, 20)
  local script = { "target remote " .. folder .. "/socket", "break sum.c:6 if i == 102", "continue" }
  for _, expression in ipairs(expressions) do
    table.insert(script, "print " .. expression)
  end
  vim.fn.writefile(script, folder .. "/script")
  local command =
    { "gdb-multiarch", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-x", "script", "sum" }
  local succeeded, output = pcall(run, command, folder)
  qemu:kill("sigkill")
  assert(succeeded, output)
  return vim.iter(output:gmatch("\n%$%d+ = ([^\n]*)")):totable()
end

local tests = {}

function tests.hints_on_c_agree_with_gdb()
  local folder = c_project("resparc cc")
  edit(folder .. "/sum.c")
  expect(hints, "long unset <optimised out>")
  local function place(declaration, pattern)
    return assert(hints():match(declaration .. " <" .. pattern), hints())
  end
  local function slot(declaration)
    keys("gg/" .. declaration .. "/e<CR>")
    local hover = lua([[
      local place = vim.lsp.util.make_position_params(0, "utf-8")
      return select(2, next(vim.lsp.buf_request_sync(0, "textDocument/hover", place, 30000))).result
    ]])
    local text = hover.contents.value:gsub("\\", "")
    return ("*(double *) ((long) $fp %s)"):format(assert(text:match("%[%%fp([+-]%d+)%]"), text))
  end
  local values = debug_sum(folder, {
    "count",
    "$" .. place("long count", "%%(%w+)>"),
    "i",
    "$" .. place("for %(long i", "%%(%w+)[^>]*>"),
    "acc",
    slot("double acc"),
    "scale",
    slot("double scale"),
    "unset",
  })
  assert(table.concat(values, " ") == "1234 1234 102 102 606 606 3 3 <optimized out>", vim.inspect(values))
end

function tests.hints_on_c_outlast_a_broken_state()
  edit(c_project("sparc64-linux-gnu-gcc") .. "/sum.c")
  expect(diagnostics, "this loop spills `acc`")
  keys("/acc +=<CR>:ResparcView<CR>")
  expect(marked("view"), "call weigh")
  keys("ggObroken<CR><Esc>")
  expect(lenses, "when the file last compiled")
  expect(hints, "long count <%%")
  assert(not diagnostics():find("broken"), diagnostics())
  assert(lua("return #vim.lsp.get_clients({ bufnr = 0, method = 'textDocument/rename' })") == 0)
  keys("ggdd/acc +=<CR>f+r/")
  expect(view, "fdivd")
end

function tests.the_screen_has_the_hints_of_the_latest_edit()
  edit(c_project("resparc-cc") .. "/sum.c")
  local line = "double acc [^=]*="
  expect(screen, "double acc [^=]*spill")
  for _ = 1, 3 do
    keys("gg/acc +=<CR>/weigh<CR>de")
    expect(function()
      return tostring(screen():match(line)):gsub(".*spill.*", "")
    end, "%%f")
    keys("u")
    expect(screen, "double acc [^=]*spill")
  end
  expect(lenses, "each turn: ")
end

function tests.the_quickfix_list_has_the_worst_spill_first()
  local folder = c_project("resparc-cc")
  local lines = vim.fn.readfile(plugin .. "/../../testdata/editor/kernels.c")
  table.insert(lines, 1, "void fill(char *); void large(void) { char buffer[9000]; fill(buffer); }")
  vim.fn.writefile(lines, folder .. "/sum.c")
  edit(folder .. "/sum.c")
  expect(diagnostics, "%[2/")
  keys(":ResparcSpills<CR>")
  expect(screen, "sum%.c|[^\n]*%[1/[^\n]*\n[^\n]*sum%.c|[^\n]*%[2/")
end

function tests.an_edit_says_what_it_recomputed()
  edit(c_project("resparc-cc") .. "/sum.c")
  lua('vim.o.statusline = \'%{get(b:, "resparc_recomputed", "")}\'')
  expect(screen, "recomputed weigh, total, main through code in %d+ ms")
  keys("/0.5<CR>r1")
  expect(screen, "recomputed weigh through code in %d+ ms")
  keys(":ResparcRecomputed<CR><CR>")
  expect(messages, "weigh: through code, as its text changed")
end

function tests.c_for_another_machine_is_left_alone_until_asked_for()
  lua("vim.cmd.edit(...); vim.g.source = vim.fn.bufnr()", c_project("gcc") .. "/sum.c")
  lua("vim.wait(100)")
  assert(lua("return #vim.lsp.get_clients({ _uninitialized = true })") == 0)
  keys("/acc +=<CR>:ResparcView<CR>")
  expect(title, "^total: code$")
  expect(hints, "long count <%%")
end

function tests.hints_name_the_registers_of_the_assembly()
  edit(examples .. "gcd.ll")
  expect(hints, "%%first <%%o0>")
  keys("/urem<CR>:ResparcView<CR>")
  expect(marked("view"), "sub .*, " .. hints():match("%%rest <(%%%w+)"):gsub("%%", "%%%%"))
end

function tests.lines_are_linked_both_ways()
  edit(examples .. "gcd.ll")
  keys("/urem<CR>:ResparcView<CR>")
  expect(marked("view"), "^udivx [^\n]*\nmulx [^\n]*\nsub ")
  keys("<C-w>l/retl<CR>")
  expect(marked("source"), "^ret i64 %%a$")
  keys("<CR>")
  expect(current_line, "ret i64 %%a")
end

function tests.the_view_follows_the_cursor_and_the_stage()
  edit(examples .. "gcd.ll")
  keys("/urem<CR>:ResparcView select<CR>")
  expect(view, "udivx v%d")
  keys("/divisor<CR>")
  expect(title, "^main: select$")
  keys("<C-w>l:ResparcView<CR>")
  expect(view, "call printf")
  keys("q")
  expect(view, "^$")
  expect(marked("source"), "^$")
end

function tests.the_view_follows_edits_through_a_broken_state()
  edit(examples .. "gcd.ll")
  keys("/urem<CR>:ResparcView<CR>")
  expect(view, "udivx")
  keys("cwsre<Esc>")
  expect(diagnostics, "sre")
  expect(title, "sre")
  expect(view, "udivx")
  expect(hints, "%%divisor <")
  keys("am<Esc>")
  expect(view, "sdivx")
  expect(diagnostics, "^$")
  keys("?define<CR>f(i2<Esc>")
  expect(title, "^gcd2: code$")
end

function tests.a_code_lens_opens_the_view_of_rtl()
  edit(examples .. "checksum.rtl")
  keys("/fn adler32<CR>:lua vim.lsp.codelens.run()<CR>")
  expect(title, "^adler32: code$")
  expect(view, "ldub")
end

function tests.settings_reach_the_server()
  lua("vim.lsp.config('resparc', { settings = { resparc = { inlayHints = { folded = false } } } })")
  edit(examples .. "gcd.ll")
  expect(hints, "%%rest <")
  assert(not hints():find("folded"), hints())
end

function tests.odd_files_and_names_stay_text()
  edit_text(" é.ll", '\239\187\191define i64 @"é%{1+1}"(i64 %x) {\r\n\tret i64 %x\r\n}')
  keys(":ResparcView<CR>")
  expect(title, "^é%%{1%+1}: code$")
  expect(hints, "%%x <%%o0>")
end

function tests.a_mistaken_command_says_why()
  edit(examples .. "gcd.ll")
  keys(":ResparcView<CR>")
  expect(messages, "Put the cursor in a function")
  keys(":ResparcView colour<CR>")
  expect(messages, "The stages are parse, rtl")
end

function tests.rtl_is_highlighted()
  edit_text(
    ".rtl",
    'fn f(data: word) -> word {\n  top:  @noreorder\n    return data %u 0x1f + %g7 // "why\n}'
  )
  for text, group in pairs({
    ["fn"] = "rtlKeyword",
    ["data:"] = "",
    ["word"] = "rtlType",
    ["top"] = "rtlLabel",
    ["@noreorder"] = "rtlAnnotation",
    ["return"] = "rtlControl",
    ["%u"] = "rtlOperator",
    ["0x1f"] = "rtlNumber",
    ["%g7"] = "rtlRegister",
    ["why"] = "rtlComment",
  }) do
    assert(syntax_of(text) == group, text .. " is " .. syntax_of(text))
  end
end

local failures = 0
for name, test in vim.spairs(tests) do
  local command = { vim.v.progpath, "--clean", "-n", "--embed", "--headless", "--cmd", "set columns=200" }
  vim.list_extend(command, { "--cmd", ("lua vim.opt.runtimepath:prepend(%q)"):format(plugin) })
  child = vim.fn.jobstart(command, { rpc = true })
  local passed, failure = pcall(function()
    test()
    assert(lua("return vim.v.errmsg") == "", messages())
  end)
  vim.fn.jobstop(child)
  io.write(passed and "ok " or "FAILED ", name, "\n", passed and "" or failure .. "\n")
  failures = failures + (passed and 0 or 1)
end
vim.cmd.cquit({ count = failures })
