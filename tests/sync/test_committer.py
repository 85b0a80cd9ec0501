"""A commit carries the names and the signature that git would give it."""

import shutil
import subprocess

import pytest
from dulwich.objects import Commit

from memd.errors import ConfigError
from memd.sync.git.committer import Committer
from memd.sync.git.settings import Settings
from tests.harness import put, repository, wait_until
from tests.sync.reaching import error_of, is_running, outcome_of, plain_home, script
from tests.sync.servers import new_key, ssh_agent

ANA = "[user]\nname = Ana\nemail = ana@example.com\n"
SIGNING = f"{ANA}[commit]\ngpgsign = true\n"


@pytest.fixture(autouse=True)
def home(root, monkeypatch):
    return plain_home(root, monkeypatch)


@pytest.fixture
def gnupg(home, monkeypatch):
    if not shutil.which("gpg"):
        pytest.skip("needs GnuPG")
    (home / "gnupg").mkdir(0o700)
    monkeypatch.setenv("GNUPGHOME", str(home / "gnupg"))
    pinentry = script(home / "pinentry", "touch ~/prompted")
    put(home / "gnupg/gpg-agent.conf", f"pinentry-program {pinentry}\ns2k-count 65536\n")
    put(home / "gnupg/gpgsm.conf", "disable-dirmngr\ndisable-crl-checks\n")
    yield home / "gnupg"
    subprocess.run(["gpgconf", "--kill", "gpg-agent"], check=True)


def new_gpg_key(passphrase=""):
    options = ["--batch", "--pinentry-mode=loopback", "--passphrase", passphrase]
    key = ["--quick-generate-key", "Ana <ana@example.com>", "ed25519"]
    subprocess.run(["gpg", *options, *key], check=True, capture_output=True)


def included_if(condition):
    return f'[includeIf "{condition}"]\npath = job\n'


@pytest.mark.parametrize(
    ("settings", "variables", "emails"),
    [
        (included_if("hasconfig:remote.*.url:git@job.example:*/**"), {}, "job job"),
        (included_if("hasconfig:remote.*.url:https://job.example/**"), {}, "ana ana"),
        (included_if("hasconfig:remote.*.url:git@job.example:*/**") + ANA, {}, "ana ana"),
        (included_if("onbranch:ma*"), {}, "job job"),
        (included_if("onbranch:main/"), {}, "ana ana"),
        ("[author]\nemail = a@x\n[committer]\nname = C\nemail = c@x\n", {}, "a c"),
        ("[committer]\nemail = c@x\n", {"GIT_COMMITTER_EMAIL": "v@x"}, "ana v"),
        ("", {"GIT_AUTHOR_EMAIL": "v@x", "GIT_COMMITTER_NAME": "V", "EMAIL": "e@x"}, "v ana"),
        ("", {"GIT_CONFIG_KEY_0": "user.email", "GIT_CONFIG_VALUE_0": "v@x"}, "v v"),
        ("", {"GIT_CONFIG_KEY_0": "include.path", "GIT_CONFIG_VALUE_0": "~/job"}, "job job"),
    ],
)
def test_the_identity_is_gits(home, monkeypatch, settings, variables, emails):
    project = repository(home / "shop", origin="git@job.example:acme/shop.git")
    put(home / "job", "[user]\nemail = job@job.example\n")
    put(home / ".gitconfig", ANA + settings)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("GIT_CONFIG_COUNT", str(int("GIT_CONFIG_KEY_0" in variables)))
    commit = Commit()
    Committer(Settings(str(project))).seal(commit)
    sealed = {"AUTHOR": commit.author, "COMMITTER": commit.committer}
    for (role, ours), email in zip(sealed.items(), emails.split(), strict=True):
        gits = subprocess.check_output(["git", "var", f"GIT_{role}_IDENT"], cwd=project)
        assert gits.startswith(ours) and f"<{email}@".encode() in ours


def test_a_store_outside_any_project_goes_by_its_own_remote(home):
    put(home / "job", "[user]\nemail = ana@job.example\n")
    put(home / ".gitconfig", ANA + included_if("hasconfig:remote.*.url:https://job.example/**"))
    assert Settings(None, "https://job.example/rules.git").identity() == "Ana <ana@job.example>"


def test_a_setting_that_the_environment_lacks_is_an_error(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    with pytest.raises(ConfigError, match="GIT_CONFIG_KEY_n"):
        Settings(None)


@pytest.mark.parametrize("way", ["file", "literal", "command"])
def test_signing_with_ssh(team, home, monkeypatch, way):
    public = new_key(home / "key")
    put(home / "signers", f"ana@example.com {public}")
    key = {
        "file": "[user]\nsigningkey = ~/key\n",
        "literal": f"[user]\nsigningkey = key::{public}",
        "command": "defaultKeyCommand = ssh-add -L\n",
    }[way]
    ssh = '[gpg]\nformat = ssh\n[gpg "ssh"]\nallowedSignersFile = ~/signers\n'
    put(home / ".gitconfig", SIGNING + ssh + key)
    monkeypatch.setenv("SSH_AUTH_SOCK", str(home / "agent"))
    with ssh_agent(home / "agent", home / "key"):
        assert error_of(team, team.remote) is None
    assert team.git("log", "--format=%G?") == "G\n"
    team.git("fsck", "--strict")


def test_signing_with_openpgp(team, home, gnupg):
    new_gpg_key()
    put(home / ".gitconfig", SIGNING)
    assert error_of(team, team.remote) is None
    assert team.git("log", "--format=%G? %GS") == "G Ana <ana@example.com>\n"


def test_signing_with_x509(team, home, gnupg):
    def gpgsm(*options, given=b""):
        command = ["gpgsm", "--batch", *options]
        return subprocess.run(command, input=given, capture_output=True, check=True).stdout

    generate = ["--pinentry-mode=loopback", "--passphrase-fd=0", "--gen-key"]
    request = (
        "Key-Type: RSA\nKey-Length: 2048\nSerial: 1\nName-DN: CN=Ana\nName-Email: ana@example.com\n"
    )
    gpgsm("--import", given=gpgsm(*generate, put(home / "request", request), given=b"\n"))
    listed = gpgsm("--list-keys", "--with-colons").decode()
    fingerprint = listed.partition("\nfpr")[2].lstrip(":")[:40]
    put(gnupg / "trustlist.txt", f"{fingerprint} S relax\n")
    subprocess.run(["gpgconf", "--reload", "gpg-agent"], check=True)
    put(home / ".gitconfig", f"{SIGNING}[gpg]\nformat = x509\n[user]\nsigningkey = {fingerprint}\n")
    assert error_of(team, team.remote) is None
    assert team.git("log", "--format=%G?") == "G\n"


def test_a_locked_key_prompts_nobody_and_stops_nothing(team, home, gnupg):
    team.start({"b.md": "b\n"}, size=1)
    new_gpg_key("secret")
    subprocess.run(["gpgconf", "--reload", "gpg-agent"], check=True)
    put(home / ".gitconfig", SIGNING)
    outcome = outcome_of(team, team.remote)
    assert "signing failed" in outcome.warning and not (home / "prompted").exists()
    assert not outcome.error and team.shared() == {"a.md", "b.md"}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("[gpg]\nprogram = ~/absent\n", "absent cannot be run"),
        ('[gpg "openpgp"]\nprogram = true\n', "gave no signature"),
        ("[gpg]\nformat = pgp\n", "openpgp, ssh or x509"),
        ("[gpg]\nformat = ssh\n", "user.signingkey"),
        ("[gpg]\nformat = ssh\n[user]\nsigningkey = ~/locked\n", "passphrase"),
    ],
)
def test_a_failure_to_sign_names_its_cause(team, home, settings, words):
    if "locked" in settings:
        new_key(home / "locked", "secret")
    put(home / ".gitconfig", SIGNING + settings)
    assert words in outcome_of(team, team.remote).warning


def test_a_signer_that_waits_is_ended(team, home):
    team.start({"a.md": "a\n"}, size=1)
    commit = Commit.from_string(team.git("cat-file", "commit", "main").encode())
    script(home / "signer", "sleep 600 & echo $! >~/pid; wait")
    put(home / ".gitconfig", f"{SIGNING}[gpg]\nprogram = ~/signer\n")
    committer = Committer(Settings(None), signing_seconds=1)
    committer.seal(commit)
    assert "signer did not answer" in committer.signing_failure and not commit.gpgsig
    wait_until(lambda: not is_running((home / "pid").read_text()))
