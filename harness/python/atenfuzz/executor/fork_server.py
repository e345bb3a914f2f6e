"""Forks a process for each connection, as harness/execute/peer/fork_server.hpp describes."""

import contextlib
import ctypes
import fcntl
import json
import os
import resource
import signal
import socket
from collections.abc import Callable
from typing import NoReturn

from .guarded_memory import GuardedMemory
from .native_stack import native_stack

FATAL_SIGNALS = (signal.SIGSEGV, signal.SIGBUS, signal.SIGFPE, signal.SIGILL, signal.SIGABRT)
SA_SIGINFO = 4
PR_SET_PDEATHSIG = 1
#: The status of a process that asks to be replaced.
REPLACE_STATUS = 3

libc = ctypes.CDLL(None)
#: The third word of a `siginfo_t` is the address of a fault.
Handler = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.POINTER(ctypes.c_size_t), ctypes.c_void_p)
Answer = Callable[[bytes], str]
TOO_LARGE = {"outcome": "unsupported", "message": "it needs more memory than a call may take"}


class Action(ctypes.Structure):
    """`struct sigaction`."""

    _fields_ = (("handler", Handler), ("mask", ctypes.c_long * 16), ("flags", ctypes.c_long * 2))


def confine(scratch: int, lifeline: int, memory_mb: int) -> None:
    # The kernel kills this process when the other end closes, whatever it is stuck in.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    with contextlib.suppress(BlockingIOError):
        os.read(lifeline, 1)
        os._exit(0)  # it was closed already
    os.fchdir(scratch)
    null = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(null, stream)
    with open("/proc/self/statm") as statm:
        cap = int(statm.read().split()[5]) * resource.getpagesize() + (memory_mb << 20)
    for limit, wanted in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, cap)):
        soft, hard = resource.getrlimit(limit)
        if soft == resource.RLIM_INFINITY or wanted < soft:
            resource.setrlimit(limit, (wanted, hard))


def answer_with_guards(memory: GuardedMemory, answer: Answer, line: bytes) -> str:
    request = json.loads(line)
    memory.prepare(request.get("fill", 0), request.get("guard_in_front", False))
    reply = answer(line)
    return json.dumps({**json.loads(reply), "stray": ""}) if memory.has_stray_write() else reply


def serve_connection(connection: socket.socket, answer: Answer, guards: bool) -> None:
    def leave(status: int, **reply: object) -> NoReturn:
        connection.sendall(json.dumps(reply, separators=(",", ":")).encode() + b"\n")
        os._exit(status)

    def die(**report: object) -> NoReturn:
        leave(1, outcome="crash", **report)

    def run_out_of_memory() -> NoReturn:
        leave(REPLACE_STATUS, **TOO_LARGE)

    memory = GuardedMemory(run_out_of_memory) if guards else None
    # Python's own handlers would run only once the faulting code had returned.
    handler = Handler(
        lambda number, details, _: die(
            signal=number,
            guard=bool(memory and number == signal.SIGSEGV and memory.is_guard(details[2])),
            stack=native_stack(),
        )
    )
    for number in FATAL_SIGNALS:
        libc.sigaction(number, ctypes.byref(Action(handler, flags=(SA_SIGINFO, 0))), None)
    try:
        for line in connection.makefile("rb"):
            try:
                text = answer_with_guards(memory, answer, line) if memory else answer(line)
                reply = f"{text}\n".encode()
            except MemoryError:
                # The call's own errors are in its reply. Here its result fitted, but not as text.
                reply = f"{json.dumps(TOO_LARGE)}\n".encode()
            connection.sendall(reply)
            if memory and memory.is_full():
                os._exit(REPLACE_STATUS)
    except RuntimeError as error:
        # LibTorch fails at a plain step, such as giving a tensor's layout, after a stray write.
        die(signal=signal.SIGABRT, between_calls=True, message=str(error))
    except Exception as error:
        connection.sendall(json.dumps({"error": f"atenfuzz failed: {error!r}"}).encode() + b"\n")


def continue_in_children() -> None:
    """Returns in one child after another, for as long as each asks to be replaced."""
    while (child := os.fork()) != 0:
        if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != REPLACE_STATUS:
            os._exit(0)
    libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def reap(options: int) -> None:
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, options)[0] != 0:
            pass


def serve(control: int, memory_mb: int, answer: Answer, guards: bool = False) -> NoReturn:
    native_stack()  # loads the unwinder, which a handler cannot safely do
    requests = socket.socket(fileno=control)
    while descriptors := socket.recv_fds(requests, 1, 3)[1]:
        connection, lifeline, scratch = descriptors
        if os.fork() == 0:
            try:
                requests.close()
                confine(scratch, lifeline, memory_mb)
                if guards:
                    continue_in_children()
                serve_connection(socket.socket(fileno=connection), answer, guards)
            finally:
                os._exit(0)
        for descriptor in descriptors:
            os.close(descriptor)
        reap(os.WNOHANG)
    reap(0)
    os._exit(0)
