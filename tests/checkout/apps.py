"""A repository of code, and a user who keeps records about it."""

import re

from tests.harness import git, put, repository


def text_of(seed):
    return "".join(f"{seed}_{number} = compute({number})\n" for number in range(20))


class App:
    def __init__(self, memd, folder):
        self.memd, self.folder = memd, folder

    @classmethod
    def new(cls, memd, folder):
        app = cls(memd, repository(folder))
        app.commit({"README.md": "# Shop\n"})
        return app

    def clone(self, folder, *options, memd=None):
        self.git("config", "uploadpack.allowFilter", "true")
        self.git("clone", "-q", *options, f"file://{self.folder}", folder)
        return App(memd or self.memd, folder)

    def git(self, *arguments):
        return git(self.folder, *arguments)

    def edit(self, files):
        """`None` deletes a file."""
        for file, text in files.items():
            if text is None:
                (self.folder / file).unlink()
            else:
                put(self.folder / file, text)

    def commit(self, files, *options):
        self.edit(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Work", *options)

    def move(self, old, new):
        (self.folder / new).parent.mkdir(parents=True, exist_ok=True)
        self.git("mv", old, new)
        self.commit({})

    def call(self, method, **params):
        return self.memd.call(method, cwd=str(self.folder), **params)

    def write(self, body, name="fact", **params):
        return self.call(
            "write", name=name, description="A fact", body=body, overwrite=True, **params
        )

    def lost(self, **params):
        """Where each flagged name has gone, or `None`."""
        return {f["anchor"]: f.get("to") for f in self.call("check", **params)["findings"]}

    def caveats(self, **params):
        """What a conversation here would be told at its start, without waiting for anything."""
        text = self.call("context", **params)["text"]
        assert "<memory " in text
        return " ".join(re.findall(r"^\((.*)\)$", text, re.MULTILINE))

    def settled_caveats(self, **params):
        self.caveats(**params)
        self.memd.settle()
        return self.caveats(**params)
