"""Prints the hooks that Codex knows of, as its own `/hooks` gets them. Takes the program's path."""

import json
import subprocess
import sys

MESSAGES = [
    {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "tests", "version": "1"}}},
    {"method": "initialized"},
    {"id": 2, "method": "hooks/list", "params": {}},
]

if __name__ == "__main__":
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.argv[1], "app-server"], **pipes) as server:
        print(*map(json.dumps, MESSAGES), sep="\n", file=server.stdin, flush=True)
        answer = next(each for each in map(json.loads, server.stdout) if each.get("id") == 2)
    json.dump(answer["result"]["data"][0]["hooks"], sys.stdout)
