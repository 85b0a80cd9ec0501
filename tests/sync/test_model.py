"""Members act at random, and a model says which words must then be on every disk."""

import itertools
import os
import random
import re
import shutil
import sys
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress

import pytest

from memd.sync import first_copy
from memd.sync.git.failures import Refusal, RemoteError
from memd.sync.git.remote import Remote
from tests.sync.members import PRIVATE, TOKEN, Backup, Team

SEEDS = range(int(os.environ.get("SYNC_MODEL_SEEDS", "12")))
WORD = re.compile(r"w\d+z")
NOTE = "---\nname: note\ntags: [a]\n---\nowner: nobody\n\none\ntwo\n"
PLAN = "".join(f"## {name}\n\n- ask first\n\n" for name in ("Local", "Staging", "Production"))
UNFINISHED = "half a thought"
REFUSED = "quokka"  # by the host, while memd sees nothing wrong with it


class Crash(BaseException):
    pass


@pytest.fixture(autouse=True)
def no_fsync(monkeypatch):
    """These crashes lose the process and not the disk's cache, so waiting for it proves nothing."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture
def scanning_host(monkeypatch):
    push = Remote.push

    def scanned(remote, objects, new, old_tip):
        if any(REFUSED.encode() in raw.data for raw in new):
            raise Refusal("push cannot contain secrets")
        push(remote, objects, new, old_tip)

    monkeypatch.setattr(Remote, "push", scanned)


@contextmanager
def at_step(number, event):
    """Calls `event` just before the `number`th change to any disk. Yields whether it did."""
    steps, happened = itertools.count(), []

    def interrupted(change):
        def run(*arguments, **options):
            if next(steps) == number:
                happened.append(True)
                event()
            return change(*arguments, **options)

        return run

    with pytest.MonkeyPatch.context() as patch, suppress(Crash):
        for name in ("replace", "rename", "link", "unlink"):
            patch.setattr(os, name, interrupted(getattr(os, name)))
        yield happened


def crash():
    raise Crash


def sections_of(text):
    return re.split("(?m)^(?=## )", text)[1:]


def heading_of(section):
    return section.partition("\n")[0]


class Model:
    """Each edit types a word that is new. A word dies only by the hand of someone who sees it."""

    def __init__(self, team, seed):
        self.team, self.dice = team, random.Random(seed)
        self.alive, self.secret, self.appended = set(), set(), set()
        self.words = (f"w{number}z" for number in itertools.count())
        self.headings, self.corrections, self.backups = {}, {}, {}
        files = {"note.md": NOTE, "log.md": "log\n", "keep.md": "keep\n", "plan.md": PLAN}
        self.members = team.start(files, 3)

    def word(self):
        word = next(self.words)
        self.alive.add(word)
        return word

    def edit(self, member):
        files = member.files()
        own = sorted(file for file in files if not file.startswith(("log", "keep", "plan")))
        file, roll = self.dice.choice(own or ["note.md"]), self.dice.random()
        text = files.get(file)
        if roll < 0.2:
            self.appended.add(word := self.word())
            member.put("log.md", files["log.md"] + f"{word}\n")
        elif roll < 0.35 or text is None:
            name = f"{self.dice.choice(['', 'ops/'])}n{self.dice.randrange(6)}.md"
            member.put(name, files.get(name, f"owner: nobody\n\n{name}\n") + f"{self.word()}\n")
        elif roll < 0.5:
            self.alive -= set(WORD.findall("".join(re.findall("owner: .*", text))))
            member.put(file, re.sub("owner: .*", lambda _: f"owner: {self.word()}", text))
        elif roll < 0.6:
            member.put(file, re.sub(r"tags: \[", lambda _: f"tags: [{self.word()}, ", text))
        elif roll < 0.72:
            member.put(file, f"{text}{self.word()}\n")
        elif roll < 0.82:
            member.rename(file, f"moved-{next(self.words).upper()}.md")
        elif roll < 0.9:
            self.alive -= set(WORD.findall(text))
            self.dice.choice([member.remove, member.forget])(file)
        elif roll < 0.95:
            member.put(file, f"{text}{self.word()} {self.dice.choice([TOKEN, REFUSED])}\n")
        else:
            self.secret.add(word := next(self.words))
            member.put(f"mine-{word}.md", f"{PRIVATE}{word}\n")

    def edit_plan(self, member):
        """Adds a line to a section, corrects anyone's line, or moves the section."""
        sections, roll = sections_of(member.files()["plan.md"]), self.dice.random()
        section = sections.pop(place := self.dice.randrange(len(sections)))
        words = WORD.findall(section)
        if roll < 0.15:
            place = self.dice.randrange(len(sections) + 1)
        elif roll < 0.6 and words and not member.was_cut_short():  # else both lines may stay
            old, new = self.dice.choice(words), self.word()
            self.alive.discard(old)
            self.corrections[new], self.headings[new] = old, heading_of(section)
            section = section.replace(old, new)
        else:
            self.headings[word := self.word()] = heading_of(section)
            section = f"{section.rstrip()}\n- {word}\n\n"
        sections.insert(place, section)
        member.put("plan.md", "".join(sections))

    def write_slowly(self, member):
        """A program opens the log before or amid a round that brings a teammate's line."""
        teammate = self.dice.choice([other for other in self.members if other is not member])
        self.appended.add(word := self.word())
        teammate.put("log.md", teammate.files()["log.md"] + f"{word}\n"), teammate.sync()
        with ExitStack() as stack:
            writers = []

            def begin():
                writers.append(stack.enter_context(open(member.folder / "log.md", "ab", 0)))

            with at_step(self.dice.randrange(16), begin):
                member.sync()
            if not writers:
                begin()
            [writer] = writers
            if sys.platform == "linux":  # elsewhere, nothing tells that more is to come
                end = writer.tell()
                writer.write(UNFINISHED.encode()), member.sync(), writer.truncate(end)
            self.appended.add(word := self.word())
            writer.write(f"{word}\n".encode())
        member.recover_late_words()

    def back_up_or_restore(self, member):
        self.lift_settings(member)
        if member not in self.backups or member.was_cut_short():
            member.sync()
            self.backups[member] = Backup(member.folder)
            return
        sent = WORD.findall(self.team.git("grep", "-h", "", "main"))
        only_here = set(WORD.findall("".join(member.files().values()))).difference(sent)
        self.alive -= only_here
        self.appended -= only_here
        self.backups.pop(member).restore()
        member.sync(), member.sync(deletions="restore")

    def sync(self, member):
        roll, step = self.dice.random(), self.dice.randrange(16)
        others = [other for other in self.members if other is not member]
        if roll < 0.25:
            with at_step(step, crash):
                member.sync()
        elif roll < 0.45:
            member.before_writing = lambda: self.edit(member)
            member.sync()
            member.before_writing = lambda: None
        elif roll < 0.6:
            self.racing(member, self.dice.choice(others))
        elif roll < 0.7:
            self.losing_the_reply(member, lands=self.dice.random() < 0.5)
        elif roll < 0.8:
            member.sync()
            with at_step(step, crash):
                member.upkeep()
        else:
            member.sync()

    def racing(self, member, teammate):
        push = Remote.push

        def late(*arguments):
            patch.undo()
            self.edit(teammate), teammate.sync(), self.edit(member)
            return push(*arguments)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Remote, "push", late)
            member.sync()

    def losing_the_reply(self, member, lands):
        push = Remote.push

        def cut_off(*arguments):
            if lands:
                push(*arguments)
            raise RemoteError("The line went dead.")

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Remote, "push", cut_off)
            member.sync()

    def join(self, _):
        """The newcomer has only a first copy, until chance gives them another round."""
        self.members.append(newcomer := self.team.join())
        newcomer.sync()

    def change_settings(self, member):
        member.configure(pull=self.dice.random() < 0.7, push=self.dice.random() < 0.7)
        level = self.dice.choice([None, None, "ask"])
        member.policy = lambda file: level

    def lift_settings(self, member):
        member.configure(pull=True, push=True)
        member.policy = lambda file: None

    def finish(self):
        for member in self.members:
            self.lift_settings(member)
            for file, text in member.files().items():
                if PRIVATE in text:
                    self.secret |= set(WORD.findall(text))
                    member.remove(file)
                elif TOKEN in text or REFUSED in text:
                    member.put(file, text.replace(f" {TOKEN}", "").replace(f" {REFUSED}", ""))
        for member in self.members:
            member.sync(deletions="accept")
        return self.team.converge()


@pytest.mark.parametrize("seed", SEEDS)
def test_members_converge_and_no_edit_is_lost(team, seed, scanning_host, monkeypatch):
    monkeypatch.setattr(first_copy, "DEPTH", 1)
    model = Model(team, seed)
    odds = {
        model.edit: 35,
        model.edit_plan: 17,
        model.sync: 38,
        model.change_settings: 5,
        model.back_up_or_restore: 5,
        model.write_slowly: 3,
        model.join: 1,
    }
    for action in model.dice.choices(list(odds), list(odds.values()), k=130):
        action(model.dice.choice(model.members))
    files = model.finish()

    everything = "".join(files.values())
    assert model.alive - model.secret - set(WORD.findall(everything)) == set()
    assert "<<<<<<<" not in everything
    assert Counter(WORD.findall(files["log.md"])) == Counter(model.appended)
    for plan in (text for file, text in files.items() if file.startswith("plan")):
        words = WORD.findall(plan)
        assert len(words) == len(set(words))
        assert not any(model.corrections.get(word) in words for word in words)
        for section in sections_of(plan):
            assert {model.headings[word] for word in WORD.findall(section)} <= {heading_of(section)}
    assert team.shared() == files.keys()
    sent = team.everything_ever_sent()
    assert UNFINISHED not in sent and REFUSED not in sent
    assert TOKEN not in sent and model.secret.isdisjoint(WORD.findall(sent))
    team.git("fsck", "--strict")


def test_a_crash_at_any_step_ends_in_the_same_files_as_none(root):
    def clash(team):
        files = {
            "note.md": NOTE,
            "clash.md": "owner: nobody\n",
            "old.md": "a\nb\nc\n",
            "x.md": "x\n",
        }
        ana, bo = team.start(files)
        ana.edit("note.md", "one", "ONE"), bo.edit("note.md", "two\n", "two\nthree\n")
        ana.edit("clash.md", "nobody", "ana"), bo.edit("clash.md", "nobody", "bo")
        ana.rename("old.md", "sub/new.md"), bo.edit("old.md", "b", "B")
        ana.remove("x.md"), bo.put("y.md", "y\n")
        ana.sync()
        return bo

    team = Team(root)
    clash(team).sync()
    expected = team.converge()
    assert len(expected) == 5 and expected["sub/new.md"] == "a\nB\nc\n"
    for step in itertools.count():
        folder = root / "again"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        bo = clash(team := Team(folder))
        with at_step(step, crash) as crashed:
            bo.sync()
        assert team.converge() == expected, f"after a crash at step {step}"
        if not crashed:
            break
    assert step > 20
