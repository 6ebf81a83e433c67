"""Requests for memory, threads and room on the disk, refused in turn by fault_injection.c.

A seeded few are tried, each from another chain of callers. MVRENDER_SWEEP=chains tries one from
every chain, and MVRENDER_SWEEP=all every request, which takes half an hour. A sanitizer must not
be linked statically, or it keeps malloc and its kin to itself.
"""

import os
import random
import re
import shutil
from pathlib import Path

import pytest

from fake_gpu import fake_gpu_env
from harness import COMMAND, IS_SANITIZED, existing, mvrender
from smoke_commands import COMMANDS, contents, write_inputs

SWEEP = os.environ.get("MVRENDER_SWEEP")
SAMPLE = 4 if IS_SANITIZED else 24
CAUSES = (
    "out of (device )?memory|Cannot allocate memory|No space left|cannot start a thread"
    "|a fake failure|nvJitLink error|shared object"  # the loader does not always say why
)
VARYING = rb'("\w+_(ms|bytes)":\s*|"engine":|time=")(\[[^]]*]|[\d.]+)'
REPORTS = (".xml", ".html", ".json", ".d")  # they tell of the jobs that failed


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_inputs(folder)
    return folder


class Trials:
    """Runs of one command, each on the same files."""

    def __init__(self, name, inputs, scratch):
        line, self.code = COMMANDS[name]
        self.arguments = ["--backend=cpu", "--threads=2", *line.split()]
        self.folder, self.log = shutil.copytree(inputs, scratch / "work"), scratch / "log"
        self.before, self.cache = contents(self.folder), scratch / "cache"
        # A libtiff that has run out of memory is not safe to clean up. What the dynamic loader keeps
        # is no leak, but is recognised only if nothing stands between it and malloc.
        (scratch / "leaks").write_text("leak:libtiff\nleak:ld-linux")
        self.env = (fake_gpu_env() if "cuda" in line else {}) | {
            "LD_PRELOAD": str(existing(Path(COMMAND[-1]).parent / "tests/libfault_injection.so")),
            "ASAN_OPTIONS": "verify_asan_link_order=0:symbolize=0",
            "LSAN_OPTIONS": f"suppressions={scratch}/leaks",
            "MVRENDER_CACHE": str(self.cache),
            "SCARCE_LOG": str(self.log),
            "SCARCE_DEPTH": "0" if SWEEP == "all" else "8",
        }
        self.right, self.right_files = self.run()
        assert self.right.returncode == self.code, self.right.stderr.decode()
        self.requests = int(self.log.read_text())

    def run(self, **settings):
        """The result, and the files that it wrote."""
        env = self.env | {name: str(value) for name, value in settings.items()}
        shutil.rmtree(self.cache, ignore_errors=True)
        result = mvrender(*self.arguments, env=env, cwd=self.folder, timeout=120)
        result.stdout = re.sub(VARYING, b"", result.stdout)
        assert not list(self.cache.glob(".mvrender*"))
        after = contents(self.folder)
        assert self.before.keys() <= after.keys()
        written = {path: data for path, data in after.items() if data != self.before.get(path)}
        for path in written:
            path.write_bytes(self.before[path]) if path in self.before else path.unlink()
        shutil.rmtree(self.folder / "new", ignore_errors=True)
        return result, {path: re.sub(VARYING, b"", data) for path, data in written.items()}

    def complaint(self, **settings):
        result, files = self.run(**settings)
        said = result.stderr.decode(errors="replace")
        if "CHECK failed" in said and "pthread_getattr_np" in said:
            return None  # the request was the sanitizer's own
        if "fake: leaked" in said or "Sanitizer" in said:
            return said
        if result.returncode == self.code:
            is_right = (result.stdout, files) == (self.right.stdout, self.right_files)
            return not is_right and f"another result: {said}"
        if result.returncode != 3 or not re.search(CAUSES, said):
            return f"exit code {result.returncode}: {said}"
        if (
            not settings.get("SCARCE_ONWARD")
            and len(re.findall(f"mvrender: .*({CAUSES})", said)) > 1
        ):
            return f"several messages: {said}"
        wrong = [
            path.name
            for path, data in files.items()
            if path not in self.right_files
            or (data != self.right_files[path] and path.suffix not in REPORTS)
        ]
        return wrong and f"wrong files {wrong}: {said}"


@pytest.mark.parametrize("name", COMMANDS)
def test_a_refused_request_gives_the_right_result_or_says_so(inputs, tmp_path, name):
    trials = Trials(name, inputs, tmp_path)
    requests = range(1, trials.requests + 1)
    cases = [(at, onward) for at in requests for onward in (0, 1)]
    random.Random(name).shuffle(cases)
    complaints = [
        f"request {at}{' onward' * onward}: {complaint}\n{trials.log.read_text()}"
        for at, onward in (cases if SWEEP else cases[:SAMPLE])
        if (complaint := trials.complaint(SCARCE_AT=at, SCARCE_ONWARD=onward))
    ]
    assert not complaints, "\n".join(complaints)
    if len(requests) > 1:  # more than the thread for signals, which it can do without
        assert trials.run(SCARCE_AT=1, SCARCE_ONWARD=1)[0].returncode == 3
