"""Rules for the names of files, which every part of memd must read alike."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable

_CONFLICT_COPY = re.compile(r"(.*)\.conflict-[0-9a-f]{8}(\.\w+)", re.DOTALL)
_MAX_STEM_BYTES = 220
_LONGEST_PATH = 2048  # beyond it, no name; normalising a run of accents takes quadratic time
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
# The non-joiner and joiner of Persian and of Indian scripts, and the dots inside Tibetan and
# Japanese words. Scripts that come before Arabic in Unicode have no use for them.
_JOINERS = "\u200c\u200d\u0f0b\u30fb"
_FIRST_JOINING_LETTER = "\u0600"


def fold(name: str) -> str:
    """Names that differ in case or Unicode form are the same file on some systems."""
    if name.isascii() or len(name) > _LONGEST_PATH:
        return name.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).casefold())


def signs_as_letters(text: str) -> str:
    """The text with an `a` for each vowel sign, accent or joiner of a word: `\\w` knows none."""

    def replaced(run: re.Match[str]) -> str:
        characters, before = [], text[run.start() - 1 : run.start()]
        letter = before if before.isalpha() else ""
        for character in run[0]:
            is_joiner = character in _JOINERS and letter >= _FIRST_JOINING_LETTER
            if letter and (is_joiner or unicodedata.category(character)[0] == "M"):
                characters.append("a")
            else:
                characters.append(character)
                letter = character if character.isalpha() else ""
        return "".join(characters)

    return _NOT_ASCII.sub(replaced, text)


def words_in(text: str, keeps_underscores: bool = False) -> list[str]:
    """The words for a name, in lower case and in any script."""
    text = unicodedata.normalize("NFC", text[:_LONGEST_PATH].lower())
    words = re.finditer(r"\w+" if keeps_underscores else r"[^\W_]+", signs_as_letters(text))
    return [text[word.start() : word.end()] for word in words]


def hyphenated(words: Iterable[str], most: int) -> str:
    """A name of at most so many characters, in which no letter has lost its signs."""
    name = "-".join(words)
    while 0 < most < len(name) and unicodedata.category(name[most])[0] == "M":
        most -= 1
    return name[:most].strip("-")


def twins_among(files: Collection[str]) -> list[list[str]]:
    """The files and folders of one folder that `fold` makes alike. A folder ends in `/`."""
    first: dict[tuple[str, str], str] = {}
    twins: dict[str, set[str]] = {}
    for path in _possible_twins(files):
        while path:
            folder, slash, name = path.removesuffix("/").rpartition("/")
            key = folder, fold(name)
            if key not in first:
                first[key] = path
            elif first[key] == path:
                break  # and so the folders above it are known too
            else:
                twins.setdefault(first[key], {first[key]}).add(path)
            path = folder + slash
    return sorted(map(sorted, twins.values()))


def _possible_twins(files: Collection[str]) -> set[str]:
    """Few, in most stores: of two twins, one has a capital or a letter outside ASCII."""
    odd = {file for file in files if not (file.isascii() and file.islower())}
    folders = {file[: file.rfind("/") + 1] for file in files if "/" in file}
    return odd | folders | {*map(fold, odd)}.intersection(files)


def copy_name(file: str, content: bytes) -> str:
    """Where a version that lost its name goes. The same version always gets the same name."""
    folder, slash, name = (original_of(file) or file).rpartition("/")
    stem, _, suffix = name.rpartition(".")
    stem = stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore")
    mark = hashlib.blake2b(content, digest_size=4).hexdigest()
    return f"{folder}{slash}{stem}.conflict-{mark}.{suffix}"


def original_of(file: str) -> str | None:
    """The file of which this is a conflict copy, if it is one."""
    if ".conflict-" not in file:  # far quicker than the pattern, and asked of every file
        return None
    found = _CONFLICT_COPY.fullmatch(file)
    return found[1] + found[2] if found else None


def is_conflict_copy(file: str) -> bool:
    return original_of(file) is not None


def digest(text: str, length: int) -> str:
    """A name for a text. It starts with a letter, so that YAML takes it for no number."""
    hashed = hashlib.sha256(text.encode(errors="replace")).hexdigest()
    return "abcdef"[int(hashed[-4:], 16) % 6] + hashed[: length - 1]
