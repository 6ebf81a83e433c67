"""The completions, typed at real shells, and the man page."""

import os
import pty
import re
import select
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import COMMAND, IS_SANITIZED, ROOT, existing, mvrender

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="only --help is the program's part in this")

# Each makes Ctrl-T print the line and clear it.
SHELLS = {
    "bash": (
        ["bash", "--norc", "-i"],
        '. ./_mvrender; show() { echo "<$((1+1))$READLINE_LINE>"; READLINE_LINE=; }; '
        "bind -x '\"\\C-t\": show'",
    ),
    "zsh": (
        ["zsh", "-f", "-i"],
        "fpath=($PWD $fpath); autoload compinit; compinit -uD; bindkey -e; "
        'show() { print -r "<$((1+1))$BUFFER>"; BUFFER=; }; zle -N show; bindkey ^T show',
    ),
}


def table(file):
    """The names in a table of the source, whose rows start with one."""
    return re.findall(r'^    \{"([a-z-]+)", ', (ROOT / "src/cli" / file).read_text(), re.M)


def choices(option):
    refusal = mvrender(option, "?" * 20).stderr.decode()
    return refusal.split("one of: ")[1].strip().split(", ")


@pytest.fixture(params=SHELLS)
def complete(request, on_path):
    """What Tab makes of a command line."""
    command, setup = SHELLS[request.param]
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    shutil.copy(ROOT / f"scripts/package/completion.{request.param}", "_mvrender")
    ours, theirs = pty.openpty()
    env = os.environ | {"HOME": str(on_path), "TERM": "vt100"}
    shell = subprocess.Popen(
        ["setsid", "-c", *command], stdin=theirs, stdout=theirs, stderr=theirs, env=env
    )

    def answer(keys):
        os.write(ours, keys.encode())
        seen = b""
        while not (found := re.search(rb"<2(.*)>\r", seen)):
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 4096)
        return found[1].decode()

    answer(f'{setup}; echo "<$((1+1))>"\n')
    yield lambda line: answer(f"mvrender {line}\t\x14").removeprefix("mvrender ")
    shell.kill()
    shell.wait()
    os.close(ours)
    os.close(theirs)


def test_tab_completes_commands_options_values_and_files(complete):
    Path("my scene.json").touch()
    Path("my folder").mkdir()
    options, commands = table("options.c"), table("main.c")
    assert len(options) > 30 and len(commands) > 6
    for name in options:
        assert complete(f"x.json --{name}") in (f"x.json --{name} ", f"x.json --{name}=")
    for name in commands:
        assert complete(name[:-1]) == f"{name} "
    for option in ("--backend", "--binding"):
        assert len(choices(option)) > 2
        for value in choices(option):
            assert complete(f"{option} {value[:2]}") == f"{option} {value} "
    assert complete("--backend=cu") == "--backend=cuda "
    for start in ("", "check ", "-o ", "--stats=", "--exact "):
        assert complete(f"{start}my\\ s") == f"{start}my\\ scene.json "
    assert complete("--root my") == "--root my\\ folder/"
    assert complete("--threads my") == "--threads my"


def test_the_man_page_says_all_that_help_does():
    page = existing(Path(COMMAND[-1]).parent / "mvrender.1.gz")
    if not shutil.which("man"):
        pytest.skip("man is not installed")
    env = os.environ | {"MANWIDTH": "80", "LC_ALL": "C"}
    shown = subprocess.run(["man", "--warnings", "-l", page], capture_output=True, env=env)
    assert (shown.returncode, shown.stderr) == (0, b"")
    text = " ".join(shown.stdout.decode().split())
    lines = re.findall(r"^  .*", mvrender("--help").stdout.decode(), re.M)
    assert len(lines) > len(table("options.c"))
    assert [line for line in lines if " ".join(line.split()) not in text] == []
    assert "EXIT STATUS 0 done 1 pictures differ 2 the" in text
