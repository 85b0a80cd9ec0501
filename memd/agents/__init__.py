"""What coding agents talk to: the MCP server, hooks, and their wiring."""
