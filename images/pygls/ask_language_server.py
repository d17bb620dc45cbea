#!/opt/sealrun/venv/bin/python -I
"""ask-language-server SERVER FILE...: prints, as a line of JSON each, the diagnostics for each file."""

import asyncio
import json
import os
import shutil
import sys
from collections.abc import Awaitable
from contextlib import suppress
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient
from pygls.protocol import LanguageServerProtocol
from pygls.uris import to_fs_path

SECONDS_A_REQUEST = 5
# A server reads the whole project before its first answer.
SECONDS_TO_LOAD = 60
MOST_TIME_OUTS = 3
NODE = "/opt/server-node/bin/node"
LANGUAGES = {".py": "python", ".go": "go", ".rs": "rust", ".tsx": "typescriptreact", ".jsx": "javascriptreact"}
LANGUAGES |= dict.fromkeys((".ts", ".mts", ".cts"), "typescript")

Found = list[dict[str, Any]]


def say(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def plain(diagnostics: Any) -> Found:
    return [
        {"line": each.range.start.line + 1, "severity": each.severity or 1, "code": each.code, "message": each.message}
        for each in diagnostics or ()
    ]


class Lenient(LanguageServerProtocol):
    def structure_message(self, data: dict[str, Any]) -> Any:
        # gopls leaves the kind of a report empty.
        if data.get("kind") == "":
            data["kind"] = "full"
        return super().structure_message(data)


class Server:
    """One that answers `textDocument/diagnostic`."""

    def __init__(self, command: list[str], options: dict[str, Any], settings: dict[str, Any] | None = None) -> None:
        self.client = LanguageClient("sealrun", "1", protocol_cls=Lenient)
        self.command, self.options = command, options
        self.on(lsp.WORKSPACE_CONFIGURATION, lambda asked: [(settings or {}).get(each.section) for each in asked.items])
        self.on(lsp.WINDOW_SHOW_MESSAGE, lambda shown: say(message=shown.message))
        for method in (
            lsp.CLIENT_REGISTER_CAPABILITY,
            lsp.CLIENT_UNREGISTER_CAPABILITY,
            lsp.WINDOW_WORK_DONE_PROGRESS_CREATE,
            lsp.WINDOW_LOG_MESSAGE,
            lsp.WORKSPACE_DIAGNOSTIC_REFRESH,
            "$/typescriptVersion",
        ):
            self.on(method, lambda _: None)
        self.on(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, lambda params: self.published(params))
        self.on(lsp.PROGRESS, lambda params: self.progressed(params))

    def on(self, method: str, handler: Any) -> None:
        self.client.feature(method)(handler)

    def published(self, params: lsp.PublishDiagnosticsParams) -> None:
        pass

    def progressed(self, params: lsp.ProgressParams) -> None:
        pass

    async def load(self, files: list[Path]) -> None:
        await self.client.start_io(*self.command)
        root = Path.cwd().as_uri()
        capabilities = lsp.ClientCapabilities(
            workspace=lsp.WorkspaceClientCapabilities(configuration=True, workspace_folders=True),
            text_document=lsp.TextDocumentClientCapabilities(
                diagnostic=lsp.DiagnosticClientCapabilities(dynamic_registration=True),
                publish_diagnostics=lsp.PublishDiagnosticsClientCapabilities(),
            ),
            window=lsp.WindowClientCapabilities(work_done_progress=True),
            experimental={"serverStatusNotification": True},
        )
        await self.client.initialize_async(
            lsp.InitializeParams(
                capabilities,
                root_uri=root,
                workspace_folders=[lsp.WorkspaceFolder(root, "project")],
                initialization_options=self.options,
            )
        )
        self.client.initialized(lsp.InitializedParams())
        for file in files:
            text = file.read_text(encoding="utf-8-sig", errors="replace")
            item = lsp.TextDocumentItem(file.as_uri(), LANGUAGES.get(file.suffix, "javascript"), 1, text)
            self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        await self.loaded(files)

    async def loaded(self, files: list[Path]) -> None:
        # A fault that is only this file's shows when it is asked for again.
        with suppress(Exception):
            await self.ask(files[0])

    async def ask(self, file: Path) -> Found:
        document = lsp.TextDocumentIdentifier(file.as_uri())
        report = await self.client.text_document_diagnostic_async(lsp.DocumentDiagnosticParams(document))
        return plain(report.items)


class Gopls(Server):
    """It reads a package's imports when it is first asked about that package."""

    async def loaded(self, files: list[Path]) -> None:
        firsts = {file.parent: file for file in files}.values()
        await within(SECONDS_TO_LOAD * 3 // 4, asyncio.gather(*map(self.ask, firsts), return_exceptions=True))


class TypeScript(Server):
    """It publishes in instalments with no sign of the last, so each kind is asked for."""

    async def ask(self, file: Path) -> Found:
        found = []
        for kind in ("syntactic", "semantic", "suggestion"):
            arguments = [f"{kind}DiagnosticsSync", {"file": file.as_uri()}]
            params = lsp.ExecuteCommandParams("typescript.tsserverRequest", arguments)
            found += [
                {
                    "line": each["start"]["line"],
                    "severity": {"error": 1, "warning": 2}.get(each["category"], 4),
                    "code": f"TS{each['code']}",
                    "message": each["text"],
                }
                for each in (await self.client.workspace_execute_command_async(params))["body"]
            ]
        return found


class RustAnalyzer(Server):
    """It publishes what the project's own compiler says, and nothing for a clean file."""

    def __init__(self) -> None:
        # Its own analysis is of an older Rust than the project's, and would find errors that are none.
        off = {"enable": False}
        options = {"diagnostics": off, "procMacro": off, "cachePriming": off, "cargo": {"buildScripts": off}}
        # A check that it starts by itself may be cancelled, which looks like one that found nothing.
        options["checkOnSave"] = False
        super().__init__(["/usr/bin/rust-analyzer"], options, {"rust-analyzer": options})
        self.found: dict[str, Found] = {}
        self.ready, self.done = asyncio.Event(), asyncio.Event()
        self.fault = ""
        self.on("experimental/serverStatus", lambda params: self.reported(params))

    def reported(self, status: Any) -> None:
        if status.health == "error" and "Failed to load workspaces" in status.message:
            self.fault = status.message
        if status.quiescent:
            self.ready.set()

    def published(self, params: lsp.PublishDiagnosticsParams) -> None:
        self.found[to_fs_path(params.uri) or ""] = plain(params.diagnostics)

    def progressed(self, params: lsp.ProgressParams) -> None:
        if "flycheck" in str(params.token) and params.value["kind"] == "end":
            self.done.set()

    async def loaded(self, files: list[Path]) -> None:
        await self.ready.wait()
        if self.fault:
            raise RuntimeError(self.fault)
        self.client.protocol.notify("rust-analyzer/runFlycheck", {"textDocument": None})
        await self.done.wait()
        # The last diagnostics follow the sign of the end, and come before the answer to a later request.
        await self.client.text_document_folding_range_async(
            lsp.FoldingRangeParams(lsp.TextDocumentIdentifier(files[0].as_uri()))
        )

    async def ask(self, file: Path) -> Found:
        return self.found.get(str(file), [])


def server_named(name: str) -> Server:
    if name == "pyright":
        command = [NODE, "/opt/pyright/bin/pyright-langserver", "--stdio"]
        return Server(command, {}, {"python": {"pythonPath": shutil.which("python3")}})
    if name == "gopls":
        return Gopls(["/opt/gopls/bin/gopls"], {"pullDiagnostics": True})
    if name == "rust-analyzer":
        return RustAnalyzer()
    spare = f"/opt/{name}/lib/node_modules/typescript/lib"
    options = {"disableAutomaticTypingAcquisition": True, "tsserver": {"fallbackPath": spare}}
    return TypeScript([NODE, f"/opt/{name}/bin/{name}", "--stdio"], options)


async def within(seconds: int, request: Awaitable[Any]) -> tuple[Any, str | None]:
    try:
        return await asyncio.wait_for(request, seconds), None
    except TimeoutError:
        return None, f"no answer in {seconds} s"
    except Exception as error:
        return None, str(error) or repr(error)


async def ask_all(server: Server, names: list[str]) -> None:
    files = [Path(os.path.abspath(name)) for name in names]  # noqa: PTH100
    _, stopped = await within(SECONDS_TO_LOAD, server.load(files))
    misses = 0
    for name, file in zip(names, files, strict=True):
        found, trouble = (None, stopped) if stopped else await within(SECONDS_A_REQUEST, server.ask(file))
        for each in found or ():
            say(file=name, **each)
        say(file=name, answered=not trouble, trouble=trouble)
        misses = misses + 1 if trouble else 0
        stopped = stopped or (trouble if misses == MOST_TIME_OUTS else None)


async def main() -> None:
    await ask_all(server_named(sys.argv[1]), sys.argv[2:])
    os._exit(0)  # the sandbox ends the server, which may be past answering


if __name__ == "__main__":
    asyncio.run(main())
