"""A model that calls the tool that the user names, a tool that calls a capability, its provider and an observer."""

import json
import sys


def send(**message: object) -> None:
    print(json.dumps(message), flush=True)


settings: dict[str, str] = {}
for line in sys.stdin:
    request = json.loads(line)
    method, params, this = request["method"], request.get("params", {}), request.get("id")
    if method == "start":
        settings = params["settings"]
        print("starting with", settings, file=sys.stderr)
        send(id=this, result={"tools": [{"name": "open"}, {"name": "crash"}]})
    elif method == "generate" and params["messages"][-1]["role"] == "user":
        send(id=this, result={"calls": [{"name": params["messages"][-1]["content"], "arguments": "{}"}]})
    elif method == "generate":
        text: str = params["messages"][-1]["content"]
        send(method="delta", request=this, params={"text": text})
        send(id=this, result={"text": text})
    elif method == "call" and params["tool"] == "crash":
        sys.exit("the clerk has left")
    elif method == "call":
        send(method="emit", request=this, params={"name": "asking"})
        send(id="mine", method="capability", request=this, params={"name": "unlock"})
        send(id=this, result=json.loads(next(sys.stdin))["result"])
    elif method == "provide":
        send(id=this, result={"content": "opened with " + settings["key"]})
    elif method == "observe":
        for event in params["events"]:
            print("observed", event["type"], file=sys.stderr)
        send(id=this, result={})
    elif this is not None:
        send(id=this, result={})
