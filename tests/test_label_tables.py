"""The names and colours of labels, from tables and from the volumes' own files."""

import gzip
import json

import nibabel
import nrrd
import numpy as np
import pytest

from harness import OUTSIDE_DATA, TEMPLATES, existing, largest_difference, looking_down

ROW = np.array([0, 1, 2, 7], np.uint8)
NOTHING, RED, GREEN, BLUE = [0] * 4, [200, 10, 20, 255], [30, 180, 40, 255], [50, 60, 220, 255]
TABLES = {
    "slicer": "# a comment\n0 _ 9 9 9 255\n1 left_lung 200 10 20 255\n2 'Côte' 30 180 40 255\n"
    "7 liver 1 1 1 255\n7 liver 50 60 220 255\n9 spleen 1 2 3 255\n",
    "csv": 'Name,LabelValue,Note,Color_R,Color_G,Color_B\nleft lung,1,"a, ""b""",200,10,20\n'
    '"Côte",2,,30,180,40\nliver,7,,50,60,220\nspleen,9,,1,2,3\n',
    "freesurfer": "0 Unknown 0 0 0 0\n1 Left_Lung 200 10 20 0\nno label\n2 Côte 30 180 40 0 2\n"
    "7 liver 50 60 220 0\n7 liver 1 1 1 0\n9 spleen 1 2 3 0\n",
    "snap": '# ITK-SnAP Label Description File\n0 0 0 0 0 0 0 "Clear Label"\n'
    '1 200 10 20 1 1 1 "left lung"\n2 30 180 40 1 1 1 "Côte"\n7 50 60 220 1 1 1 "liver"\n'
    '9 1 2 3 1 1 1 "spleen"\n',
    "paraview": '[{"IndexedColors": ' + str([c / 255 for c in RED[:3] + GREEN[:3] + BLUE[:3]]) + ","
    '\n"Annotations": ["1", "left lung", 2, "Côte", "7", "liver", 9, "spleen"]}]\n',
}


def lut():
    planes = np.zeros((3, 256), np.uint8)
    planes[:, [1, 2, 7]] = np.transpose([RED[:3], GREEN[:3], BLUE[:3]])
    return planes.tobytes()


def row_scene(volume, length=4, **labels):
    """A pixel for each voxel of a row along x."""
    scene = looking_down(1, (length, 1), centre=((length - 1) / 2, 0))
    scene["image"]["background"] = "transparent"
    return scene | {"volumes": [volume | {"mode": "labels", "shading": False, "labels": labels}]}


def with_table(cpu, content, name="table.txt", **labels):
    (cpu.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return row_scene(cpu.volume(ROW.reshape(1, 1, -1)), table=name, **labels)


def pixels(cpu, scene):
    return cpu.draw(scene)[0].tolist()


def shown(cpu, scene):
    return [pixel[3] > 0 for pixel in pixels(cpu, scene)]


def nifti(cpu, text=b"", name="atlas.nii.gz"):
    image = nibabel.Nifti1Image(ROW.reshape(-1, 1, 1), np.eye(4))
    data = bytearray(image.to_bytes())
    data[108:112] = np.float32(352 + len(text)).tobytes()
    data[352:352] = text
    (cpu.folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return {"file": name}


def segmentation(cpu, layers, segments, **pairs):
    header = {"space": "RAS", "space origin": [0, 0, 0], "kinds": ["list", *["domain"] * 3]}
    header["space directions"] = [[np.nan] * 3, *np.eye(3)]
    for number, segment in enumerate(segments):
        keys = {"ID": f"Segment_{number}"} | segment
        pairs |= {f"Segment{number}_{key}": str(value) for key, value in keys.items()}
    voxels = np.array(layers, np.uint8)[..., None, None]
    nrrd.write(str(cpu.folder / "parts.nrrd"), voxels, header | pairs)
    return {"file": "parts.nrrd"}


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("latin-1", "\n\n")],
)
def test_each_kind_of_table_gives_colours_and_names(cpu, kind, encoding, line_end):
    content = TABLES[kind].replace("\n", line_end).encode(encoding)
    assert pixels(cpu, with_table(cpu, content)) == [NOTHING, RED, GREEN, BLUE]
    scene = with_table(cpu, content, show=["LEFT_lung", "côte", "spleen", 9])
    assert pixels(cpu, scene) == [NOTHING, RED, GREEN, NOTHING]


@pytest.mark.parametrize("separator", [";", "\t"])
def test_csv_may_come_from_a_spreadsheet(cpu, separator):
    text = "My labels,,\n" + TABLES["csv"].upper() + ",,,,,\n"
    scene = with_table(cpu, text.replace(",", separator))
    assert pixels(cpu, scene) == [NOTHING, RED, GREEN, BLUE]


def test_a_number_may_be_written_as_a_script_prints_floats(cpu):
    text = TABLES["csv"].replace(",7,", f",{7:.18e},").replace(",2,,", ",2.0,,")
    assert pixels(cpu, with_table(cpu, text)) == [NOTHING, RED, GREEN, BLUE]
    assert "a whole number" in cpu.refusal(with_table(cpu, text.replace("2.0", "25e-1")))


def test_a_label_that_a_lut_leaves_black_gets_its_automatic_colour(cpu):
    automatic = pixels(cpu, row_scene(cpu.volume(ROW.reshape(1, 1, -1))))
    scene = with_table(cpu, "S 1 200 10 20\nS 2 0 0 0\n")
    assert pixels(cpu, scene) == [NOTHING, RED, *automatic[2:]]


def test_a_text_of_a_binary_luts_size_is_still_a_text(cpu):
    scene = with_table(cpu, TABLES["slicer"].encode().ljust(768))
    assert pixels(cpu, scene) == [NOTHING, RED, GREEN, BLUE]


@pytest.mark.parametrize("line", ["1 a 9 9 9 204", '1 9 9 9 0.8 1 1 "a"', "1 a 9 9 9 51 2"])
def test_a_tables_opacity_is_multiplied_by_the_scenes(cpu, line):
    alpha = pixels(cpu, with_table(cpu, line, opacity=0.5))[1][3]
    assert alpha == pytest.approx(0.4 * 255, abs=1)


@pytest.mark.parametrize(
    "table", ['1 9 9 9 1 0 1 "a"\n2 9 9 9 1 1 0 "b"', "1 a 9 9 9 0\n2 b 9 9 9 0\n7 c 9 9 9 255"]
)
def test_what_a_table_hides_shows_only_when_asked_for(cpu, table):
    assert shown(cpu, with_table(cpu, table)) == [False, False, False, True]
    assert shown(cpu, with_table(cpu, table, show=["b"])) == [False, False, True, False]


def test_the_scenes_colours_come_before_the_tables(cpu):
    scene = with_table(cpu, TABLES["slicer"], colors={"1": "#ffcc00", "Liver": "white"})
    assert pixels(cpu, scene) == [NOTHING, [255, 204, 0, 255], GREEN, [255] * 4]


def test_automatic_colours_follow_the_number_and_tell_neighbours_apart(cpu):
    numbers = np.arange(1, 301, dtype=np.uint16).reshape(1, 1, -1)
    colors = cpu.draw(row_scene(cpu.volume(numbers), 300))[0, :, :3]
    some = cpu.draw(row_scene(cpu.volume(numbers[..., ::-7].copy()), 43))[0, :, :3]
    assert largest_difference(some, colors[::-7]) == 0
    for gap in (1, 2):
        assert np.linalg.norm(colors[gap:] - colors[:-gap], axis=1).min() > 70
    brightness = colors @ [0.3, 0.59, 0.11]
    assert 70 < brightness.min() < brightness.max() < 210


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("1 Precentral_L 2001\r\n2 Precentral_R 2002\r\n\r\n", "precentral r"),
        ("1 Layer 1\n2 Layer 2\n", "Layer 2"),
        ("1\tFrontal Pole\n2\tGyrus, pars 3\n", "Gyrus, pars 3"),
    ],
)
def test_a_table_of_names_takes_the_colours_beside_it(cpu, text, name):
    (cpu.folder / "names.nii.lut").write_bytes(lut())
    scene = with_table(cpu, text, "names.nii.txt", show=[name])
    assert pixels(cpu, scene) == [NOTHING, NOTHING, GREEN, NOTHING]


@pytest.mark.parametrize("stem", ["atlas.nii", "atlas"])
def test_mricrons_files_beside_a_volume_are_found(cpu, stem):
    (cpu.folder / f"{stem}.txt").write_text("1 a\n7 b\n")
    (cpu.folder / f"{stem}.lut").write_bytes(lut())
    assert pixels(cpu, row_scene(nifti(cpu), show=["b"])) == [NOTHING] * 3 + [BLUE]


def test_files_beside_a_volume_that_are_no_tables_change_nothing(cpu):
    plain = pixels(cpu, row_scene(nifti(cpu)))
    (cpu.folder / "atlas.nii.txt").write_text("Scanned on Monday.\n")
    (cpu.folder / "atlas.lut").write_bytes(bytes(range(99)))
    assert pixels(cpu, row_scene(nifti(cpu))) == plain


@pytest.mark.parametrize("name", ["atlas.nii", "atlas.nii.gz"])
def test_names_inside_a_nifti_file_are_found(cpu, name):
    text = ("1\t" + "long " * 300 + "\n2\tInsular Cortex").encode().ljust(1600)
    scene = row_scene(nifti(cpu, text, name), show=["insular cortex"])
    assert shown(cpu, scene) == [False, False, True, False]


def test_a_segments_label_counts_only_within_its_layer(cpu):
    segments = [
        {"Name": "rib", "LabelValue": 2, "Layer": 0, "Color": "1 0 0"},
        {"Name": "lung", "LabelValue": 1, "Layer": 0, "Color": "0 1 0"},
        {"Name": "tumour", "LabelValue": 1, "Layer": 1, "Color": "0 0 1"},
    ]
    volume = segmentation(cpu, [[1, 2, 0, 0], [0, 0, 1, 0]], segments)
    colors = [[0, 255, 0, 255], [255, 0, 0, 255], [0, 0, 255, 255], NOTHING]
    assert pixels(cpu, row_scene(volume)) == colors
    assert shown(cpu, row_scene(volume, show=["tumour"])) == [False, False, True, False]


def test_old_segments_are_label_1_in_a_layer_each(cpu):
    segments = [{"Name": "a", "DefaultColor": "1 0 0"}, {"Name": "b", "DefaultColor": "0 0 1"}]
    volume = segmentation(cpu, [[1, 0, 0, 0], [0, 1, 0, 0]], segments)
    assert pixels(cpu, row_scene(volume, show=["b"]))[:2] == [NOTHING, [0, 0, 255, 255]]


@pytest.mark.parametrize(
    ("layers", "segment", "pairs", "cause"),
    [
        ([[0]], {}, {}, "segmentation is empty"),
        ([ROW], {}, {"Segmentation_Extent": "0 3 0 0 0 0"}, "save it again"),
        ([ROW], {"Color": "255 0 0"}, {}, "Segment0_Color: expected red, green and blue in 0..1"),
        ([ROW], {"Layer": "top"}, {}, "Segment0_Layer"),
    ],
)
def test_a_segmentation_that_cannot_be_drawn_says_why(cpu, layers, segment, pairs, cause):
    assert cause in cpu.refusal({"volumes": [segmentation(cpu, layers, [segment], **pairs)]})


def test_a_fractional_segmentation_is_said_to_hold_no_labels(cpu):
    volume = segmentation(cpu, [ROW], [{}], Segmentation_MasterRepresentation="Fractional labelmap")
    cpu.render({"image": {"size": [8, 8]}, "volumes": [volume]})
    assert "not labels" in cpu.said


@pytest.mark.parametrize(
    ("table", "labels", "words"),
    [
        (TABLES["slicer"], {"show": ["lungs"]}, ["show", "nearest names are 'left lung'"]),
        (TABLES["slicer"], {"colors": {"8": "red"}}, ["colors", "no label 8", "are 7 and 9"]),
        (lut(), {"show": ["liver"]}, ["no names"]),
        ("1 a 1 2 3 255\n2 b 1 2 300 255\n", {}, ["table.txt: line 2", "0..255"]),
        ("1 a 1 2 3 255\n2 b 1 2 3\n", {}, ["table.txt: line 2", "opacity"]),
        (TABLES["csv"].replace("180", "1o0"), {}, ["line 3: Color_G", "1o0"]),
        (TABLES["csv"].replace("Color_B", "Blue"), {}, ["line 1", "Color_B"]),
        (TABLES["csv"] + '"open,3\n', {}, ["line 6", "quote"]),
        ("id,name\n1,liver\n", {}, ["line 1", "LabelValue"]),
        ("# Color procedural file\n0 0 0 0\n", {}, ["continuous"]),
        (json.dumps([{"RGBPoints": [0, 0, 0, 0]}]), {}, ["no categorical map"]),
        ("# only this\n", {}, ["no labels"]),
        pytest.param(b" " * (65 << 20), {}, ["limit of 64 MiB"], id="large"),
    ],
    ids=lambda value: "-" if isinstance(value, (str, bytes)) else None,
)
def test_a_bad_table_or_label_is_named_with_the_place_and_the_cause(cpu, table, labels, words):
    message = cpu.refusal(with_table(cpu, table, **labels))
    for word in words:
        assert word in message


def test_a_thousand_volumes_share_a_table_of_a_million_labels(cpu):
    table = "".join(f"{n} cell_{n} 200 10 {n % 256} 255\n" for n in range(1_000_000, 0, -1))
    scene = with_table(cpu, table, show=["cell 7", "cell 999999"])
    scene["volumes"] *= 1000
    assert cpu.draw(scene, timeout=120)[0].tolist() == [NOTHING] * 3 + [[200, 10, 7, 255]]


@pytest.mark.parametrize(
    ("table", "name", "color"),
    [
        ("FreeSurferColorLUT.txt", "left-cerebellum-white-matter", [220, 248, 164, 255]),
        ("GenericAnatomyColors.txt", "mass", [144, 238, 144, 255]),
        ("HeartValves.ctbl", "right mural leaflet", [42, 61, 244, 255]),
    ],
)
def test_real_tables_are_read(cpu, table, name, color):
    content = existing(OUTSIDE_DATA / "volumes/tables" / table).read_bytes()
    assert pixels(cpu, with_table(cpu, content, show=[name])) == [NOTHING] * 3 + [color]


def test_a_real_atlas_suggests_its_own_names(cpu):
    volume = {"file": str(existing(TEMPLATES / "aal.nii.gz"))}
    message = cpu.refusal(row_scene(volume, show=["hipocampus"]))
    assert "'Hippocampus_L', 'Hippocampus_R'" in message


@pytest.mark.parametrize("scale", [1, 255])
@pytest.mark.parametrize("is_named", [True, False])
def test_fsls_table_has_the_colour_before_the_name(cpu, scale, is_named):
    rows = {1: (RED, "17Networks A"), 2: (GREEN, "b"), 7: (BLUE, "Left c")}
    text = "".join(
        f"{number} {' '.join(str(c * scale / 255) for c in color[:3])} {name}\n"
        for number, (color, name) in rows.items()
    )
    (cpu.folder / "atlas.lut").write_text(text)
    keys = {"table": "atlas.lut"} if is_named else {}
    scene = row_scene(nifti(cpu), show=["17Networks A", "left c"], **keys)
    assert pixels(cpu, scene) == [NOTHING, RED, NOTHING, BLUE]


@pytest.mark.parametrize("order", "<>")
def test_totalsegmentators_extension_names_the_labels(cpu, order):
    labels = "".join(
        f'<Label Key="{key}" Red="{c[0] / 255}" Green="{c[1] / 255}" Blue="{c[2] / 255}" Alpha="1">'
        f"<![CDATA[{name}]]></Label>\n"
        for key, c, name in [(1, RED, "spleen"), (2, GREEN, "kidney_right"), (7, BLUE, "a<b")]
    )
    xml = f'<?xml version="1.0" encoding="UTF-8"?> <CaretExtension><VolumeInformation Index="0"><LabelTable>{labels}</LabelTable></VolumeInformation></CaretExtension>\n   '
    image = nibabel.Nifti1Image(
        ROW.reshape(-1, 1, 1), np.eye(4), nibabel.Nifti1Header(endianness=order)
    )
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension(6, b"a comment"))
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension(0, xml.encode()))
    nibabel.save(image, cpu.folder / "total.nii.gz")
    scene = row_scene({"file": "total.nii.gz"}, show=["kidney right", "a<b"])
    assert pixels(cpu, scene) == [NOTHING, NOTHING, GREEN, BLUE]


@pytest.mark.parametrize(
    ("written", "asked"), [("H\u00e9mi", "He\u0301mi"), ("E\u0301CORCE", "\u00e9corce")]
)
def test_an_accent_may_be_composed_or_not(cpu, written, asked):
    scene = with_table(cpu, f"1 Hemi 1 1 1 255\n2 {written} 30 180 40 255\n", show=[asked])
    assert pixels(cpu, scene) == [NOTHING, NOTHING, GREEN, NOTHING]


GOOD_LINES = {
    "slicer": ["2 b 30 180 40 255", "7 c 50 60 220 255"],
    "freesurfer": ["2 b 30 180 40 0", "7 c 50 60 220 0"],
    "snap": ['2 30 180 40 1 1 1 "b"', '7 50 60 220 1 1 1 "c"'],
    "fsl": ["2 30 180 40 b", "7 50 60 220 c"],
}


@pytest.mark.parametrize("kind", GOOD_LINES)
@pytest.mark.parametrize("at", [0, 2])
@pytest.mark.parametrize(
    "bad", ["l liver 1 2 3 0", "1 liver 1 2555 3 0", "1 liver 1 2", "1 liver 1 2 3"]
)
def test_a_bad_line_is_named_wherever_it_is(cpu, kind, at, bad):
    text = "\n".join([*GOOD_LINES[kind][:at], bad, *GOOD_LINES[kind][at:]])
    result = cpu.run(with_table(cpu, text))
    assert result.returncode == (0 if kind == "freesurfer" else 2)
    assert f"line {at + 1}: " in result.stderr.decode()
    (cpu.folder / "atlas.txt").write_text(text)
    assert pixels(cpu, row_scene(nifti(cpu)))[2:] == [GREEN, BLUE]
    assert f"atlas.txt: line {at + 1}: " in cpu.said


def test_a_row_of_a_csv_that_starts_as_a_comment_is_named(cpu):
    text = (
        "LabelValue,Name,Color_R,Color_G,Color_B\n# a note, or two\n#REF!,a,1,2,3\n2,b,30,180,40\n"
    )
    assert pixels(cpu, with_table(cpu, text))[2] == GREEN
    assert cpu.said.count("line ") == 2
    assert "line 3: " in cpu.said


def test_each_link_to_a_volume_has_its_own_table(cpu):
    (cpu.folder / "link.nii.gz").symlink_to(nifti(cpu)["file"])
    (cpu.folder / "atlas.txt").write_text("1 a 200 10 20 255\n")
    (cpu.folder / "link.txt").write_text("2 b 30 180 40 255\n")
    scene = row_scene({"file": "atlas.nii.gz"}, show=["a"])
    scene["volumes"] += row_scene({"file": "link.nii.gz"}, show=["b"])["volumes"]
    assert pixels(cpu, scene) == [NOTHING, RED, GREEN, NOTHING]


def test_labels_that_went_through_eight_bits_are_whole_again(cpu):
    expected = pixels(cpu, row_scene(cpu.volume(np.array([[[0, 1, 2, 116]]], np.uint8))))
    stored, slope = np.array([0, 2, 4, 255], np.uint8), 116 / 255
    image = nibabel.Nifti1Image(stored.reshape(-1, 1, 1), np.eye(4))
    image.header.set_slope_inter(slope, 0)
    nibabel.save(image, cpu.folder / "scaled.nii")
    assert pixels(cpu, row_scene({"file": "scaled.nii"})) == expected
    assert pixels(cpu, row_scene(cpu.volume((stored * slope).reshape(1, 1, -1)))) == expected
    for values in ([0, 0.1, 0.2, 0], [0, 1, 1.5, 2]):
        assert "whole numbers" in cpu.refusal(row_scene(cpu.volume(np.array([[values]]))))
