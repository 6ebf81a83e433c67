"""The reference pictures of the example scenes. Run this file to draw them again.

`mvrender test` compares and rewrites the PNGs. What it cannot know is whether a change was allowed,
so ledger.json holds for each the pixel revision, and digests of its inputs and of its pixels.
"""

import argparse
import functools
import hashlib
import json
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from examples import EXAMPLES, SIXTEEN_BITS, files_of
from harness import COMMAND, ROOT, mvrender, read_png

FOLDER = ROOT / "tests/pictures"
LEDGER = FOLDER / "ledger.json"
UPDATE = "build/venv/bin/python tests/pictures.py"


def digest(parts):
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


@functools.cache
def revision():
    return int(re.search(rb"pixel revision (\d+)", mvrender("--version").stdout)[1])


@functools.cache
def lettering():
    """A digest of the font and the rasteriser that the program was built with, if they are here."""
    try:
        cache = (Path(COMMAND[-1]).parent / "CMakeCache.txt").read_text()
        settings = dict(re.findall(r"^(\w+):\w+=(.*)", cache, re.M))
        files = [settings["MVRENDER_FONT"], settings["STB_INCLUDE_DIR"] + "/stb_truetype.h"]
        return digest(Path(file).read_bytes() for file in files)
    except FileNotFoundError:
        return None


@dataclass(frozen=True)
class Picture:
    """Text depends on the font, so a scene is drawn without its overlays, and again with them."""

    scene: Path
    has_text: bool

    @property
    def name(self):
        return self.scene.stem + "-overlays" * self.has_text

    @property
    def reference(self):
        return FOLDER / f"{self.name}.png"

    @property
    def options(self):
        if self.has_text:
            return ["--size=240x160", "--set=overlays.text_size=0.05", "--set=frames=null"]
        return ["--size=80x60", SIXTEEN_BITS, "--set=overlays=null", "--set=frames=null"]

    def circumstances(self):
        """All that the pixels may depend on."""
        scene = json.loads(
            self.scene.read_text(), object_hook=lambda keys: keys | {"//": None, "$schema": None}
        )
        text = json.dumps([scene, self.options], sort_keys=True).encode()
        # With the files that are found by their names, such as label tables.
        patterns = {(file.parent, file.name.split(".")[0] + ".*") for file in files_of(self.scene)}
        files = sorted(file for folder, name in patterns for file in folder.glob(name))
        return {
            "revision": revision(),
            "inputs": digest([text, *(file.read_bytes() for file in files)]),
            "lettering": lettering() if self.has_text else None,
        }

    def entry(self, png):
        samples = (257 * read_png(png)).round().astype("<u2")
        return self.circumstances() | {"pixels": digest([samples.tobytes()])}

    def run_test(self, scratch, *options):
        """Run `mvrender test` on a copy of the scene, where its relative paths still lead."""
        folder = scratch / "scenes"
        shutil.copytree(self.scene.parent, folder)
        for example in EXAMPLES:
            (folder / example.name).unlink()
        (scratch / "data").symlink_to(ROOT / "data")
        shutil.copy(self.scene, folder / f"{self.name}.json")
        if self.reference.exists():
            shutil.copy(self.reference, folder)
        result = mvrender("test", folder, "--root=/", *self.options, *options)
        return result, folder / self.reference.name


PICTURES = [Picture(path, False) for path in EXAMPLES] + [
    Picture(path, True) for path in EXAMPLES if "overlays" in json.loads(path.read_text())
]


def read_ledger():
    return json.loads(LEDGER.read_text())


def breaks_promise(old, new):
    return {key for key in new if new[key] != old.get(key)} == {"pixels"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--unreleased", action="store_true", help="let the pixels of this revision change"
    )
    is_unreleased = parser.parse_args().unreleased
    old, new, files = read_ledger(), {}, {}
    for picture in PICTURES:
        with tempfile.TemporaryDirectory() as scratch:
            result, png = picture.run_test(Path(scratch), "--update", "--backend=cpu")
            if result.returncode:
                sys.exit(result.stderr.decode())
            new[picture.name], files[picture.reference] = picture.entry(png), png.read_bytes()
    changed = [name for name in new if breaks_promise(old.get(name, {}), new[name])]
    if changed and not is_unreleased:
        sys.exit(f"The pixels of {', '.join(changed)} changed: raise MV_PIXEL_REVISION first.")
    for stale in set(FOLDER.glob("*.png")) - set(files):
        stale.unlink()
    for path, data in files.items():
        path.write_bytes(data)
    lines = (f"  {json.dumps(name)}: {json.dumps(entry)}" for name, entry in new.items())
    LEDGER.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    print("Updated:", ", ".join(name for name in new if new[name] != old.get(name)) or "nothing")


if __name__ == "__main__":
    main()
