"""Real files from other programs, against the table of what each must read as."""

import csv
import json
import re

import numpy as np
import pytest

from harness import OUTSIDE_DATA, mvrender


def rows_of(folder):
    table = OUTSIDE_DATA / folder / "expected.tsv"
    lines = table.read_text().splitlines() if table.exists() else []
    return [
        row | {"path": table.parent / row["file"]} for row in csv.DictReader(lines, delimiter="\t")
    ]


ROWS = rows_of("corpus") + [
    row for row in rows_of("corpus-more") if row["path"].parent.name in ("mgh", "mrc", "npy")
]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_a_real_file_reads_as_listed(row, cpu):
    path = row["path"]
    result = mvrender("info", path, "--json")
    if row["nx"] == "refuse":
        assert result.returncode == 2
        assert path.name in result.stderr.decode()
        if "other/" in row["file"]:
            assert re.search(r"MINC.*convert it with", result.stderr.decode())
        return
    assert result.returncode == 0, result.stderr.decode()
    info = json.loads(result.stdout)
    assert info["size"] == [int(row[key]) for key in ("nx", "ny", "nz")]
    assert (info["channels"], info["type"]) == (int(row["channels"]), row["type"])
    for key in ("min", "max", "mean"):
        assert info[key] == pytest.approx(float(row[key]), rel=1e-6, abs=1e-9)
    listed = row["affine"] if row["affine"] != "-" else row["note"].rsplit(": ", 1)[1]
    affine = np.array([*listed.split(), 0, 0, 0, 1], float).reshape(4, 4)
    assert np.allclose(info["affine"], affine, rtol=1e-6, atol=1e-6 * np.abs(affine[:3, :3]).max())
    assert cpu.draw(path, "--size", "96x96").any() or float(row["max"]) == 0
