"""`isadex lsp` as pytest-lsp's client sees it, with the capabilities of real editors."""

import asyncio
import os
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import pytest
import pytest_lsp
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities

CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
PROSE = "/* größe 大小 😀 */"

LIBRARY = f"""{PROSE} .set base, 4
.macro bump register, step=1 ; Adds to a VGPR.
  v_add_u32 v[\\register], \\step, v[\\register]
.endm
"""
KERNEL = f""".amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.include "library one.inc"
again:
  {PROSE} global_load_dword v[base], v[0:1], off offset:16
  s_waitcnt vmcnt(0)
  {PROSE} bump base, 3
  {PROSE} s_cbranch_scc1 again ; again
  .long 0xbf810000
"""


class Document:
    """An open file, whose positions are counted here and not by the server."""

    def __init__(self, client: LanguageClient, path: Path, text: str) -> None:
        self.client, self.text, self.version = client, text, 1
        self.id = types.TextDocumentIdentifier(uri=path.as_uri())
        self.codec, self.unit = CODECS[client.encoding]

    async def diagnostics(self) -> list[types.Diagnostic]:
        while True:
            published = await asyncio.wait_for(self.client.published.get(), 30)
            if (published.uri, published.version) == (self.id.uri, self.version):
                return list(published.diagnostics)

    def position(self, offset: int) -> types.Position:
        *above, line = self.text[:offset].split("\n")
        return types.Position(len(above), len(line.encode(self.codec)) // self.unit)

    def offset(self, position: types.Position) -> int:
        lines = self.text.split("\n")
        start = lines[position.line].encode(self.codec)[: position.character * self.unit].decode(self.codec)
        return sum(len(line) + 1 for line in lines[: position.line]) + len(start)

    def at(self, marked: str) -> dict[str, Any]:
        """The cursor is where `|` is."""
        offset = self.text.index(marked.replace("|", "")) + marked.index("|")
        return {"text_document": self.id, "position": self.position(offset)}

    def whole(self) -> types.Range:
        return types.Range(self.position(0), self.position(len(self.text)))

    def spelling(self, span: types.Range) -> str:
        return self.text[self.offset(span.start) : self.offset(span.end)]

    async def apply(self, edits: list[types.TextEdit]) -> list[types.Diagnostic]:
        changes = []
        for edit in sorted(edits, key=lambda edit: self.offset(edit.range.start), reverse=True):
            start, end = self.offset(edit.range.start), self.offset(edit.range.end)
            self.text = self.text[:start] + edit.new_text + self.text[end:]
            changes.append(types.TextDocumentContentChangePartial(range=edit.range, text=edit.new_text))
        self.version += 1
        named = types.VersionedTextDocumentIdentifier(version=self.version, uri=self.id.uri)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(named, changes))
        return await self.diagnostics()

    async def replace(self, old: str, new: str) -> list[types.Diagnostic]:
        start = self.text.index(old)
        return await self.apply(
            [types.TextEdit(types.Range(self.position(start), self.position(start + len(old))), new)]
        )

    async def hover(self, marked: str) -> tuple[str, str]:
        hover = await self.client.text_document_hover_async(types.HoverParams(**self.at(marked)))
        return self.spelling(hover.range), hover.contents.value

    async def completions(self, marked: str) -> set[str]:
        items = await self.client.text_document_completion_async(types.CompletionParams(**self.at(marked)))
        return {item.label for item in items}

    async def fix(self, diagnostic: types.Diagnostic) -> list[types.Diagnostic]:
        asked = types.CodeActionParams(self.id, diagnostic.range, types.CodeActionContext([diagnostic]))
        [action] = await self.client.text_document_code_action_async(asked)
        return await self.apply(action.edit.changes[self.id.uri])


async def opened(
    client: LanguageClient, path: Path, text: str, language: str = "asm"
) -> tuple[Document, list[types.Diagnostic]]:
    document = Document(client, path, text)
    client.text_document_did_open(
        types.DidOpenTextDocumentParams(types.TextDocumentItem(document.id.uri, language, 1, text))
    )
    return document, await document.diagnostics()


def recording_client() -> LanguageClient:
    client = pytest_lsp.make_test_lsp_client()
    client.published = asyncio.Queue()
    client.protocol.fm.features[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS] = client.published.put_nowait
    for refresh in [types.WORKSPACE_INLAY_HINT_REFRESH, types.WORKSPACE_SEMANTIC_TOKENS_REFRESH]:
        client.feature(refresh)(lambda _: None)
    return client


@pytest_lsp.fixture(
    config=ClientServerConfig(server_command=[os.environ["ISADEX"], "lsp"], client_factory=recording_client),
    params=[("visual-studio-code", None), ("neovim", "utf-8"), ("emacs", "utf-32")],
    ids=lambda editor: editor[0],
)
async def client(request: pytest.FixtureRequest, lsp_client: LanguageClient) -> AsyncIterator[None]:
    editor, encoding = request.param
    capabilities = client_capabilities(editor)
    capabilities.general = types.GeneralClientCapabilities(position_encodings=encoding and [encoding, "utf-16"])
    server = (await lsp_client.initialize_session(types.InitializeParams(capabilities=capabilities))).capabilities
    assert server.position_encoding == (encoding or "utf-16")
    lsp_client.encoding, lsp_client.token_types = (
        encoding or "utf-16",
        server.semantic_tokens_provider.legend.token_types,
    )
    yield
    await lsp_client.shutdown_session()
    assert lsp_client._server.returncode == 0


@pytest.fixture
async def kernel(client: LanguageClient, tmp_path: Path) -> Document:
    (tmp_path / "library one.inc").write_text(LIBRARY)
    document, diagnostics = await opened(client, tmp_path / "kernel.s", KERNEL)
    assert diagnostics == []
    return document


async def test_an_edit_after_prose_gets_a_diagnostic_that_its_fix_clears(kernel: Document) -> None:
    [wrong] = await kernel.replace("v[0:1], off", "v[1:2], off")
    assert (wrong.code, kernel.spelling(wrong.range)) == ("misaligned-register", "v[1:2]")
    assert await kernel.fix(wrong) == []
    assert kernel.text == KERNEL


async def test_a_missing_wait_is_found_and_its_fix_is_a_line(kernel: Document) -> None:
    [early, *_] = await kernel.replace("  s_waitcnt vmcnt(0)\n", "")
    assert kernel.spelling(early.range) == "bump base, 3"
    assert kernel.spelling(early.related_information[0].location.range).startswith("global_load_dword")
    assert await kernel.fix(early) == []
    assert kernel.text == KERNEL


async def test_hovers_give_meanings_with_the_lines_encoding(kernel: Document) -> None:
    load = "dc508010 047f0000"
    for marked, word, expected in [
        ("global_|load", "global_load_dword", ["from global memory", load]),
        ("|v[base]", "v[base]", ["vector register v4", load]),
        ("v[ba|se]", "base", ["`base` = 4", "library one.inc", load]),
        ("off|set", "offset", ["adds 16 bytes", load]),
        ("bu|mp base", "bump", ["Adds to a VGPR.", "v_add_u32_e32 v4, 3, v4", "68080883"]),
        ("scc1 ag|ain", "again", ["offset 0x0", "bf85fffb"]),
        ("0xbf|81", "0xbf810000", ["s_endpgm"]),
    ]:
        spelling, text = await kernel.hover(marked)
        assert spelling == word and all(part in text for part in expected), text


async def test_completion_has_what_the_gpu_has(kernel: Document) -> None:
    assert {"v_mfma_f32_16x16x16_f16", "bump"} <= (cdna := await kernel.completions("s_wa|itcnt"))
    assert {"sc0", "offset:", "base"} <= (modifiers := await kernel.completions("off |offset"))
    assert "v_dual_mov_b32" not in cdna and "dlc" not in modifiers
    await kernel.replace("gfx942", "gfx1100")
    assert {"v_dual_mov_b32"} <= (rdna := await kernel.completions("s_wa|itcnt"))
    assert "v_mfma_f32_16x16x16_f16" not in rdna and "dlc" in await kernel.completions("off |offset")


async def test_signature_help_marks_the_operand(kernel: Document) -> None:
    for marked, expected in [("v[base], |v", "vaddr"), ("offset:|16", "[offset:N]"), ("bump base, |3", "step")]:
        answer = await kernel.client.text_document_signature_help_async(types.SignatureHelpParams(**kernel.at(marked)))
        signature = answer.signatures[answer.active_signature]
        label = signature.parameters[answer.active_parameter].label
        assert (label if isinstance(label, str) else signature.label[label[0] : label[1]]) == expected


async def test_names_are_followed_and_renamed_through_an_include(kernel: Document, tmp_path: Path) -> None:
    client, library = kernel.client, Document(kernel.client, tmp_path / "library one.inc", LIBRARY)
    for marked, name, home in [
        ("bump ba|se", "base", library),
        ("b|ump base", "bump", library),
        ("scc1 |again", "again", kernel),
    ]:
        [place] = await client.text_document_definition_async(types.DefinitionParams(**kernel.at(marked)))
        assert (place.uri, home.spelling(place.range)) == (home.id.uri, name)
    uses = types.ReferenceParams(context=types.ReferenceContext(include_declaration=False), **kernel.at("v[b|ase]"))
    assert [kernel.spelling(use.range) for use in await client.text_document_references_async(uses)] == ["base"] * 2

    with pytest.raises(JsonRpcException, match="already defined"):
        await client.text_document_rename_async(types.RenameParams(new_name="again", **kernel.at("v[b|ase]")))
    edit = await client.text_document_rename_async(types.RenameParams(new_name="first", **kernel.at("v[b|ase]")))
    library, _ = await opened(client, tmp_path / "library one.inc", LIBRARY)
    await library.apply(edit.changes[library.id.uri])
    assert await kernel.apply(edit.changes[kernel.id.uri]) == []
    assert (kernel.text, library.text) == (KERNEL.replace("base", "first"), LIBRARY.replace("base", "first"))


async def test_symbols_tokens_and_hints(kernel: Document) -> None:
    client = kernel.client
    assert [
        it.name for it in await client.text_document_document_symbol_async(types.DocumentSymbolParams(kernel.id))
    ] == ["again"]
    data = (await client.text_document_semantic_tokens_full_async(types.SemanticTokensParams(kernel.id))).data
    tokens, line, start = set(), 0, 0
    for down, right, length, kind, _ in zip(*[iter(data)] * 5, strict=True):
        line, start = line + down, right + (0 if down else start)
        span = types.Range(types.Position(line, start), types.Position(line, start + length))
        tokens.add((kernel.spelling(span), client.token_types[kind]))
    assert tokens >= {
        (PROSE, "comment"),
        ("global_load_dword", "keyword"),
        ("base", "enumMember"),
        ("bump", "macro"),
        ("again", "function"),
    }
    hints = await client.text_document_inlay_hint_async(types.InlayHintParams(kernel.id, kernel.whole()))
    hinted = {kernel.text[: kernel.offset(hint.position)].split()[-1]: hint.label for hint in hints}
    assert hinted["offset:16"].startswith("3 VGPRs") and hinted["again"].startswith("2 VGPRs"), hinted


async def test_without_a_gpu_it_says_so_once_and_then_takes_a_setting_or_a_comment(
    client: LanguageClient, tmp_path: Path
) -> None:
    document, diagnostics = await opened(
        client, tmp_path / "a.s", "v_dual_mov_b32 v0, v1 :: v_dual_mov_b32 v1, v2\ns_endpgm"
    )
    assert diagnostics == (await opened(client, tmp_path / "b.s", "nonsense"))[1] == []
    assert ["which GPU" in shown.message for shown in client.messages] == [True]
    assert "bytes" not in (await document.hover("v_d|ual"))[1]
    client.workspace_did_change_configuration(types.DidChangeConfigurationParams({"isadex": {"gpu": "MI300X"}}))
    assert [wrong.code for wrong in await document.diagnostics()] == ["not-on-gpu"]
    assert await document.replace("v2\n", "v2 ; isadex: gpu=gfx1100\n") == []


async def test_ptx_opcodes_and_builtins_have_hovers(client: LanguageClient, tmp_path: Path) -> None:
    ptx, _ = await opened(
        client, tmp_path / "a.ptx", f".target sm_70\n@%p1 redux.sync.add.s32 %r1, %r2, -1; {PROSE}", "ptx"
    )
    word, text = await ptx.hover("red|ux")
    assert word == "redux.sync.add.s32" and "sm_80 or later" in text and "Not on sm_70" in text
    source = f"// isadex: gpu=gfx942\n{PROSE} int x = __builtin_amdgcn_ds_bpermute(a, b);"
    hip, diagnostics = await opened(client, tmp_path / "a.hip", source, "cpp")
    word, text = await hip.hover("ds_b|permute")
    assert word == "__builtin_amdgcn_ds_bpermute" and "`ds_bpermute_b32` on gfx942" in text
    assert diagnostics == client.messages == []


async def test_every_half_typed_line_is_answered(kernel: Document) -> None:
    for line in ['é: .include "x\\', ".macro m a=(\\@", "ds_read_b32 v[base+(1, /* 😀"]:
        for character in line:
            await kernel.apply([types.TextEdit(types.Range(kernel.whole().end, kernel.whole().end), character)])
            at = {"text_document": kernel.id, "position": kernel.whole().end}
            await kernel.client.text_document_hover_async(types.HoverParams(**at))
            await kernel.client.text_document_signature_help_async(types.SignatureHelpParams(**at))
        assert await kernel.replace(line, line) != []
        assert await kernel.replace(line, "") == []
