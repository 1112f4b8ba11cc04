"""`segue check` loads only what the file needs."""

import subprocess
import sys
from pathlib import Path

CLIENTS = {"aiohttp", "httpcore2", "httpx", "httpx2", "huggingface_hub", "mcp", "openai"}
SERVER = {"fastapi", "sqlalchemy", "websockets"}
ENCODER = {"onnxruntime", "tokenizers", "segue.routing.encoder"}
PARSERS = {"jsonschema", "markdown_it", "pypdf"}


def imported_by_check(text):
    Path("a.yaml").write_text(text)
    command = [sys.executable, "-X", "importtime", "-m", "segue", "check", "a.yaml"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in report.splitlines()}


def test_a_small_agent_loads_no_client_server_or_encoder():
    modules = imported_by_check("stages:\n  main:\n    instructions: Help.\n    greeting: Hello.")
    assert "segue.formats" in modules
    assert not modules & (CLIENTS | SERVER | ENCODER | PARSERS)


def test_an_http_tool_is_checked_without_an_http_client():
    modules = imported_by_check("tools:\n  status:\n    http: http://127.0.0.1/status")
    assert "jsonschema" in modules
    assert not modules & (CLIENTS | SERVER | ENCODER)
