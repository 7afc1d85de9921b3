"""The tools as the official SDK sees them: over both transports, with the handshake and without."""

import json
import os
import re
import subprocess
import urllib.error
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jsonschema
import pytest
from mcp import Client, MCPError, StdioServerParameters

ISADEX = os.environ["ISADEX"]
LONGEST_ANSWER = 12_000
LOAD = "global_load_dword v2, v[0:1], off\n{}v_add_f32 v3, v2, v2\ns_endpgm\n"

ANSWERS = [
    ("search", {"query": "count leading zeros", "gpu": "gfx942"}, ["v_ffbh_u32"]),
    ("search", {"query": "bf810000", "gpu": "gfx1030"}, ["s_endpgm"]),
    ("instruction", {"name": "v_add_f32", "gpu": "MI300X"}, ["VOP2 0x01", "v_add_f32_e32 vdst, src0, src1"]),
    ("instruction", {"name": "redux.sync.add.s32", "gpu": "sm_70"}, ["Not on sm_70"]),
    ("instruction", {"name": "__builtin_amdgcn_ds_bpermute"}, ["ds_bpermute_b32"]),
    ("encode", {"gpu": "gfx942", "source": "v_mov_b32 v0, v1 ; 大小", "explain": True}, ["7e000301", "src0[8:0]"]),
    ("decode", {"gpu": "gfx1100", "input": "bfb00000"}, ["s_endpgm"]),
    ("diff", {"from": "gfx942", "to": "gfx950", "filter": "permlane"}, ["added v_permlane16_swap_b32"]),
    ("check", {"gpu": "gfx942", "source": LOAD.format("")}, ["line 2", "s_waitcnt vmcnt(0)"]),
    ("check", {"gpu": "gfx942", "source": LOAD.format("s_waitcnt vmcnt(0)\n")}, ["0 findings", "Occupancy"]),
    ("port", {"from": "gfx803", "to": "gfx900", "source": "v_add_u32 v0, vcc, v1, v2"}, ["v_add_co_u32"]),
    ("value", {"gpu": "gfx942", "name": "waitcnt", "value": "0xf70"}, ["vmcnt(0)"]),
]
REFUSALS = [
    ("instruction", {"name": "v_add_f23"}, "Did you mean `v_add_f32`"),
    ("instruction", {"name": "v_mac_f32", "gpu": "gfx1100"}, "v_fmac_f32"),
    (
        "encode",
        {"gpu": "gfx942", "source": "/* é😀 */ s_mov_b64 s[1:2], 0"},
        "put `s[0:1]` in place of columns 20 to 25",
    ),
    ("encode", {"gpu": "gfx942", "source": "v_add_f32 v0, v["}, "line 1:"),
    ("encode", {"source": "s_endpgm"}, "`gpu`"),
    ("encode", {"gpu": "gfx942", "source": ".rept 1000000000\ns_nop 0\n.endr"}, "more than"),
    ("diff", {"from": "gfx942"}, "missing field `to`"),
    ("search", {"query": "x" * 2001}, "--max-query"),
]


@pytest.fixture(scope="module")
def state(tmp_path_factory: pytest.TempPathFactory) -> str:
    return str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="module")
def url(state: str) -> Iterator[str]:
    flags = "--listen 127.0.0.1:0 --base-path /isa --cors-origin https://tools.example --max-text 1MB --max-work 300000"
    with subprocess.Popen(
        [ISADEX, "serve", "--state", state, *flags.split()], stdout=subprocess.PIPE, text=True
    ) as server:
        yield server.stdout.readline().split()[-1].rstrip("/") + "/mcp"
        server.terminate()


def stdio(state: str) -> StdioServerParameters:
    return StdioServerParameters(command=ISADEX, args=["mcp", "--state", state])


async def call(client: Client, tool: str, arguments: dict[str, Any], is_error: bool = False) -> str:
    result = await client.call_tool(tool, arguments)
    [content] = result.content
    assert result.is_error == is_error and len(content.text) < LONGEST_ANSWER, content.text
    return content.text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_every_tool_answers_and_refuses(
    request: pytest.FixtureRequest, state: str, transport: str, mode: str
) -> None:
    async with Client(stdio(state) if transport == "stdio" else request.getfixturevalue("url"), mode=mode) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert set(tools) == {"search", "instruction", "encode", "decode", "diff", "check", "port", "value"}
        for tool in tools.values():
            assert tool.annotations.read_only_hint and len(tool.description) > 80
            assert all(argument["description"] for argument in tool.input_schema["properties"].values())
        assert ("path" in tools["encode"].input_schema["properties"]) == (transport == "stdio")
        for tool, arguments, advice in REFUSALS:
            assert advice in await call(client, tool, arguments, is_error=True)
        with pytest.raises(MCPError, match="There are search"):
            await client.call_tool("assemble", {})
        for tool, arguments, expected in ANSWERS:
            jsonschema.validate(arguments, tools[tool].input_schema)
            text = await call(client, tool, arguments)
            assert all(part in text for part in expected), text


async def test_a_long_answer_comes_in_pages(state: str) -> None:
    program = {"gpu": "gfx942", "source": "n = 0\n.rept 1000\ns_movk_i32 s0, n\nn = n + 1\n.endr"}
    async with Client(stdio(state)) as client:
        pages = [await call(client, "encode", program)]
        while more := re.search(r"`offset` (\d+)", pages[-1]):
            pages.append(await call(client, "encode", program | {"offset": int(more[1])}))
    assert len(pages) > 1 and re.findall(r" (b000\w{4}) ", "".join(pages)) == [f"b000{n:04x}" for n in range(1000)]


async def test_only_standard_input_and_output_reads_files(state: str, url: str, tmp_path: Path) -> None:
    (tmp_path / "end.inc").write_text("s_endpgm\n")
    (tmp_path / "kernel.s").write_text('.include "end.inc"\n')
    requests = [{"path": str(tmp_path / "kernel.s")}, {"source": f'.include "{tmp_path}/end.inc"'}]
    async with Client(stdio(state)) as local, Client(url) as remote:
        for request in requests:
            assert "bf810000" in await call(local, "encode", request | {"gpu": "gfx942"})
            for tool, gpus in [
                ("encode", {"gpu": "gfx942"}),
                ("check", {"gpu": "gfx942"}),
                ("port", {"from": "gfx90a", "to": "gfx942"}),
            ]:
                await call(local, tool, request | gpus)
                assert re.search(
                    "no tool reads a file|files are not read", await call(remote, tool, request | gpus, is_error=True)
                )
        assert "no tool reads a file" in await call(remote, "decode", requests[0], is_error=True)


async def test_http_has_the_budgets_of_the_api(url: str) -> None:
    async with Client(url) as client:
        for source, flag in [(";" * 1_100_000, "--max-text"), (".rept 400000\nn = 1\n.endr", "--max-work")]:
            assert flag in await call(client, "encode", {"gpu": "gfx942", "source": source}, is_error=True)


def status(url: str, body: bytes | None, **headers: str) -> int:
    usual = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    try:
        return urllib.request.urlopen(urllib.request.Request(url, body, usual | headers), timeout=30).status
    except urllib.error.HTTPError as refusal:
        return refusal.status


def test_http_checks_the_origin_and_outlives_malformed_messages(url: str) -> None:
    listing = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}).encode()
    for body, expected in [
        (b"{not json", 400),
        (b"\xff", 400),
        (b"[]", 400),
        (b"[" + b"0," * 20000 + b"0]", 413),
        (None, 405),
    ]:
        assert status(url, body) == expected
    for origin in ["https://other.example", "null", "http://localhost.other.example", "https://tools.example:444"]:
        assert status(url, listing, Origin=origin) == 403
    assert status(url, listing, Origin="http://other.example", Host="other.example") == 403
    for origin in ["https://tools.example", "http://localhost:6274"]:
        assert status(url, listing, Origin=origin) == 200
    assert status(url, listing) == 200
