"""The child process that runs llama.cpp's server.

It reads its configuration, key included, as a line of JSON on stdin, and answers with one on
stdout. It exits when stdin closes, which happens however the parent dies.
"""

import ctypes
import json
import os
import signal
import sys
import threading
from typing import Any

PR_SET_PDEATHSIG = 1


def main() -> None:
    config = json.loads(sys.stdin.readline())
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever the library prints must not be taken for the answer.
    facts = _read_facts(config["path"])
    context = min(config["context_tokens"], facts["context_tokens"] or config["context_tokens"])
    on_gpu = _has_gpu()
    server = _serve(config, context, on_gpu)
    facts |= {"url": server.listening_address, "context_tokens": context, "on_gpu": on_gpu}
    if sys.platform == "linux":  # If it is paused when the parent dies, it must wake to exit.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGCONT)
    print(json.dumps(facts), file=answer, flush=True)
    threading.Event().wait()


def _exit_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


def _read_facts(path: str) -> dict[str, Any]:
    import gguf

    fields = gguf.GGUFReader(path).fields

    def value(name: str) -> Any:
        return fields[name].contents() if name in fields else None

    special = (gguf.TokenType.UNKNOWN, gguf.TokenType.CONTROL, gguf.TokenType.USER_DEFINED)
    tokens = fields["tokenizer.ggml.tokens"]
    kinds = value("tokenizer.ggml.token_type") or ()
    return {
        "control_tokens": [tokens.contents(i) for i, kind in enumerate(kinds) if kind in special],
        "context_tokens": value(f"{value('general.architecture')}.context_length"),
    }


def _has_gpu() -> bool:
    import xllamacpp

    return any("GPU" in str(device["type"].name) for device in xllamacpp.get_device_info())


def _serve(config: dict[str, Any], context: int, on_gpu: bool) -> Any:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = config["path"]
    params.chat_template = config["template"]
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [config["key"]]
    params.ui = params.endpoint_slots = False
    params.verbosity = 1  # Errors only: the higher levels can quote a prompt.
    # The slots share one pool, with room for every running request at its longest.
    params.kv_unified, params.cache_idle_slots = True, False
    params.n_parallel, params.n_ctx = config["slots"], context * config["running"]
    params.cache_ram_mib = 1024
    # A cancellation is seen only between batches, and a few cores gain little from larger ones.
    # The server aborts on a batch as small as 8.
    params.n_batch = params.n_ubatch = 512 if on_gpu else 16 if config["threads"] <= 4 else 32
    params.prefill_assistant = False
    params.enable_reasoning = 0  # A caller would hear it as silence.
    for cpu in (params.cpuparams, params.cpuparams_batch):
        cpu.n_threads, cpu.poll = config["threads"], 0
    return xllamacpp.Server(params)


if __name__ == "__main__":
    main()
