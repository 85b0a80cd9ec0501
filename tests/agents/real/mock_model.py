"""A scripted model that speaks the four APIs which the agents use.

A script is a list of steps, and is chosen by a prompt that the conversation holds. A step is a list
of tool calls. After the last one the model says that it is done.
"""

import itertools
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DONE = "All done."
_TEXT_KEYS = ("text", "encrypted_content")  # Codex hands a subagent its task unread
_WRITING_SECONDS = 1
_numbers = itertools.count()


def _id(prefix):
    return f"{prefix}_{threading.get_native_id()}_{next(_numbers)}"


def _texts(content):
    """What was typed or injected, without the results of tools."""
    if isinstance(content, str):
        return [content]
    return [part[key] for part in content or () for key in _TEXT_KEYS if key in part]


class Anthropic:
    def has_tools(self, body):
        return bool(body.get("tools"))

    def prompts(self, body):
        return [t for m in body["messages"] if m["role"] == "user" for t in _texts(m["content"])]

    def events(self, calls):
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": "mock"}
        yield {"type": "message_start", "message": message | {"content": [], "usage": usage}}
        blocks = [
            (
                {"type": "tool_use", "id": _id("toolu"), "name": call["name"], "input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(call["arguments"])},
            )
            for call in calls
        ]
        if not calls:
            blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": DONE})]
        for index, (block, delta) in enumerate(blocks):
            if index:  # as a model does. Claude Code starts each call as soon as it is whole.
                time.sleep(_WRITING_SECONDS)
            yield {"type": "content_block_start", "index": index, "content_block": block}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        reason = "tool_use" if calls else "end_turn"
        yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
        yield {"type": "message_stop"}


class Responses:
    def has_tools(self, body):
        return bool(body.get("tools") or body["input"][0].get("tools"))

    def prompts(self, body):
        said = (item for item in body["input"] if item.get("role") != "assistant")
        return [text for item in said for text in _texts(item.get("content"))]

    def events(self, calls):
        response = {"id": _id("resp")}
        yield {"type": "response.created", "response": response}
        for call in calls:
            if "input" in call:
                item = call | {"type": "custom_tool_call"}
            else:
                item = call | {"type": "function_call", "arguments": json.dumps(call["arguments"])}
            yield {"type": "response.output_item.done", "item": item | {"call_id": _id("call")}}
        if not calls:
            content = [{"type": "output_text", "text": DONE}]
            item = {"type": "message", "role": "assistant", "id": _id("msg"), "content": content}
            yield {"type": "response.output_item.done", "item": item}
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        yield {"type": "response.completed", "response": response | {"usage": usage}}


class Gemini:
    def has_tools(self, body):
        return any(tool.get("functionDeclarations") for tool in body.get("tools", ()))

    def prompts(self, body):
        return [t for m in body["contents"] if m["role"] == "user" for t in _texts(m["parts"])]

    def events(self, calls):
        parts = [{"functionCall": {"name": c["name"], "args": c["arguments"]}} for c in calls]
        content = {"role": "model", "parts": parts or [{"text": DONE}]}
        yield {
            "candidates": [{"content": content, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 1, "totalTokenCount": 2},
        }


class ChatCompletions(Anthropic):
    def events(self, calls):
        functions = ({"name": c["name"], "arguments": json.dumps(c["arguments"])} for c in calls)
        tool_calls = [
            {"index": index, "id": _id("call"), "type": "function", "function": function}
            for index, function in enumerate(functions)
        ]
        delta = {"tool_calls": tool_calls} if calls else {"content": DONE}
        chunk = {"id": _id("chat"), "object": "chat.completion.chunk", "model": "mock"}
        yield chunk | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
        end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        yield chunk | {"choices": [end], "usage": usage}


_APIS = {
    "/v1/messages": Anthropic(),
    "/v1/responses": Responses(),
    ":streamGenerateContent": Gemini(),
    "/v1/chat/completions": ChatCompletions(),
}


class MockModel(ThreadingHTTPServer):
    def __init__(self, port, scripts):
        super().__init__(("127.0.0.1", port), _Handler)
        self.scripts = scripts
        self.requests = {prompt: [] for prompt in scripts}

    def calls_for(self, api, body):
        if not api.has_tools(body):  # a side request, such as for a title
            return []
        for text in reversed(api.prompts(body)):
            for prompt, steps in self.scripts.items():
                if prompt in text:
                    self.requests[prompt].append(json.dumps(body, ensure_ascii=False))
                    return steps.pop(0) if steps else []
        return []


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        data = self.rfile.read(int(self.headers["Content-Length"]))
        path = self.path.partition("?")[0]
        api = next((api for end, api in _APIS.items() if path.endswith(end)), None)
        if api is None:
            self.send_error(404)
            return
        calls = self.server.calls_for(api, json.loads(data))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api.events(calls):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
