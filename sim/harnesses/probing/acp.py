"""The Agent Client Protocol, by which an editor talks to a harness."""

import json
from subprocess import Popen
from typing import Any


def ask(process: Popen[str], method: str, **params: Any) -> dict[str, Any]:
    """Call a method and return its result, which is empty if it failed."""
    assert process.stdin and process.stdout
    call = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
    print(json.dumps(call), file=process.stdin, flush=True)
    for line in process.stdout:
        if f'"id":"{method}"' in line:
            return dict(json.loads(line).get("result", {}))
    return {}
