"""docs/scene.schema.json and the parser accept the same scenes.

FULL uses every key. The parser lists the keys of an object, or the names of a choice, when it is
given nonsense there; so the two sides are compared at every place of FULL, and a key that either
gains fails a test until the other and FULL have it too.
"""

import copy
import json
import math
import re

import fastjsonschema
import jsonschema
import pytest

from harness import ROOT, mvrender

SCHEMA = json.loads((ROOT / "docs/scene.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
QUICK_VALIDATOR = fastjsonschema.compile(SCHEMA, use_default=False)
NONSENSE = "q" * 20

PLANE = {"normal": [1, 2, 3], "point": [1, 2, 3]}
CUTS = {
    "crop": [[0, 0, 0], [10**15] * 3],
    "clip": [PLANE, {"all": [{"normal": "left"}]}],
    "mask": {"volume": 0, "labels": [3, "liver"], "invert": True},
}
CURVES = {
    "color": [[1, "red"]],
    "opacity": [[1, 0.5]],
    "gradient_opacity": [[1, 0.5]],
    "range": [1, "99.5%"],
    "distance": 2,
    "scale": "linear",
}
SHADING = {"ambient": 0.1, "diffuse": 0.1, "specular": 0.1, "shininess": 3}
ROTATION = {"axis": [0, 1, 1], "degrees": 5}
MATRIX = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
LABELS = {"table": "t", "show": [1, "a"], "opacity": 0.5, "colors": {"1": "#fc0"}}
LIGHT = {"from": [1, 1, 1], "color": [1, 1, 1, 1], "strength": 1, "shadows": False}
LIGHT |= {"space": "world"}
TIME = {"start": 1, "step": 2, "unit": "s"}
LAYOUT = {"columns": 1, "gap": 1, "letters": True, "convention": "radiological"}
PLACED = {"position": "top"}
TITLED = {"volume": 0, "title": "a"} | PLACED

# No file exists, so the parser's verdict is all that `check` has to work out.
VOLUMES = [
    {"name": "a", "spacing": [1, 1, 2], "origin": [1, 2, 3], "time": 1, "visible": True},
    {"raw": {"size": [2, 2, 2], "type": "int8", "endian": "big", "offset": 4, "channels": 2}},
    {"series": 0, "dataset": "a", "level": 0, "suv": False, "uneven": "resample", "grid": "g"},
    {"mode": "auto", "as": "ct", "smooth": 2, "interpolation": "cubic", "hide_padding": True},
    {"channel": 1, "transform": {"scale": 2, "rotate": ROTATION, "translate": [1, 2, 3]}},
    {"channel": "magnitude", "transform": {"scale": [1, 2, 3]}, "interpolation": "nearest"},
    {"transform": {"matrix": MATRIX}},
    {"mode": "composite", "transfer": CURVES, "shading": SHADING},
    {"transfer": {"preset": "pet", "color": "hot", "opacity": 0.5}, "shading": True},
    {"transfer": {"file": "none.json", "name": "b", "color": [1, 0, 0]}},
    {"mode": "isosurface", "isovalue": 3, "transfer": "ct-bone"},
    {"mode": "isosurface", "isovalue": [3, "95%"], "caps": False, "transfer": {"nan": "red"}},
    {"mode": "mip", "signed": True, "attenuation": 0.5},
    {"transfer": {"scale": "symlog", "linear_width": 2, "gamma": 2, "threshold": 1}},
    {"mode": "labels", "labels": {"opacity": {"1": 0.5}, "names": {"1": "a"}, "values": "v"}},
    {"color_by": {"volume": "none", "depth": 2}},
    {"mode": "mip", "blend": "over", "shading": False},
    {"mode": "labels", "labels": LABELS},
    {"mode": "rgb", "color_by": {"volume": "none", "by_opacity": True}, "clip": PLANE},
    {"mode": "labels", "contour": True},
    {"isovalue": 3, "contour": True},
    CUTS,
]
BLOCK = VOLUMES[1] | {"file": "none", "series": 0, "spacing": [1, 1, 2], "origin": [1, 2, 3]}
BLOCK |= {"transform": {"scale": 2}, "crop": CUTS["crop"]}
TOP_LEVEL = [
    {"$schema": "scene.schema.json", "version": 1, "units": "um"},
    {"defaults": {"interpolation": "cubic"}},
    {"image": {"size": [8, 8], "background": "navy", "bit_depth": 16, "supersample": 2}},
    {"camera": {"position": [1, 2, 3], "target": [3, 2, 1], "up": [0, 1, 0], "fov": 40}},
    {"camera": {"view": "left", "azimuth": 1, "elevation": 1, "zoom": 2, "fit": "content"}},
    {"camera": {"views": ["left"], "projection": "orthographic", "height": 5}},
    {
        "render": {"quality": "fine", "step": 1, "exact": True, "bucket_bytes": 1e6},
        "clip": {"all": [PLANE]},
    },
    {"slices": [{"volume": 0, "normal": "axial", "point": [1, 2, 3], "opacity": 1}]},
    {"slices": [{"normal": [0, 1, 1], "transfer": {"opacity": 1}} | CUTS]},
    {"lights": {"directional": [LIGHT], "headlight": 1, "ambient_occlusion": True}},
    {"lights": {"ambient_occlusion": {"strength": 1, "radius": 2}, "resolution": 32}},
    {"frames": {"count": 1, "start": 1, "keys": {"$schema": [[0, 1]]}}},
    {"overlays": {"colorbar": TITLED | {"ticks": 3}, "legend": TITLED | {"columns": 2}}},
    {"overlays": {"colorbar": [{"ticks": [1]}, 0], "legend": ["none"], "outlines": 0}},
    {"overlays": {"scale_bar": {"length": 2} | PLACED, "orientation": {"letters": "xyz"} | PLACED}},
    {"overlays": {"scale_bar": 2, "orientation": "xyz", "caption": "a", "view_captions": "a"}},
    {"overlays": {"caption": [{"text": "a"} | PLACED], "view_captions": {"text": ["a"]} | PLACED}},
    {"overlays": {"outlines": {"volume": [0], "color": "red", "width": 0.01}}},
    {"overlays": {"color": "red", "text_size": 0.1}},
    {"overlays": {"axes": {"volume": 0, "titles": ["a"] * 3, "units": ["a"] * 3, "ticks": 3}}},
    {"image": {"size": ["9mm", "1in"], "dpi": 100}, "overlays": {"text_size": "8pt"}},
    {"camera": {"target": {"volume": 0, "label": 1}}},
    {"frames": {"count": 1, "step": 1, "ease": "smooth", "time": TIME}},
    {"panels": [{"title": "a", "span": [1, 1], "set": {}, "camera": {}, "overlays": {}}]},
    {"panels": [{"slice": "axial", "count": 2, "annotate": False, "contour": True}]},
    {"panels": [{"slice": "axial", "at": [1]}], "layout": LAYOUT},
]
FULL = [{"volumes": [{"file": "none"} | keys]} for keys in VOLUMES] + [
    {"volumes": [{"file": "none"}]} | keys for keys in TOP_LEVEL
]
CORNERS = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
GEOMETRY = [
    {"file": "none", "name": "a", "space": "lps", "transform": {"scale": 2}, "visible": True},
    {"file": "none", "scalars": "a", "transfer": {"color": "hot"}, "color": "red", "clip": PLANE},
    {"file": "none", "text": ["a"], "radius": 2, "opacity": 0.5, "shading": SHADING},
    {"file": "none", "scalars": [1], "text": True, "color_by": {"volume": 0}},
    {"lines": [CORNERS[:1]], "color": "direction"},
    {"points": CORNERS[:1], "colors": ["red"]},
    {"vertices": CORNERS, "triangles": [[0, 1, 2]]},
]
FULL += [{"volumes": [{"file": "none"}], "geometry": [item]} for item in GEOMETRY]
FULL += [{"volumes": [{"files": files, "level": "auto"}]} for files in ("none*", ["none", BLOCK])]
FULL += [{"volumes": [{"data": "none"}]}]

# What depends on other values in ways that a schema cannot state.
BEYOND_A_SCHEMA = re.compile(
    "there is no such array|"
    r"cannot open|has the index|there are \d+, for|only lines have|has no volumes|no file matches|rising order|low is above high|singular|the last row must be|no voxel has"
    "|unknown volume '[^']|there is no volume|needs values above 0|or a mask that uses|planes in all"
    "|are both called|or a color_by that uses|a volume of values to search|dpi that is|numbers would pass"
    r"|^panels\[\d+\]: (set|camera|overlays)"
)


def places(value, path=()):
    yield path, value
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def changed(scene, path, *value):
    """A copy with `value` at the path; without one, with nothing there."""
    if not path:
        return value[0]
    scene = parent = json.loads(json.dumps(scene))
    for key in path[:-1]:
        parent = parent[key]
    if value:
        parent[path[-1]] = copy.deepcopy(value[0])
    else:
        del parent[path[-1]]
    return scene


def forms(schema):
    """The schema, and all that it refers to or offers as alternatives."""
    if not isinstance(schema, dict):
        return
    yield schema
    if "$ref" in schema:
        yield from forms(SCHEMA["definitions"][schema["$ref"].split("/")[-1]])
    for other in schema.get("anyOf", []) + schema.get("allOf", []):
        yield from forms(other)


def child_of(form, key):
    if isinstance(key, str):
        return form.get("properties", {}).get(key, form.get("additionalProperties"))
    items = form.get("items")
    return items[key] if isinstance(items, list) else items


def forms_at(scene, path):
    """What the schema allows at a path, within the alternatives that the scene has taken."""
    found = list(forms(SCHEMA))
    for key in path:
        taken = [form for form in found if VALIDATOR.evolve(schema=form).is_valid(scene)]
        found = [child for form in taken for child in forms(child_of(form, key))]
        scene = scene[key]
    return found


def object_at(scene, path, value):
    fitting = (form for form in forms_at(scene, path) if "properties" in form)
    return next((form for form in fitting if set(value) <= set(form["properties"])), None)


def complaints(folder, scenes):
    """The parser's messages for each scene, but for those that a schema could not give."""
    for number, scene in enumerate(scenes):
        (folder / f"{number}.json").write_text(json.dumps(scene))
    result = mvrender("check", *(f"{n}.json" for n in range(len(scenes))), cwd=folder)
    assert result.returncode in (0, 2), result.stderr[-2000:]
    messages = [[] for _ in scenes]
    for number, message in re.findall(r"^mvrender: (\d+).json: (.*)", result.stderr.decode(), re.M):
        if not BEYOND_A_SCHEMA.search(message):
            messages[int(number)].append(message)
    return messages


def listed(messages):
    return {name for text in messages for name in text.partition("one of: ")[2].split(", ") if name}


def neighbours(bound, is_whole):
    if is_whole:
        return [bound, bound - 1, bound + 1, bound - 0.5, bound + 0.5]
    return [bound, math.nextafter(bound, -math.inf), math.nextafter(bound, math.inf)]


def probes(value, allowed):
    """Values to put in this one's place: every type, and either side of every bound."""
    yield from [None, True, False, "", NONSENSE, [], {}, 0, -1, 0.5, 7, 1e40, -1e40, 1e308]
    for form in allowed:
        for bound in filter(lambda key: key in form, ["minimum", "maximum"]):
            yield from neighbours(form[bound], form["type"] == "integer")
        for name in form.get("enum", []):
            yield from [name, name.upper(), name + "x"] if isinstance(name, str) else [name]
        if isinstance(value, list) and form.get("maxItems", math.inf) < 1000:
            yield from (value[:1] * count for count in (form["maxItems"], form["maxItems"] + 1))
    if isinstance(value, list):
        yield from [value[0], value + value[-1:], [0] * len(value)]
    if isinstance(value, dict):
        yield from [value | {"//": "a remark"}, value | {NONSENSE: 1}]
    if isinstance(value, str):
        yield from ["#12345", "#12aB56", "#12345678", "100%", "100.1%", "-1%", ".5%", "1e-05%", "5"]


def is_valid(scene):
    try:
        QUICK_VALIDATOR(scene)
    except fastjsonschema.JsonSchemaValueException:
        return False
    return True


def disagreements(folder, cases):
    """`cases` are pairs of a description and a scene."""
    verdicts = complaints(folder, [scene for _, scene in cases])
    return [
        f"{case}: the parser says {messages or 'ok'}"[:300]
        for (case, scene), messages in zip(cases, verdicts, strict=True)
        if is_valid(scene) == bool(messages)
    ]


def test_the_schema_is_well_formed_and_describes_every_key():
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    for _, form in places(SCHEMA):
        if isinstance(form, dict) and form.get("additionalProperties") is False:
            assert all(key.get("description") for key in form["properties"].values())


def test_the_samples_are_valid_and_use_every_key_of_the_schema(tmp_path):
    assert complaints(tmp_path, FULL) == [[]] * len(FULL)
    used = set()
    for scene in FULL:
        VALIDATOR.validate(scene)
        for path, value in places(scene):
            if isinstance(value, dict):
                used |= {(id(object_at(scene, path, value)), key) for key in value}
    for path, form in places(SCHEMA):
        if isinstance(form, dict) and form.get("additionalProperties") is False:
            assert not [key for key in form["properties"] if (id(form), key) not in used], path


def test_every_object_has_the_same_keys_on_both_sides(tmp_path):
    cases = [
        (path, set(form["properties"]), changed(scene, path, value | {NONSENSE: 1}))
        for scene in FULL
        for path, value in places(scene)
        if isinstance(value, dict) and (form := object_at(scene, path, value))
    ]
    for (path, keys, _), said in zip(
        cases, complaints(tmp_path, [c[2] for c in cases]), strict=True
    ):
        assert listed(said) == keys, path


def test_every_name_that_the_parser_lists_is_one_that_editors_offer(tmp_path):
    cases = [(scene, path) for scene in FULL for path, _ in places(scene) if path]
    said = complaints(tmp_path, [changed(scene, path, NONSENSE) for scene, path in cases])
    assert sum(bool(listed(messages)) for messages in said) > 20
    for (scene, path), messages in zip(cases, said, strict=True):
        offered = {name for form in forms_at(scene, path) for name in form.get("enum", [])}
        assert listed(messages) <= offered, path


def test_every_spelling_of_a_unit_passes_both(tmp_path):
    names = re.findall(r'\{"(\w+)", \d', (ROOT / "src/base/units.c").read_text())
    spellings = [*names, "\u00b5m", *(name.upper() + "s" for name in names)]
    assert "micron" in names
    assert not disagreements(tmp_path, [(name, FULL[0] | {"units": name}) for name in spellings])


@pytest.mark.parametrize("scene", FULL, ids=range(len(FULL)))
def test_both_sides_judge_every_change_alike(tmp_path, scene):
    cases = []
    for path, value in places(scene):
        if path[:1] == ("volumes",) and len(scene) > 1:
            continue
        for probe in probes(value, forms_at(scene, path)):
            cases.append(((path, str(probe)[:60]), changed(scene, path, probe)))
        # The parser stops at a transfer's missing file before it misses the volume's.
        if path and (path[-1] != "file" or "none.json" not in str(scene)):
            cases.append(((path, "removed"), changed(scene, path)))
    assert not disagreements(tmp_path, cases)


def test_both_sides_refuse_the_same_keys_together(tmp_path):
    cameras = [keys["camera"] for keys in TOP_LEVEL if "camera" in keys]
    scenes = [FULL[0] | {"camera": a | b} for a in cameras for b in cameras]
    volumes = [*VOLUMES, {"mode": "AVERAGE"}, {"mode": "minip"}]
    pairs = [{"file": "none"} | a | b for a in volumes for b in volumes]
    for key in ("transform", "transfer"):
        parts = [keys[key] for keys in VOLUMES if isinstance(keys.get(key), dict)]
        pairs += [{"file": "none", key: a | b} for a in parts for b in parts]
    scenes += [{"volumes": [volume]} for volume in pairs]
    scenes.append(FULL[0] | {"slices": [{"normal": "axial", "transfer": CURVES}]})
    assert not disagreements(tmp_path, [(scene, scene) for scene in scenes])


@pytest.mark.parametrize("path", sorted(ROOT.glob("scenes/**/*.json")), ids=lambda path: path.name)
def test_the_example_scenes_pass_the_schema(path):
    text = re.sub(r'("(?:\\.|[^"\\])*")|//.*|/\*[\s\S]*?\*/', r"\1", path.read_text())
    VALIDATOR.validate(json.loads(text))
