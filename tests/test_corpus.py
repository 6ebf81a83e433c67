"""Real files from other programs, against the table of what each must read as."""

import csv
import json
import re
import zlib

import numpy as np
import pytest

from harness import OUTSIDE_DATA, mvrender, needs_dicom, needs_hdf5, read_voxels


def rows_of(folder):
    table = OUTSIDE_DATA / folder / "expected.tsv"
    lines = table.read_text().splitlines() if table.exists() else []
    return [
        row | {"path": table.parent / row.get("file", row.get("path"))}
        for row in csv.DictReader(lines, delimiter="\t")
    ]


ROWS = rows_of("corpus") + rows_of("corpus-more")
DICOM_ROWS = rows_of("corpus-dicom")


def name_of(row):
    return str(row["path"].relative_to(OUTSIDE_DATA))


def with_marks(row):
    return pytest.param(row, marks=[needs_hdf5] * (row["path"].parent.name == "hdf5"))


@pytest.mark.parametrize("row", [*map(with_marks, ROWS)], ids=name_of)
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
    if checksum := re.search(r"crc32 (\w+)$", row["note"]):
        assert f"{zlib.crc32(read_voxels(path)):08x}" == checksum[1]


@needs_dicom
@pytest.mark.parametrize("row", DICOM_ROWS, ids=name_of)
def test_real_dicom_reads_as_listed(row):
    result = mvrender("info", row["path"], "--json")
    said = result.stderr.decode()
    if row["sides"] == "refuse":
        assert result.returncode == 2
        assert row["note"].split(":")[0].lower() in said.replace(str(row["path"]), "").lower()
        return
    if "needs OpenJPEG 2.5" in said:
        pytest.skip("this OpenJPEG does not decode HTJ2K")
    assert result.returncode == 0, said
    info = json.loads(result.stdout)
    assert sorted(info["size"]) == [*map(int, row["sides"].split())]
    assert info["channels"] == int(row["channels"])
    is_lossy = row["note"].startswith("lossy")
    values = [float(row[key]) for key in ("min", "max", "mean")]
    assert [info["min"], info["max"], info["mean"]] == pytest.approx(
        values, abs=1 if is_lossy else 1e-5 * max(map(abs, values))
    )
    centroid = None if row["centroid"] == "null" else [*map(float, row["centroid"].split())]
    assert info["centroid"] == pytest.approx(centroid, abs=0.25 if is_lossy else 0.02)


@needs_dicom
@pytest.mark.parametrize("row", [row for row in DICOM_ROWS if "as SUV" in row["note"]], ids=name_of)
def test_a_real_phantom_has_its_known_suv(row):
    """Each has the values 0, 0.2, 1 and 4."""
    info = json.loads(mvrender("info", row["path"], "--json", "--set=suv=true").stdout)
    mean = 4 * float(row["mean"]) / float(row["max"])
    assert [info["min"], info["max"], info["mean"]] == pytest.approx([0, 4, mean], rel=1e-3)
