"""Running a stylesheet in a process of its own, which is stopped at the limits."""

import json
import os
import select
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from feedport.core.errors import BadFile

MOST_INPUT_BYTES = 32 << 20
MOST_OUTPUT_BYTES = 256 << 20
MOST_MEMORY_BYTES = 700 << 20
MOST_SECONDS = 120
WATCH_SECONDS = 0.01
REFUSED = 3
_LESS = "Send smaller files, or correct the stylesheet."


def failure(problem: str, at: str, remedy: str) -> BadFile:
    return BadFile(problem, at=at, remedy=remedy, status="xslt_failed")


def apply_stylesheet(xslt: str, source: BinaryIO | None, name: str, write: Callable[[bytes], object]) -> None:
    """With no source, the stylesheet is only compiled."""
    if source and os.fstat(source.fileno()).st_size > MOST_INPUT_BYTES:
        problem = f"the file is larger than the {MOST_INPUT_BYTES >> 20} MB that a stylesheet takes"
        raise failure(problem, name, "Send it in parts, or read it with the format xml, which takes any size.")
    order = {"xslt": xslt, "source": source and source.fileno(), "name": name, "seconds": MOST_SECONDS}
    command, pipe = [sys.executable, "-P", "-m", "feedport.formats.xml.stylesheet"], subprocess.PIPE
    files = [source.fileno()] if source else []
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, pass_fds=files) as child:
        try:
            said = _watch(child, json.dumps(order).encode(), name, write)
        except BaseException:
            child.kill()
            raise
    if child.returncode:
        raise _refusal(child.returncode, said, name)


def _watch(child: "subprocess.Popen[bytes]", order: bytes, name: str, write: Callable[[bytes], object]) -> bytes:
    """Pass on its output, and give the end of what else it says."""
    assert child.stdin is not None
    with suppress(BrokenPipeError), child.stdin:
        child.stdin.write(order)
    pipes, size, said = [pipe for pipe in (child.stdout, child.stderr) if pipe], 0, b""
    while pipes:
        if _memory(child.pid) > MOST_MEMORY_BYTES:
            raise failure(f"the stylesheet needs more than {MOST_MEMORY_BYTES >> 20} MB of memory", name, _LESS)
        for pipe in select.select(pipes, [], [], WATCH_SECONDS)[0]:
            if not (data := os.read(pipe.fileno(), 1 << 20)):
                pipes.remove(pipe)
            elif pipe is child.stderr:
                said = (said + data)[-(1 << 16) :]
            elif (size := size + len(data)) > MOST_OUTPUT_BYTES:
                raise failure(f"the stylesheet writes more than {MOST_OUTPUT_BYTES >> 20} MB", name, _LESS)
            else:
                write(data)
    return said


def _memory(process: int) -> int:
    """It is watched, not capped: where libxslt is denied memory, it may go on and leave text out."""
    try:
        return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except OSError:
        return 0


def _refusal(code: int, said: bytes, name: str) -> BadFile:
    if code == REFUSED:
        told = json.loads(said.splitlines()[-1])
        return BadFile(told["problem"], at=told["at"], remedy=told["remedy"], status=told["status"])
    if code == -signal.SIGXCPU:
        return failure(f"the stylesheet runs for more than {MOST_SECONDS} seconds", name, _LESS)
    return failure(f"the stylesheet's process ended with the code {code}", name, _LESS)
