"""JSON messages of any size over NATS. See "Parts" in docs/worker-protocol.md."""

import asyncio
import json
import os
import secrets
import ssl
import time
from collections.abc import Awaitable, Callable, Mapping

import nats
from nats.aio.client import Client
from nats.aio.msg import Msg

PART_HEADER = "Reel-Part"
ROOM_FOR_HEADERS = 1024


async def connect() -> Client:
    """Connects to $REEL_NATS, and reconnects for as long as the process lives."""
    if not (urls := os.environ.get("REEL_NATS")):
        raise SystemExit("set REEL_NATS to the URL of a NATS server")
    authority = os.environ.get("REEL_NATS_CA")
    return await nats.connect(
        urls.split(",") if "," in urls else urls,
        user=os.environ.get("REEL_NATS_USER"),
        password=os.environ.get("REEL_NATS_PASSWORD"),
        token=os.environ.get("REEL_NATS_TOKEN"),
        tls=ssl.create_default_context(cafile=authority) if authority else None,
        max_reconnect_attempts=-1,
        reconnect_time_wait=0.25,
        ping_interval=5,
    )


async def send(client: Client, subject: str, body: Mapping[str, object], reply: str = "") -> None:
    """Publishes a body, in parts if it does not fit one message."""
    data = json.dumps(body).encode()
    size = min(client.max_payload, 1 << 20) - ROOM_FOR_HEADERS
    if len(data) <= size:
        await client.publish(subject, data, reply)
        return
    body_id, starts = secrets.token_hex(8), range(0, len(data), size)
    for index, start in enumerate(starts):
        headers = {PART_HEADER: f"{body_id} {index} {len(starts)}"}
        await client.publish(subject, data[start : start + size], reply if start == starts[-1] else "", headers)


async def request(client: Client, subject: str, body: Mapping[str, object], seconds: float) -> bytes:
    """Returns the whole reply, or nothing if nobody listens. Raises TimeoutError if it does not come."""
    inbox = client.new_inbox()
    replies = await client.subscribe(inbox)
    try:
        await send(client, subject, body, inbox)
        return await _join(replies.next_msg, time.monotonic() + seconds)
    finally:
        await asyncio.shield(replies.unsubscribe())


async def _join(next_message: Callable[[float], Awaitable[Msg]], deadline: float) -> bytes:
    """An inbox gets one reply, so its parts need no sorting. If one is lost, the wait times out."""
    parts: list[bytes] = []
    while True:
        message = await next_message(deadline - time.monotonic())
        parts.append(message.data)
        header = (message.headers or {}).get(PART_HEADER)
        if header is None or len(parts) == int(header.split()[2]):
            return b"".join(parts)
