"""Playing a person and an agent who talk in one folder."""

RULE = "never use Thread.sleep in tests, use the virtual clock"


class Talk:
    def __init__(self, home, folder):
        self.home, self.folder = home, folder

    def event(self, kind, text="", conversation="one", **more):
        place = {"cwd": str(self.folder), "conversation": conversation}
        return self.home.call("agent.event", kind=kind, text=text, **place, **more)["text"]

    def prompt(self, text, conversation="one", **more):
        """Gives the nudge, if there is one."""
        lines = self.event("prompt", text, conversation, **more).splitlines()
        return next((line for line in lines if line.startswith("Note from memd: ")), None)

    def turn(self, text, conversation="one", **more):
        nudge = self.prompt(text, conversation, **more)
        self.event("reply", "Done.", conversation)
        self.home.settle()
        return nudge

    def save(self, name, body, **more):
        return self.home.client.write(name, name, body, cwd=str(self.folder), **more)

    def items(self):
        listed = self.home.settle().call("review.list")["items"]
        return [item for item in listed if item["kind"] == "suggestion"]

    def suggested(self):
        return {item["suggestion"]["text"]: item["suggestion"]["count"] for item in self.items()}

    def records(self):
        entries = self.home.call("list", all=True)["entries"]
        return [self.home.client.get(entry["id"]) for entry in entries]
