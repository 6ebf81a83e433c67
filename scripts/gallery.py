"""Redraw the pictures of docs/gallery/ from the scenes beside them, and write docs/gallery.md."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
GALLERY = ROOT / "docs/gallery"


class Figure(NamedTuple):
    scene: str
    title: str
    text: str


class Source(NamedTuple):
    short_credit: str
    credit: str
    place: str  # a GitHub repository, a package, or a script
    files: dict[str, str]  # the scenes' name for each, and its path there


FIGURES = [
    Figure(
        "pet-in-ct",
        "PET inside CT",
        "A sarcoma of the shoulder. The CT gives both bone and skin; the PET keeps its coarser grid.",
    ),
    Figure(
        "lettered-figure",
        "A lettered figure of 180 mm",
        "A glass brain and flat slices at one scale share a colour bar. Its text is 8 points high.",
    ),
    Figure(
        "check-sheet",
        "A check sheet",
        "The labels are outlined over the scan. `--sheet` makes such a figure of any scene.",
    ),
    Figure(
        "glass-brain",
        "An atlas inside a glass brain",
        "Regions are picked by name. Names and colours come from the tables beside the atlas.",
    ),
    Figure(
        "motor-map",
        "A statistical map on the cortex",
        "A hidden map with 3 mm voxels colours a surface of the 1 mm template, beyond ±2.",
    ),
    Figure(
        "cut-away",
        "A cut-away with a scale bar",
        "A wedge opens the head. The extracted brain lends its grays, and is transparent elsewhere.",
    ),
    Figure(
        "channels",
        "Fluorescence channels",
        "The DNA of one nucleus, by two microscopes. Projections add like light: white is both.",
    ),
    Figure(
        "pet-sheet",
        "A PET contact sheet",
        "Maximum projections, dark on white, from three sides at one scale.",
    ),
    Figure(
        "segmentation",
        "A Slicer segmentation",
        "The file brings its names and colours. A projection of the CT (10 mm slices) adds the ribs.",
    ),
    Figure(
        "slices",
        "Slices among organs",
        "Two planes of a CT, with air left out, and the liver, spleen, kidneys and arteries.",
    ),
    Figure(
        "shadows",
        "Shadows",
        "A warm light from the front, a cool one from behind, and ambient occlusion in the sulci.",
    ),
    Figure(
        "tracts",
        "Tracts in a glass brain",
        "36,763 streamlines, coloured by their direction. Cuts open the left side and remove strays.",
    ),
    Figure(
        "painted-cortex",
        "A painted cortex",
        "A FreeSurfer surface with a value at each vertex. Within the threshold it keeps its own colour.",
    ),
    Figure(
        "electrodes",
        "Electrodes",
        "Three leads and their contacts, at made-up places, beside the hippocampus and the amygdala.",
    ),
    Figure(
        "refined",
        "A refined simulation",
        "A vortex ring rolls up a sheet of dye. Some 2,000 blocks on four levels are one volume.",
    ),
    Figure(
        "tooth",
        "Boundaries",
        "`gradient_opacity` keeps only the borders of enamel, dentine and pulp.",
    ),
]

SOURCES = [
    Source(
        "Vallières and others (2015), TCIA, CC BY 3.0",
        "Vallières, Freeman, Skamene and El Naqa (2015), The Cancer Imaging Archive, "
        "doi:10.7937/K9/TCIA.2015.7GO2GSKS; cropped and converted by Alex Zwanenburg for the IBSI. "
        "CC BY 3.0",
        "theibsi/data_sets",
        {
            "shoulder-ct.nii.gz": "ibsi_validation/nifti/STS_008/CT_image.nii.gz",
            "shoulder-pet.nii.gz": "ibsi_validation/nifti/STS_008/PET_image.nii.gz",
        },
    ),
    Source(
        "Colin 27, Montreal Neurological Institute",
        "The Colin 27 head (Montreal Neurological Institute), as Chris Rorden's MRIcron ships it",
        "mricron-data",
        {name: name for name in ("ch2.nii.gz", "ch2bet.nii.gz", "ch2better.nii.gz")},
    ),
    Source(
        "AAL, Tzourio-Mazoyer and others",
        "The AAL atlas (Tzourio-Mazoyer and others), as MRIcron ships it",
        "mricron-data",
        {name: name for name in ("aal.nii.gz", "aal.nii.txt", "aal.nii.lut")},
    ),
    Source(
        "ICBM 152, © 1993-2004 Louis Collins, MNI, McGill University",
        "ICBM 152 (2009a, symmetric). Copyright (C) 1993-2004 Louis Collins, McConnell Brain "
        "Imaging Centre, Montreal Neurological Institute, McGill University. MNI licence (any use, "
        "with this notice)",
        "nilearn/nilearn",
        {
            "brain-t1.nii.gz": "nilearn/datasets/data/mni_icbm152_t1_tal_nlin_sym_09a_converted.nii.gz"
        },
    ),
    Source(
        "NeuroVault image 10426, CC0",
        "NeuroVault image 10426. CC0",
        "nilearn/nilearn",
        {"brain-motor.nii.gz": "nilearn/datasets/data/image_10426.nii.gz"},
    ),
    Source(
        "NEUBIAS training resources, EMBL, CC BY 4.0",
        "NEUBIAS training resources, EMBL. CC BY 4.0",
        "NEUBIAS/training-resources",
        {"nucleus.tif": "image_data/xyzc_16bit__dna_conf_wf.tif"},
    ),
    Source(
        "slicerio, Andras Lasso, MIT",
        "slicerio sample data, Andras Lasso. MIT",
        "lassoan/slicerio",
        {
            "chest-ct.nrrd": "slicerio/data/CTChest4.nrrd",
            "chest.seg.nrrd": "slicerio/data/Segmentation.seg.nrrd",
        },
    ),
    Source(
        "Jakob Wasserthal and the TotalSegmentator authors, Apache-2.0",
        "Jakob Wasserthal and the TotalSegmentator authors. Apache-2.0",
        "wasserth/TotalSegmentator",
        {
            "abdomen-ct.nii.gz": "tests/reference_files/example_ct.nii.gz",
            "abdomen-labels.nii.gz": "tests/reference_files/example_seg_fast_force_split.nii.gz",
        },
    ),
    Source(
        "ITK-Wasm test data, Apache-2.0",
        "ITK-Wasm test data. Apache-2.0 (the repository's; the scan has no notice of its own)",
        "InsightSoftwareConsortium/ITK-Wasm",
        {"tooth.nrrd": "examples/esm/tests/tooth.nrrd"},
    ),
    Source(
        "NiiVue sample data, BSD-2-Clause",
        "NiiVue sample data, BSD-2-Clause. The surface derives from the ICBM 152 template (MNI); "
        "it and its overlay were converted from .mz3 with nibabel",
        "niivue/niivue",
        {
            "stroke.trk.gz": "packages/niivue/demos/images/stroke.trk.gz",
            "lh.icbm152": "packages/niivue/demos/images/BrainMesh_ICBM152.lh.mz3",
            "lh.icbm152.motor.mgz": "packages/niivue/demos/images/BrainMesh_ICBM152.lh.motor.mz3",
        },
    ),
    Source("simulated", "Simulated by this project", "simulate.py", {"vortex": "vortex"}),
]

INTRODUCTION = """\
# Gallery

Each picture is drawn from the scene beside it, with no retouching.
[Scenes](scene.md) explains the keys. The data are not part of the project; [the table](#data) says
whose they are and where to get them. With them in one or more folders, this redraws the pictures from
the scenes in [gallery/](gallery), and writes this page:

```sh
python3 scripts/gallery.py FOLDER /usr/share/mricron/templates
```
"""


def scene_text(figure: Figure) -> str:
    return (GALLERY / f"{figure.scene}.json").read_text(encoding="utf-8")


def sources_of(figure: Figure) -> list[Source]:
    scene = json.loads(scene_text(figure))
    items = scene.get("volumes", []) + scene.get("geometry", [])
    paths = (item.get(key) for item in items for key in ("file", "files", "scalars"))
    used = {path.split("/")[0] for path in paths if path}
    if uncredited := used.difference(*(source.files for source in SOURCES)):
        raise SystemExit(f"{figure.scene}.json: SOURCES lacks {', '.join(sorted(uncredited))}")
    return [source for source in SOURCES if used & source.files.keys()]


def find(name: str, folders: list[Path]) -> Path:
    for folder in folders:
        if (folder / name).exists():
            return (folder / name).resolve()
    raise SystemExit(f"{name} is in none of the folders; docs/gallery.md says where to get it")


def draw(figure: Figure, program: Path, folders: list[Path]) -> None:
    output = GALLERY / f"{figure.scene}.png"
    command = [str(program), "-", "--exact"]
    with tempfile.TemporaryDirectory() as scratch:
        for source in sources_of(figure):
            for name in source.files:
                Path(scratch, name).symlink_to(find(name, folders))
        scene = scene_text(figure).encode()
        subprocess.run([*command, "-o", str(output)], input=scene, cwd=scratch, check=True)


def section(figure: Figure) -> str:
    credit = "; ".join(source.short_credit for source in sources_of(figure))
    return f"""\
## {figure.title}

{figure.text}

<table><tr><td width="45%">
<img src="gallery/{figure.scene}.png" alt="{figure.title}"><br>
<sub>Data: {credit}</sub>
</td><td>

```json
{scene_text(figure)}```

</td></tr></table>
"""


def row(source: Source) -> str:
    names = "<br>".join(f"`{name}`" for name in source.files)
    place = f"Debian's `{source.place}`"
    if source.place.endswith(".py"):
        place = f"`python3 scripts/{source.place} FOLDER`"
    elif "/" in source.place:
        paths = "".join(f"<br>`{path}`" for path in source.files.values())
        place = f"[{source.place}](https://github.com/{source.place}){paths}"
    return f"| {names} | {place} | {source.credit} |\n"


def page() -> str:
    table = "| save as | from | credit and licence |\n|---|---|---|\n" + "".join(map(row, SOURCES))
    return "\n".join([INTRODUCTION, *map(section, FIGURES), "## Data\n", table])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="where the volumes are")
    parser.add_argument("--mvrender", type=Path, default=ROOT / "build/mvrender")
    parser.add_argument("--only", nargs="+", choices=[figure.scene for figure in FIGURES])
    args = parser.parse_args()
    for figure in FIGURES:
        if not args.only or figure.scene in args.only:
            draw(figure, args.mvrender.resolve(), args.folders)
    (ROOT / "docs/gallery.md").write_text(page(), encoding="utf-8")


if __name__ == "__main__":
    main()
