"""A Python library as a contender of a benchmark, which starts this and sends it requests (peers/python.hpp).

    serve.py DEVICE THREADS [PROCESSOR...]

A request is a line of words with tabs between them. Its reply is a line: "ok" and any answer, or else what went wrong.

    open LIBRARY            comes first, and answers with the version
    array TYPE BYTES N...   an input, whose bytes follow
    load OPERATION WORD...  takes the inputs, and runs once
    run                     replies once the device has finished
    time SECONDS            runs for so long, and answers with the seconds of one run
    read TYPE...            the bytes of the results follow
"""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
import time
from typing import Any

from arrays import DEVICE, Array, Fetch, Loader, Run, bytes_of

# Each library's module, and this folder's module for it.
LIBRARIES = {
    "PyTorch": ("torch", "with_torch"),
    "cuDNN": ("torch", "with_torch"),
    "FlashAttention-2": ("flash_attn", "with_torch"),
    "FlashAttention-3": ("flash_attn_interface", "with_torch"),
    "flash-kmeans": ("flash_kmeans", "with_torch"),
    "scikit-learn": ("sklearn", "with_numpy"),
    "FAISS": ("faiss", "with_numpy"),
    "SciPy": ("scipy", "with_numpy"),
}


class Server:
    def __init__(self) -> None:
        self.loaders: dict[str, Loader] = {}
        self.inputs: list[Array] = []
        self.loaded: Run | None = None
        self.fetch: Fetch = tuple
        self.payload = b""

    def open(self, library: str) -> str:
        module, adapter_name = LIBRARIES[library]
        if importlib.util.find_spec(module) is None:
            raise ImportError("not installed")
        self.adapter: Any = importlib.import_module(adapter_name)
        self.loaders = self.adapter.LOADERS[library]
        return str(self.adapter.start(library, importlib.import_module(module), int(sys.argv[2])))

    def array(self, type_name: str, size: str, *extents: str) -> None:
        self.inputs.append(Array(type_name, tuple(map(int, extents)), bytearray(sys.stdin.buffer.read(int(size)))))

    def load(self, operation: str, *words: str) -> None:
        inputs, self.inputs, self.loaded, self.fetch = self.inputs, [], None, tuple
        self.loaded = self.loaders[operation](*inputs, *words)
        self.run()

    def run(self) -> None:
        assert self.loaded is not None
        self.fetch = tuple  # so that the last results' memory can be used again
        self.fetch = self.loaded()
        if DEVICE == "cuda":
            self.adapter.torch.cuda.synchronize()

    def time(self, seconds: str) -> str:
        start, runs, least = time.perf_counter(), 0, float(seconds)
        while runs == 0 or time.perf_counter() - start < least:
            self.run()
            runs += 1
        return repr((time.perf_counter() - start) / runs)

    def read(self, *types: str) -> None:
        self.payload = b"".join(map(bytes_of, self.fetch(), types))


def main() -> None:
    # A parent that binds its threads hands down one processor, and a thread pool sizes itself when it is loaded.
    if sys.argv[3:]:
        os.sched_setaffinity(0, map(int, sys.argv[3:]))
    # The parent cannot see these threads spin, so they must be asleep within its shortest wait.
    os.environ["KMP_BLOCKTIME"] = "5"
    os.environ["OMP_NUM_THREADS"] = sys.argv[2]
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints is no reply

    server = Server()
    for line in sys.stdin.buffer:
        request, *words = os.fsdecode(line).rstrip("\n").split("\t")
        try:
            reply = "ok " + (getattr(server, request)(*words) or "")
        except Exception as problem:  # each library has its own
            reply = " ".join((str(problem) or type(problem).__name__).split())
        replies.write(reply.encode(errors="replace") + b"\n")
        replies.write(server.payload)
        replies.flush()
        server.payload = b""


if __name__ == "__main__":
    main()
