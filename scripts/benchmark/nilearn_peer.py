"""Draw nilearn's mosaic, with the labels as contours, for each subject of a table."""

import argparse
import csv
import multiprocessing
import os
import time
from pathlib import Path

import matplotlib as mpl
import nilearn
from nilearn import plotting

mpl.use("Agg")


def draw(folder: Path) -> None:
    display = plotting.plot_roi(
        folder / "labels.nii.gz",
        bg_img=folder / "t1.nii.gz",
        display_mode="mosaic",
        cut_coords=7,
        view_type="contours",
        linewidths=1,
    )
    display.savefig(folder / "nilearn.png")
    display.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("count", type=int, help="how many subjects to draw")
    args = parser.parse_args()
    with args.table.open() as table:
        folders = [args.table.parent / row["id"] for row in csv.DictReader(table)][: args.count]
    start = time.perf_counter()
    with multiprocessing.Pool(len(os.sched_getaffinity(0))) as pool:
        pool.map(draw, folders, chunksize=1)
    print(nilearn.__version__, time.perf_counter() - start)


if __name__ == "__main__":
    main()
