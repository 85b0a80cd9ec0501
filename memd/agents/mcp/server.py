"""One relay's connection, served by the SDK."""

import asyncio
import socket
import sys
from contextlib import suppress
from typing import Any, cast

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from memd.agents.mcp import frames
from memd.api import Json

_ROOTS_SECONDS = 5


class Channel:
    """The host's end of a link. To the SDK, it is standard input and output."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._messages: asyncio.Queue[str | None] = asyncio.Queue()
        self._outcomes: dict[str, asyncio.Future[Json]] = {}

    @classmethod
    async def over(cls, link: socket.socket) -> "Channel":
        return cls(*await asyncio.open_unix_connection(sock=link, limit=sys.maxsize))

    async def receive(self) -> Json | None:
        with suppress(OSError):
            return frames.decode(await self._reader.readline())
        return None

    def send(self, kind: str, **keys: object) -> None:
        if not self._writer.is_closing():
            self._writer.write(frames.encode(kind, **keys))

    def close(self) -> None:
        self._writer.close()

    async def sort_frames(self) -> None:
        """Reads until the relay is gone."""
        while frame := await self.receive():
            if frame["kind"] == "message":
                self._messages.put_nowait(frame["text"])
            elif (awaited := self._outcomes.get(frame["id"])) and not awaited.done():
                awaited.set_result(frame)
        self._messages.put_nowait(None)

    async def run_tool(self, id: str, roots: list[str]) -> Json:
        outcome = self._outcomes[id] = asyncio.Future()
        self.send("run", id=id, roots=roots)
        try:
            return await outcome
        finally:
            self._outcomes.pop(id, None)

    def __aiter__(self) -> "Channel":
        return self

    async def __anext__(self) -> str:
        if (text := await self._messages.get()) is None:
            raise StopAsyncIteration
        return text

    async def write(self, text: str) -> None:
        self.send("message", text=text)

    async def flush(self) -> None:
        with suppress(OSError):  # `sort_frames` sees the end too
            await self._writer.drain()


def serve_alone(link: socket.socket) -> None:
    """For a relay that can reach no host, in a thread of its own."""

    async def serve_link() -> None:
        channel = await Channel.over(link)
        if hello := await channel.receive():
            await serve(channel, hello)

    with link:
        asyncio.run(serve_link())


async def serve(channel: Channel, hello: Json) -> None:
    """All that differs between connections comes from `hello`."""

    async def list_tools(
        _: ServerRequestContext, __: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[*map(types.Tool.model_validate, hello["tools"])])

    async def call_tool(
        context: ServerRequestContext, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        roots = []
        offered = context.session.client_capabilities
        if hello["follow_roots"] and offered and offered.roots is not None:
            answer = await _ask_for_roots(context, params)
            if isinstance(answer, types.InputRequiredResult):
                return answer
            roots = [str(root.uri) for root in answer]
        outcome = await channel.run_tool(str(context.request_id), roots)
        text = types.TextContent(text=outcome["text"])
        return types.CallToolResult(content=[text], is_error=outcome["failed"])

    server = Server(
        "memd",
        version=hello["version"],
        instructions=hello["instructions"],
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    channel.send("welcome")
    # The SDK's own files would take a thread each to wait in, of which it has 40.
    file = cast(Any, channel)
    async with asyncio.TaskGroup() as tasks, stdio_server(file, file) as (incoming, outgoing):
        tasks.create_task(channel.sort_frames())
        await server.run(incoming, outgoing, server.create_initialization_options())


async def _ask_for_roots(
    context: ServerRequestContext, params: types.CallToolRequestParams
) -> list[types.Root] | types.InputRequiredResult:
    """Asks at each call, since a window's folders can change."""
    request = types.ListRootsRequest()
    if context.session.can_send_request:
        try:
            listed = await context.session.send_request(
                request, types.ListRootsResult, _ROOTS_SECONDS
            )
        except (MCPError, ValueError):  # some clients offer roots, and then give none
            return []
        return listed.roots
    # In the newer protocol, the client repeats its call with the answer.
    if params.input_responses is None:
        return types.InputRequiredResult(input_requests={"roots": request})
    answer = params.input_responses.get("roots")
    return answer.roots if isinstance(answer, types.ListRootsResult) else []
