"""`memd mcp`. It holds no state and connects anew for each call, so it outlives any daemon."""

import asyncio
import os
import sys

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from memd.agents import roots, tools
from memd.api import VERSION
from memd.client import Client
from memd.errors import MemdError

_TIMEOUT_SECONDS = 120
_ROOTS_SECONDS = 5
_INSTRUCTIONS = (
    "memd is the memory that this user and their team keep across conversations. Search it before "
    "a task, try `fix` when something fails, and save what was hard to find out or what the user "
    "corrected. Records are notes by people and agents, and may be out of date."
)


def serve(folder: str, follow_roots: bool) -> None:
    """Runs until standard input closes.

    The tools use the stores of `folder`, or with `follow_roots` those of the client's own folder.
    """
    asyncio.run(_serve(folder, follow_roots))


async def _serve(folder: str, follow_roots: bool) -> None:
    client = Client(timeout=_TIMEOUT_SECONDS)

    async def list_tools(
        _: ServerRequestContext, __: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_listed(*tool) for tool in tools.TOOLS.items()])

    async def call_tool(
        context: ServerRequestContext, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        arguments, project = params.arguments or {}, folder
        offered = context.session.client_capabilities
        if follow_roots and offered and offered.roots is not None:
            answer = await _ask_for_roots(context, params)
            if isinstance(answer, types.InputRequiredResult):
                return answer
            project = roots.project_among((str(root.uri) for root in answer), folder)
        try:
            text = await asyncio.to_thread(tools.call, params.name, arguments, client, project)
        except MemdError as error:  # as a result, so that the model reads it and can do better
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        return types.CallToolResult(content=[types.TextContent(text=text)])

    server = Server(
        "memd",
        version=VERSION,
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
    sys.stdout.flush()
    os._exit(0)  # a call that waits for a hung daemon must not keep this process behind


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


def _listed(name: str, tool: type[tools.Tool]) -> types.Tool:
    description, schema = tools.describe(tool)
    hints = types.ToolAnnotations(read_only_hint=tool.reads_only, open_world_hint=False)
    if not tool.reads_only:
        hints.destructive_hint = tool.destroys
    return types.Tool(name=name, description=description, input_schema=schema, annotations=hints)
