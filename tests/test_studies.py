"""--table, variables, the page of a batch, and depfiles."""

import html.parser
import json
import os
import re
import shutil
import subprocess
import urllib.parse

import numpy as np
import pytest

from harness import COMMAND, ROOT, existing, largest_difference, mvrender, read_png

NRRD = "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 2 2 2\nencoding: raw\n"
# The picture's middle has the gray of the subject's voxels.
SCENE = {
    "image": {"size": [120, 48]},
    "volumes": [{"file": "{id}/t1.nrrd", "mode": "mip", "transfer": {"range": [0, 255]}}],
}
CLEAN = "id,age\na,31\nb,7\n"
ODD_NAMES = ["a b", "$(touch x)", "#1", "50%", "k=v", "c:d", "[a]", "*", "<b>&'\"", "{frame}", "é|"]


def subject(folder, name, value, file="t1.nrrd"):
    (folder / name).mkdir(exist_ok=True, parents=True)
    (folder / name / file).write_bytes(f"{NRRD}\n".encode() + bytes([value] * 8))


@pytest.fixture
def study(tmp_path):
    subject(tmp_path, "a", 50)
    subject(tmp_path, "b", 150)
    (tmp_path / "s.json").write_text(json.dumps(SCENE))
    (tmp_path / "t.csv").write_text(CLEAN)
    return tmp_path


def run(study, *options, output="qc/{id}.png", scene="s.json", **settings):
    return mvrender(scene, "--table=t.csv", "-o", output, "-q", *options, cwd=study, **settings)


def grays(folder):
    return {path.stem: read_png(path)[24, 60, 0] for path in folder.glob("*.png")}


def quoted_table(names):
    return "id\n" + "".join('"{}"\n'.format(name.replace('"', '""')) for name in names)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        "\ufeffID; age\r\n\r\n a ;31\r\n;\r\nb;7\r\n".encode(),
        "id\tage\tnote\na\t31\tx, y; z\nb\t7".encode("utf-16"),
        b"Our study\n\nId,Age\na,31\nb,7\n",
        b'sep=;\n"id";"age"\n"a";"31"\n"b";"7"\n',
        b'# a "comment\r,id,age,note\r0,a,31,"two\nlines"\r1,b,7,caf\xe9\r',
    ],
)
def test_a_table_as_people_save_it_makes_a_job_of_each_row(study, saved):
    (study / "t.csv").write_bytes(saved)
    result = run(study, output="qc/{id}-{age:2}-{index}-{name}.png")
    assert result.returncode == 0, result.stderr
    assert grays(study / "qc") == {"a-31-0-s": 50, "b-07-1-s": 150}


def test_a_caption_has_the_cells_as_text(study):
    (study / "t.csv").write_text("id,age\na,{id} %s\n")
    size = "--set=overlays.text_size=0.15"
    assert run(study, "--set=overlays.caption={age}, {dir}", size).returncode == 0
    typed = {"caption": "{id} %s, " + study.name}
    (study / "u.json").write_text(json.dumps(SCENE | {"overlays": typed}))
    alone = mvrender("u.json", "--set=volumes.0.file=a/t1.nrrd", size, "-o", "-", cwd=study)
    assert (read_png(study / "qc/a.png") == read_png(alone.stdout)).all()
    assert read_png(alone.stdout).max() > 200


def test_a_bad_row_fails_alone(study):
    (study / "t.csv").write_text("id,age\nnone,1\na,2\n,3\n../up,4\nc,5,6\nb,7\n")
    result = run(study)
    assert result.returncode == 2 and grays(study / "qc") == {"a": 50, "b": 150}
    causes = [(2, "none/t1.nrrd"), (4, "'id' is empty"), (5, "lead out"), (6, "has 3 cells")]
    lines = re.findall("mvrender: .*", result.stderr.decode())
    for line, (number, cause) in zip(lines, causes, strict=True):
        assert f"t.csv: line {number}: " in line and cause in line


@pytest.mark.parametrize(
    ("table", "output", "said"),
    [
        (
            "subject,age\na,1\nb,2\n",
            "{age}.png",
            "{id} names no variable; the table has subject, age",
        ),
        (CLEAN, "{sex}.png", "{sex} names no variable; the table has id, age, and there are also"),
        (CLEAN + "a,9\n", "{id}.png", "line 4: it would be written to a.png"),
        ("id,id\na,b\n", "{id}.png", "two columns are called 'id'"),
        ('id\n"a\n', "{id}.png", "line 2: a double quote is not closed"),
        ("id,age\n", "{id}.png", "t.csv: has no rows"),
    ],
)
def test_a_wrong_table_is_refused_once_and_before_any_picture(study, table, output, said):
    (study / "t.csv").write_text(table)
    result = run(study, output=output)
    assert result.returncode == 2 and not list(study.glob("*.png"))
    assert result.stderr.decode().count("mvrender: ") == 1 and said in result.stderr.decode()


def test_an_error_of_the_scene_is_told_once_for_all_rows(study):
    said = run(study, "--set=camera.zom=2").stderr.decode()
    assert said.count("unknown key 'zom'") == 1 and "1 more row fails with the same error" in said


def test_a_quick_look_and_an_absolute_path_take_variables(study):
    assert run(study, "--size=9x9", scene="{id}/t1.nrrd").returncode == 0
    assert sorted(os.listdir(study / "qc")) == ["a.png", "b.png"]
    (study / "t.csv").write_text(f"id,scan\nx,{study}/b/t1.nrrd\ny,a/t1.nrrd\n")
    (study / "a/s.json").write_text(json.dumps(SCENE))
    assert (
        run(study, "--set=volumes.0.file={scan}", scene="a/s.json", output="{id}.png").returncode
        == 0
    )
    assert grays(study) == {"x": 150, "y": 50}


def test_each_gives_every_subject_its_own_second_volume_or_says_that_it_does_not(study):
    subject(study, "a", 10, "seg.nrrd")
    subject(study, "b", 20, "seg.nrrd")
    (study / "scenes").mkdir()

    def each(second):
        volumes = [SCENE["volumes"][0], SCENE["volumes"][0] | {"file": second}]
        (study / "scenes/s.json").write_text(json.dumps(SCENE | {"volumes": volumes}))
        files = ["a/t1.nrrd", "b/t1.nrrd"]
        return mvrender("scenes/s.json", "--each", *files, "-qo", "{dir}.png", cwd=study).stderr

    assert each("{path}/seg.nrrd") == b""
    assert grays(study) == {"a": 60, "b": 170}
    assert b"although there is b/seg.nrrd; for each one's own, write \"{path}/" in each(
        "../a/seg.nrrd"
    )


def test_a_changed_cell_redraws_its_row_alone(study):
    def statuses():
        result = run(study, "--skip-existing", "--json", "--set=overlays.caption={age}")
        return [json.loads(line)["status"] for line in result.stdout.splitlines()]

    assert statuses() == ["done", "done"]
    (study / "t.csv").write_text(CLEAN.replace("7", "8"))
    assert statuses() == ["skipped", "done"]


def test_no_output_replaces_the_table_or_a_later_rows_file(study):
    assert b"t.csv" in run(study, "--html=t.csv").stderr
    shutil.copy(study / "b/t1.nrrd", study / "b.png")
    (study / "t.csv").write_text("id,scan\nb,a/t1.nrrd\nc,b.png\n")
    assert run(study, "--set=volumes.0.file={scan}", output="{id}.png").returncode == 2
    assert (study / "b.png").read_bytes() == (study / "b/t1.nrrd").read_bytes()


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            self.sources.append(urllib.parse.unquote(dict(attributes)["src"]))

    def handle_data(self, data):
        self.text += data


def test_the_page_has_failures_and_remarks_first_and_names_as_text(study):
    for name in ODD_NAMES:
        subject(study, name, 99)
    subject(study, "blank", 0)
    (study / "t.csv").write_text(quoted_table([*ODD_NAMES, "blank", "<i>gone"]))
    assert run(study, "--html=pages/deep/index.html").returncode == 2
    page = Page((study / "pages/deep/index.html").read_text())
    assert page.sources == [f"../../qc/{name}.png" for name in ["blank", *ODD_NAMES]]
    assert all((study / "pages/deep" / source).exists() for source in page.sources)
    assert not page.tags & {"b", "i"} and not (study / "x").exists()
    assert re.search(
        "13 jobs: 1 failed, 1 with remarks.*<i>gone/t1.nrrd.*is empty", page.text, re.S
    )


def make(folder, *arguments):
    environment = os.environ | {"MVRENDER": " ".join(COMMAND)}
    command = ["make", "-s", *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)


def age_all_but(folder, newest):
    for path in folder.rglob("*"):
        time = 3e8 if path == newest else 2e8 if path.suffix == ".png" else 1e8
        os.utime(path, (time, time))


def test_make_reads_any_name_in_a_depfile(study):
    for name in ODD_NAMES:
        subject(study, name, 99)
    (study / "t.csv").write_text(quoted_table([*ODD_NAMES, "a"]))
    assert run(study, "--depfile=all.d").returncode == 0
    (study / "Makefile").write_text("include all.d\nqc/%.png:\n\t$(info $@)\n")
    for name in ODD_NAMES:
        age_all_but(study, study / name / "t1.nrrd")
        # A goal with = would be an assignment, so that name is asked for from within.
        goal = f"qc/{name}.png" if "=" not in name else "--eval=all: qc/k$(or =)v.png"
        result = make(study, goal, *["all"] * ("=" in name), "qc/a.png")
        assert (result.stdout.decode(), result.stderr) == (f"qc/{name}.png\n", b"")
    assert not (study / "x").exists()


def test_a_depfile_lists_the_data_files_and_tables_that_no_scene_names(study):
    (study / "a/v.nhdr").write_text(f"{NRRD}data file: v.raw\n")
    (study / "a/v.raw").write_bytes(bytes([0, 1] * 4))
    (study / "a/v.txt").write_text("1 one\n")
    panels = [{"set": {"volumes.0.file": "a/v.nhdr"}}]
    scene = {"volumes": [{"file": "b/t1.nrrd", "mode": "labels"}], "panels": panels}
    (study / "s.json").write_text(json.dumps(scene))
    for options in ([], ["--skip-existing"]):
        result = mvrender("s.json", "--size=9x9", "-o", "o.png", "--depfile=-", *options, cwd=study)
        rule = result.stdout.decode().replace("\\\n", "").splitlines()[0].split()
        assert rule == ["o.png:", "s.json", "b/t1.nrrd", "a/v.nhdr", "a/v.raw", "a/v.txt"]


def snakemake(folder):
    program = existing(ROOT / "build/snakemake/bin/snakemake")
    environment = os.environ | {"MVRENDER": " ".join(COMMAND), "XDG_CACHE_HOME": str(folder / ".c")}
    command = [program, "--cores=1", "--rerun-triggers=mtime"]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)


@pytest.mark.parametrize("build", [make, snakemake])
def test_the_example_of_a_build_system_redraws_what_a_data_file_changes(tmp_path, build):
    shutil.copytree(ROOT / "docs/build-systems", tmp_path, dirs_exist_ok=True)
    for name in "ab":
        volume = SCENE["volumes"][0] | {"file": f"{name}.nhdr"}
        (tmp_path / f"{name}.json").write_text(json.dumps(SCENE | {"volumes": [volume]}))
        (tmp_path / f"{name}.nhdr").write_text(f"{NRRD}data file: {name} data.raw\n")
        (tmp_path / f"{name} data.raw").write_bytes(bytes([50] * 8))
    assert build(tmp_path).returncode == 0
    (tmp_path / "b data.raw").write_bytes(bytes([90] * 8))
    age_all_but(tmp_path, tmp_path / "b data.raw")
    assert build(tmp_path).returncode == 0
    assert grays(tmp_path / "figures") == {"a": 50, "b": 90}
    assert (tmp_path / "figures/a.png").stat().st_mtime == 2e8


def test_a_piped_batch_may_write_one_name_again_and_the_last_job_wins(study):
    lines = [
        {"scene": "s.json", "set": {"volumes.0.file": f"{name}/t1.nrrd", "image.size": size}}
        for name, size in [("a", [900, 900]), ("b", [120, 48])] * 3
    ]
    jobs = "".join(json.dumps(line) + "\n" for line in lines).encode()
    result = mvrender("batch", "-", "-o", "live.png", "--threads=4", input=jobs, cwd=study)
    assert result.returncode == 0, result.stderr
    picture = read_png(study / "live.png")
    assert picture.shape[0] == 48 and largest_difference(np.unique(picture), [0, 150]) == 0
