"""Headless Neovim, set up by the very lines that `docs/editors.md` gives."""

import json
import os
import subprocess
from pathlib import Path

SESSION = """
vim.cmd.edit('kernel.s')
local function wait_for(count)
  assert(vim.wait(30000, function() return #vim.diagnostic.get(0) == count end), 'no change in the diagnostics')
end
wait_for(1)
local wrong = vim.diagnostic.get(0)[1]
local marked = vim.api.nvim_buf_get_text(0, wrong.lnum, wrong.col, wrong.end_lnum, wrong.end_col, {})[1]
vim.api.nvim_win_set_cursor(0, { wrong.lnum + 1, wrong.col })
vim.lsp.buf.code_action({ apply = true })
wait_for(0)
io.write(vim.json.encode({ marked, vim.api.nvim_get_current_line() }))
"""


def test_neovim_marks_a_fault_after_prose_and_applies_its_fix(tmp_path: Path) -> None:
    manual = (Path(__file__).parents[2] / "docs/editors.md").read_text()
    (tmp_path / "init.lua").write_text(manual.split("```lua\n")[1].split("```")[0])
    (tmp_path / "session.lua").write_text(SESSION)
    (tmp_path / "kernel.s").write_text("/* größe 😀 */ s_mov_b64 s[1:2], 0\ns_endpgm\n")
    (tmp_path / "isadex").symlink_to(os.environ["ISADEX"])
    homes = {f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ["CONFIG", "DATA", "STATE", "CACHE"]}
    environment = os.environ | homes | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    command = ["nvim", "--headless", "-u", "init.lua", "-l", "session.lua"]
    ran = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=90)
    assert ran.returncode == 0, ran.stderr
    assert json.loads(ran.stdout) == ["s[1:2]", "/* größe 😀 */ s_mov_b64 s[0:1], 0"]
