"""What no client library would send, written straight to each server's standard input."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any


def message(number: int | None, method: str, params: Any = None) -> bytes:
    optional = {"id": number, "params": params}
    return json.dumps(
        {"jsonrpc": "2.0", "method": method} | {k: v for k, v in optional.items() if v is not None}
    ).encode()


def framed(body: bytes, length: int | None = None) -> bytes:
    return b"Content-Length: %d\r\n\r\n%s" % (len(body) if length is None else length, body)


def lsp(*parts: bytes) -> tuple[list[tuple[Any, int | None]], int]:
    """Each response's id and error code, and the exit status."""
    ran = subprocess.run([os.environ["ISADEX"], "lsp"], input=b"".join(parts), capture_output=True, timeout=60)
    assert ran.stderr == b""
    sent = [json.loads(body) for body in re.split(rb"Content-Length: \d+\r\n\r\n", ran.stdout)[1:]]
    return [(it["id"], it.get("error", {}).get("code")) for it in sent if "method" not in it], ran.returncode


START = framed(message(1, "initialize", {"processId": None, "rootUri": None, "capabilities": {}}))
END = framed(message(9, "shutdown")) + framed(message(None, "exit"))


def test_the_language_server_outlives_malformed_messages() -> None:
    answers, status = lsp(
        START,
        framed(b"{not json"),
        framed(b"\xff\xfe"),
        framed(b"[]"),
        framed(b'{"id": 2, "method": 7}'),
        b"no header\nContent-Length: many\r\n\r\n{}",
        framed(message(3, "cut/short"), 10),
        framed(b" " * (65 << 20)),
        framed(message(4, "textDocument/hover", {"position": "here"})),
        framed(message(None, "textDocument/didChange", [1])),
        framed(message(5, "no/such")),
        END,
    )
    parse, invalid = (None, -32700), (None, -32600)
    assert answers == [
        (1, None),
        parse,
        parse,
        invalid,
        (2, -32600),
        parse,
        invalid,
        (4, -32602),
        (5, -32601),
        (9, None),
    ]
    assert status == 0


def test_the_language_server_keeps_the_protocols_order() -> None:
    early, late = framed(message(0, "shutdown")), framed(message(10, "textDocument/hover"))
    assert lsp(early, START, START, framed(message(9, "shutdown")), late) == (
        [(0, -32002), (1, None), (1, -32600), (9, None), (10, -32600)],
        0,
    )
    assert lsp(START, framed(message(None, "exit"))) == ([(1, None)], 1)
    assert lsp(START, framed(b"{", 1 << 62))[1] == 1


def test_the_mcp_server_outlives_malformed_messages(tmp_path: Path) -> None:
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    junk = [b"{not json", b"\xff\xfe", b"[]", b'{"jsonrpc": "2.0", "id": 7, "result": {}}']
    call = {"name": "decode", "arguments": {"gpu": "gfx942", "input": "bf810000"}}
    lines = [
        *junk,
        message(1, "initialize", hello),
        *junk,
        message(2, "tools/call", {"name": 5}),
        message(3, "tools/call", call),
    ]
    command = [os.environ["ISADEX"], "mcp", "--state", tmp_path]
    ran = subprocess.run(command, input=b"\n".join([*lines, b""]), capture_output=True, timeout=60)
    answers = {answer.get("id"): answer for answer in map(json.loads, ran.stdout.splitlines())}
    assert "error" in answers[2] and "s_endpgm" in answers[3]["result"]["content"][0]["text"]
    assert ran.returncode == 0
