"""Input past a limit of docs/limits.md is refused with little memory and little work."""

import bz2
import gzip
import json
import os
import struct
import subprocess
import zlib

import numpy as np
import pytest

from harness import COMMAND, IS_SANITIZED, cap, capped, largest_difference, looking_down

TERABYTE, GIGABYTE = "10000 10000 10000", "1000 1000 1000"


def scene(**keys):
    return json.dumps({"volumes": [{"file": "a"}]} | keys).encode()


def nrrd(fields, data=b"", sizes="10 10 10"):
    return f"NRRD0004\ntype: uchar\ndimension: 3\nsizes: {sizes}\n{fields}\n\n".encode() + data


def bomb(packer):
    """A stream that holds 8 GiB."""
    return packer.compress(bytes(2**22)) * 2**11


def tiff_bomb(pages, side=16384, rows=64):
    """All strips of all pages are the same few bytes."""
    strip, count = zlib.compress(bytes(side * rows)), side // rows
    data = struct.pack(f"<{2 * count}I", *[8 + 8 * count] * count, *[len(strip)] * count) + strip
    start = 8 + len(data)
    tags = {256: side, 257: side, 258: 8, 259: 8, 262: 1, 273: 8, 278: rows, 279: 8 + 4 * count}
    entries = b"".join(
        struct.pack("<HHII", tag, 4, count if tag in (273, 279) else 1, value)
        for tag, value in tags.items()
    )
    for page in range(1, pages + 1):
        following = start + page * (len(entries) + 6) if page < pages else 0
        data += struct.pack("<H", len(tags)) + entries + struct.pack("<I", following)
    return b"II*\0" + struct.pack("<I", start) + data


SCENES = {
    "larger than the limit of 64 MiB": lambda: scene().ljust(2**26 + 1),
    "limit of 8388608 values": lambda: b'{"//": [' + b"0," * 2**23 + b"0]}",
    "too deeply: the limit is 64": lambda: b'{"a":' * 10**6,
    "limit of 65536 volumes": lambda: b'{"volumes": [' + b'{"file": "a"},' * 10**6 + b"{}]}",
    "limit of 65536 paths": lambda: scene(
        frames={"count": 1, "keys": {f"k{n}": [[0, 0]] for n in range(2**16 + 1)}}
    ),
    "frames.count: expected a whole number from 1 to 1000000": lambda: scene(frames={"count": 1e9}),
    "from 1 to 32768": lambda: scene(image={"size": [10**6, 10**6]}),
    "render.step: expected a number from 0.001": lambda: scene(render={"step": 1e-30}),
}


@pytest.mark.parametrize("expected", SCENES)
def test_a_scene_past_a_limit(cpu, expected):
    assert expected in cpu.refusal(SCENES[expected](), "--threads=1", preexec_fn=cap)


VOLUMES = {
    "a long line": (lambda: nrrd("#" * 2**25), "limit of 32 MiB"),
    "many lines": (lambda: b"NDims = 3" + b"\n" * 2**22, "or 1048576 lines"),
    "many files": (lambda: nrrd("encoding: raw\ndata file: a%d 1 2000000 1"), "1 to 1048576 files"),
    "absent files": (
        lambda: nrrd("encoding: raw\ndata file: a%d 1 999999 1"),
        "a1024: cannot open",
    ),
    "long names": (lambda: nrrd(f"encoding: raw\ndata file: {'a' * 2**20}%d 1 999 1"), "paths of"),
    "layers": (
        lambda: nrrd("encoding: raw\nkinds: list space space\nSegment0_ID:=a", sizes="99999 2 2"),
        "limit of 65536 layers",
    ),
    "a long side": (lambda: nrrd("encoding: raw", sizes="1 1 2000000"), "must be 1 to 1048576"),
    "a terabyte": (lambda: nrrd("encoding: raw", sizes=TERABYTE), "too short"),
    "small gzip": (lambda: nrrd("encoding: gzip", bomb(gzip)), "far more than the 1000 bytes"),
    "small bzip2": (lambda: nrrd("encoding: bzip2", bomb(bz2)), "far more than the 1000 bytes"),
    "huge gzip": (lambda: nrrd("encoding: gzip", bomb(gzip), TERABYTE), "holds too little"),
    "huge bzip2": (lambda: nrrd("encoding: bzip2", bomb(bz2), TERABYTE), "holds too little"),
    "large gzip": (lambda: nrrd("encoding: gzip", bomb(gzip), GIGABYTE), "out of memory"),
    "large bzip2": (lambda: nrrd("encoding: bzip2", bomb(bz2), GIGABYTE), "out of memory"),
    "tiff": (lambda: tiff_bomb(4000), "out of memory"),
}


@pytest.mark.parametrize("name", VOLUMES)
def test_a_volume_past_a_limit(tmp_path, name):
    make, expected = VOLUMES[name]
    lacks_memory = expected == "out of memory"
    if lacks_memory and IS_SANITIZED:
        pytest.skip("the sanitizers do not run under a cap on memory")
    (tmp_path / "volume").write_bytes(make())
    code, message = capped("info", tmp_path / "volume")
    assert (code, expected in message) == (3 if lacks_memory else 2, True), message


@pytest.mark.skipif(IS_SANITIZED, reason="the sanitizers take memory of their own")
def test_a_chunk_of_a_png_gets_no_memory_for_its_claim(tmp_path):
    head = b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 8, 2, 0, 0, 0)
    start = b"\x89PNG\r\n\x1a\n\0\0\0\x0d" + head + struct.pack(">I", zlib.crc32(head))
    for kind in (b"tEXt", b"zTXt", b"sPLT"):
        (tmp_path / "a.png").write_bytes(start + struct.pack(">I", 2**31 - 1) + kind)
        # Under a cap libpng would fail to get the memory, and go on all the same.
        with subprocess.Popen([*COMMAND, "compare", "a.png", "a.png"], cwd=tmp_path) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert os.waitstatus_to_exitcode(status) == 2
        assert usage.ru_maxrss < 2**20


def test_the_finest_step_through_the_longest_volume_is_bounded(cpu):
    side = 2**20
    transfer = {"color": "white", "opacity": 0.5, "distance": side}
    volume = cpu.volume(np.ones((side, 1, 1), np.uint8), transfer=transfer)
    content = looking_down(0.5, (1, 1), distance=side) | {"render": {"step": 0.001}}
    picture = cpu.draw(content | {"volumes": [volume]}, "--threads=1", preexec_fn=cap)
    assert largest_difference(picture, 127.5) < 4


def test_large_and_deep_scenes_below_the_limits_take_no_more_work_than_their_length(cpu):
    deep = 0
    for _ in range(60):
        deep = {"a": deep}
    volume = cpu.volume(np.ones((2, 2, 2), np.uint8))
    content = {"volumes": [volume], "frames": {"count": 2}, "//": deep}
    assert capped("check", cpu.write(content))[0] == 0
    content["frames"]["keys"] = {f"k{n}": [[0, 0]] for n in range(2**16 - 1)} | {"last": 0}
    text = json.dumps(content).replace('"last": 0', '"k7": [[0, 0]]')
    assert "keys.k7: this key is given twice" in capped("check", cpu.write(text))[1]
