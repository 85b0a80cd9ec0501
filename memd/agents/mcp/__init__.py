"""`memd mcp`. The SDK takes a second to import and 50 MB to hold, so connections share one copy.

    agent ── stdio ── relay ── socket ── host (the SDK; one for all relays)
                        └───── socket ── daemon

The host only speaks the protocol. A tool runs in the relay, which has its agent's folder and
environment, and which remembers enough to go on with another host.
"""
