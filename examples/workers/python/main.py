"""A worker that keeps notes in a file. docs/workers.md shows how to run it."""

import asyncio
import logging
import os
from pathlib import Path

import bus
from worker import Call, Tool, ToolError, Worker

NOTES = Path("notes.txt")


async def add_note(call: Call) -> str:
    def append() -> None:
        with NOTES.open("a") as file:
            file.write(call["arguments"]["text"] + "\n")

    await asyncio.to_thread(append)
    return "noted"


async def read_notes(_: Call) -> str:
    try:
        return await asyncio.to_thread(NOTES.read_text)
    except FileNotFoundError:
        raise ToolError("there are no notes yet") from None


async def wait(call: Call) -> str:
    await asyncio.sleep(call["arguments"]["seconds"])
    return "waited"


TOOLS = [
    Tool(
        "add_note",
        "Adds a note.",
        {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
        add_note,
    ),
    Tool("read_notes", "Returns all notes.", {"type": "object"}, read_notes, idempotent=True),
    Tool(
        "wait",
        "Waits for some seconds.",
        {"type": "object", "properties": {"seconds": {"type": "number"}}, "required": ["seconds"]},
        wait,
        idempotent=True,
    ),
]


async def main() -> None:
    timeout = float(os.environ.get("NOTES_TIMEOUT", "60"))
    await Worker(await bus.connect(), "notes", TOOLS, timeout).serve()


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    asyncio.run(main())
