"""A reel plugin: it reads one JSON request a line, and prints one JSON answer a line."""

import json
import sys

TOOL: dict[str, object] = {
    "description": "Count the words in a text.",
    "parameters": {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
    "idempotent": True,  # so reel may retry a call
}
ignored: set[str] = set()

for line in sys.stdin.buffer:
    request = json.loads(line)
    result: dict[str, object] = {}  # all that "ping" and "stop" need
    if request["method"] == "start":
        ignored = {word.lower() for word in request["params"]["settings"].get("ignore", [])}
        result = {"tools": [TOOL]}
    elif request["method"] == "call":
        words: list[str] = request["params"]["arguments"]["text"].lower().split()
        result = {"content": str(sum(word not in ignored for word in words))}
    if "id" in request:  # "cancel" has none, and wants no answer
        print(json.dumps({"id": request["id"], "result": result}), flush=True)
