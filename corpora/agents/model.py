"""A model that follows a script, behind OpenAI's chat API on this machine's loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from corpora.agents.shop import REFUSE, SCRIPTS

NAME = "openai/scripted-1"
SUBMIT = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT && git diff"


def reply(agent: str, step: int, command: str | None) -> dict[str, Any]:
    """The message that makes this agent run `command`, or finish if there is none."""
    if agent == "mini-1":
        return {"content": f"Next:\n\n```bash\n{command or SUBMIT}\n```"}
    if agent == "terminus":
        typed = [{"keystrokes": f"{line}\n", "duration": 8} for line in ("cd /testbed", command) if command]
        return {"content": json.dumps({"analysis": "", "plan": "", "commands": typed, "task_complete": not command})}
    calls = {
        "mini-2": ("bash", {"command": command or SUBMIT}),
        "inspect": ("bash", {"command": f"cd /testbed; {command}"}) if command else ("submit", {"answer": "Done."}),
        "openhands": ("terminal", {"command": command}) if command else ("finish", {"message": "Done."}),
    }
    name, arguments = calls[agent]
    call = {"id": f"call_{step}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return {"content": "", "tool_calls": [call]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"]
        script = next(script for instance, script in SCRIPTS.items() if f"{instance}: " in json.dumps(messages))
        step = sum(message["role"] == "assistant" for message in messages)
        command = script[step] if step < len(script) else None
        message = {"role": "assistant", **reply(self.path.split("/")[1], step, command)}
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        choices = [{"index": 0, "message": message, "finish_reason": "stop"}]
        answer = {"id": f"reply-{step}", "object": "chat.completion", "model": "scripted-1", "created": step + 1}
        refusal = {"error": {"message": "The key is revoked.", "type": "authentication_error"}}
        body = json.dumps(refusal if command == REFUSE else {**answer, "choices": choices, "usage": usage}).encode()
        self.send_response(401 if command == REFUSE else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def serve(agent: str) -> str:
    """Start the model, and give the address at which it talks as this agent expects."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/{agent}/v1"
