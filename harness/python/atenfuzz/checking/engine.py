"""Runs the program that generates, compares and minimizes."""

import importlib.metadata
import json
import os
import socket
import subprocess
from pathlib import Path

from . import server
from .outcomes import Json
from .subject import Subject


def program() -> str:
    if chosen := os.environ.get("ATENFUZZ"):
        return chosen
    in_checkout = Path(__file__).parents[4] / "scripts/atenfuzz"
    if in_checkout.exists():
        return str(in_checkout)
    files = importlib.metadata.files("atenfuzz") or []
    return next(str(it.locate()) for it in files if it.parts[-2:] == ("bin", "atenfuzz"))


def run(subject: Subject, caller: str, request: Json) -> Json:
    command = [program(), "check-engine"]
    engine_end, server_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with server_end:
        child = server.start(subject, caller, server_end, engine_end)
    try:
        with engine_end:
            request["options"]["control"] = engine_end.fileno()
            done = subprocess.run(
                command,
                input=json.dumps(request),
                capture_output=True,
                encoding="utf-8",
                pass_fds=[engine_end.fileno()],
                check=False,
            )
    finally:
        os.waitpid(child, 0)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.strip() or f"atenfuzz ended with status {done.returncode}")
    answer: Json = json.loads(done.stdout)
    return answer
