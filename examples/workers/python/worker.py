"""The work loop of a reel tool worker, as docs/worker-protocol.md describes it. Copy it with bus.py."""

import asyncio
import contextlib
import json
import logging
import secrets
import signal
import socket
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NotRequired, TypedDict

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg

import bus

PROTOCOL = 1
MAX_RESULT = 16 << 20
LAST_WORDS = 20  # how many seconds a draining worker tries to reach a kernel

log = logging.getLogger("worker")


class Ref(TypedDict):
    session_id: str
    seq: int
    attempt: int


class Call(TypedDict):
    tool: str
    arguments: dict[str, Any]  # the kernel has checked them against the tool's schema
    key: str
    session_id: str
    idempotent: NotRequired[bool]
    user: NotRequired[str]


class Work(Ref):
    v: int
    partition: int
    again: NotRequired[bool]
    tool: NotRequired[Call]


class Refusal(TypedDict):
    code: str
    message: str


class Receipt(TypedDict, total=False):
    error: Refusal
    work: Work


type Report = Mapping[str, object]


class ToolError(Exception):
    """A tool's answer that something is wrong, for the model to read. Any other exception means no answer."""


class RefusedError(Exception):
    """The kernel's final no to a report."""

    def __init__(self, refusal: Refusal) -> None:
        super().__init__(refusal["message"])
        self.code = refusal["code"]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, object]
    run: Callable[[Call], Awaitable[str]]
    """It must not block the event loop, which carries the heartbeat: use asyncio.to_thread."""
    idempotent: bool = False


class Job:
    """One delivery of work."""

    def __init__(self, worker: Worker, work: Work) -> None:
        self.worker, self.work = worker, work
        self.ref = Ref(session_id=work["session_id"], seq=work["seq"], attempt=work["attempt"])
        self.nonce = secrets.token_hex(8)
        self.task = asyncio.create_task(self.run())

    async def run(self) -> None:
        try:
            report = await self.attempt()
            try:
                await self.ask(report)
            except RefusedError as refused:
                if refused.code != "invalid":
                    raise
                await self.ask(failed("plugin", f"its answer cannot be stored: {refused}"))
        except RefusedError as refused:
            if refused.code != "closed":  # which is routine: the call is over, or another worker has it
                log.error("a report was refused: %s", refused)

    async def attempt(self) -> Report:
        call = self.work.get("tool") or (await self.ask({"fetch": {}}))["work"]["tool"]
        tool = self.worker.tools.get(call["tool"])
        if tool is None:
            return failed("unserved", f"its worker no longer offers the tool {call['tool']}", not_run=True)
        if not (tool.idempotent and call.get("idempotent")):
            await self.ask({"claim": True})
            if call.get("idempotent") and self.work.get("again"):
                return failed("lost", "another worker may have run it, and this one holds the tool to be unsafe")
        return await self.invoke(tool, call)

    async def invoke(self, tool: Tool, call: Call) -> Report:
        log.info("running %s", tool.name)
        started_at, is_error = now(), False
        try:
            async with asyncio.timeout(self.worker.timeout):
                content = await tool.run(call)
        except ToolError as error:
            content, is_error = str(error), True
        except TimeoutError:
            return failed("timeout", f"no answer within {self.worker.timeout:g}s", retryable=True)
        except Exception as error:
            log.exception("%s broke", tool.name)
            return failed("plugin", f"{error!r:.4000}")
        if len(content) > MAX_RESULT:
            content, is_error = "The tool ran, but its result is larger than the limit of 16 MiB.", True
        return {"result": {"content": content, "is_error": is_error, "started_at": started_at, "ended_at": now()}}

    async def ask(self, report: Report) -> Receipt:
        """Repeats a report until a kernel answers it."""
        subject, patience = f"reel.from.tool.{self.worker.name}.{self.work['partition']}", 2.0
        while True:
            try:
                reply = await bus.request(
                    self.worker.client, subject, {**self.ref, "nonce": self.nonce, **report}, patience
                )
            except TimeoutError, nats.errors.Error:
                reply, patience = b"", patience * 1.25
            if reply:
                receipt: Receipt = json.loads(reply)
                if "error" not in receipt:
                    return receipt
                if receipt["error"]["code"] != "unavailable":
                    raise RefusedError(receipt["error"])
            await asyncio.sleep(0.25)


class Worker:
    """Serves tools under one plugin name, which is what an agent lists."""

    def __init__(self, client: Client, name: str, tools: Sequence[Tool], timeout: float = 60, retries: int = 2) -> None:
        self.client, self.name, self.timeout, self.retries = client, name, timeout, retries
        self.tools = {tool.name: tool for tool in tools}
        self.id, self.state = secrets.token_hex(8), ""
        self.jobs: dict[tuple[str, int, int], Job] = {}

    async def serve(self) -> None:
        """Serves until SIGTERM or Ctrl-C, and then finishes the calls that have started."""
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await self.client.subscribe(f"reel.to.tool.{self.name}.abort", cb=self.on_abort)
        await self.client.subscribe("reel.rollcall", cb=self.on_roll_call)
        queue = await self.client.subscribe(f"reel.to.tool.{self.name}.work.any", "workers", self.on_work)
        heart = asyncio.create_task(self.keep_beating())
        log.info("serving %s", self.name)
        await stop.wait()

        await self.enter("draining")
        with contextlib.suppress(nats.errors.Error):
            await queue.drain()  # type: ignore[no-untyped-call]
        if self.jobs:
            await asyncio.wait([job.task for job in self.jobs.values()], timeout=self.timeout + LAST_WORDS)
        heart.cancel()
        await self.enter("gone")
        await self.client.close()

    async def on_work(self, message: Msg) -> None:
        work: Work = json.loads(message.data)
        if work["v"] != PROTOCOL:
            log.error("cannot read work of protocol version %s", work["v"])
        elif (key := key_of(work)) not in self.jobs:
            self.jobs[key] = Job(self, work)
            self.jobs[key].task.add_done_callback(lambda _: self.jobs.pop(key))

    async def on_abort(self, message: Msg) -> None:
        if job := self.jobs.get(key_of(json.loads(message.data))):
            job.task.cancel()
            log.info("aborted a call")

    async def on_roll_call(self, _: Msg) -> None:
        await self.beat()

    async def enter(self, state: str) -> None:
        self.state = state
        await self.beat()

    async def keep_beating(self) -> None:
        while True:
            await self.beat()
            await asyncio.sleep(1)

    async def beat(self) -> None:
        beat = {
            "v": PROTOCOL,
            "worker": self.id,
            "host": socket.gethostname(),
            "use": self.name,
            "version": "1",
            "timeout": f"{self.timeout:f}s",
            "retries": self.retries,
            "tools": [
                {"name": t.name, "description": t.description, "parameters": t.parameters, "idempotent": t.idempotent}
                for t in self.tools.values()
            ],
            "state": self.state,
            "running": [job.ref for job in self.jobs.values()],
        }
        if self.client.is_connected:  # else it would wait in a buffer, and arrive stale
            with contextlib.suppress(nats.errors.Error):
                await bus.send(self.client, f"reel.from.tool.{self.name}.beat", beat)


def key_of(ref: Ref) -> tuple[str, int, int]:
    return ref["session_id"], ref["seq"], ref["attempt"]


def failed(kind: str, message: str, *, retryable: bool = False, not_run: bool = False) -> Report:
    return {"failed": {"error": {"kind": kind, "message": message, "retryable": retryable, "not_run": not_run}}}


def now() -> str:
    return datetime.now(UTC).isoformat()
