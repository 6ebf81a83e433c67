#!/usr/bin/env python3
"""Draw the quick look of each case in a table, side by side on contact sheets.

The table is a TSV file with the columns `name` and `files`. The files of a case are parted by
spaces, and their paths start from the table's folder.
"""

import argparse
import csv
import subprocess
from pathlib import Path

from PIL import Image, ImageDraw

CAPTION_HEIGHT = 18


def draw_case(mvrender: str, files: list[Path], side: int, picture: Path) -> str:
    """Draws one quick look, and returns what mvrender has said about it."""
    command = [mvrender, *map(str, files), "--size", f"{side}x{side}", "-o", str(picture)]
    return subprocess.run(command, capture_output=True, text=True, check=False).stderr.strip()


def paste_sheet(pictures: list[Path], columns: int, side: int) -> Image.Image:
    height = side + CAPTION_HEIGHT
    sheet = Image.new("RGB", (columns * side, -(-len(pictures) // columns) * height), "#303030")
    for index, picture in enumerate(pictures):
        left, top = index % columns * side, index // columns * height
        ImageDraw.Draw(sheet).text((left + 4, top + 3), picture.stem, "white")
        if picture.exists():
            sheet.paste(Image.open(picture), (left, top + CAPTION_HEIGHT))
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("folder", type=Path, help="where the pictures and the sheets go")
    parser.add_argument("names", nargs="*", help="only these cases")
    parser.add_argument("--mvrender", default="build/mvrender")
    parser.add_argument("--side", type=int, default=480, help="of each picture, in pixels")
    parser.add_argument("--columns", type=int, default=4)
    parser.add_argument("--rows", type=int, default=3, help="on each sheet")
    args = parser.parse_args()

    args.folder.mkdir(parents=True, exist_ok=True)
    pictures = []
    for case in csv.DictReader(args.table.read_text().splitlines(), delimiter="\t"):
        if args.names and case["name"] not in args.names:
            continue
        picture = args.folder / f"{case['name']}.png"
        picture.unlink(missing_ok=True)
        files = [args.table.parent / file for file in case["files"].split()]
        print(f"{case['name']}: {draw_case(args.mvrender, files, args.side, picture)}")
        pictures.append(picture)
    cells = args.columns * args.rows
    for number, first in enumerate(range(0, len(pictures), cells), 1):
        sheet = paste_sheet(pictures[first : first + cells], args.columns, args.side)
        sheet.save(args.folder / f"sheet{number}.png")


if __name__ == "__main__":
    main()
