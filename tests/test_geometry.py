"""Meshes, tubes and spheres among volumes. The expected values are closed forms."""

import json

import numpy as np
import pytest

from harness import (
    OUTSIDE_DATA,
    existing,
    largest_difference,
    looking_down,
    mvrender,
    psnr,
    read_png,
)

FLAT = {"shading": False}
MATTE = {"ambient": 0, "diffuse": 1, "specular": 0}
SIDE = 32
# The world's x and y at the pixels of a view that is 16 high.
X, Y = np.meshgrid((np.arange(SIDE) - 15.5) / 2, (15.5 - np.arange(SIDE)) / 2)


def from_above(*geometry, **keys):
    return looking_down(16, (SIDE, SIDE)) | {"geometry": list(geometry)} | keys


def wall(z, slope=0.0, half=20, **keys):
    """A square that rises by `slope` along x, and whose diagonal runs through centres of pixels."""
    corners = [(-half, -half), (half, -half), (half, half), (-half, half)]
    vertices = [[x, y, z + slope * x] for x, y in corners]
    return {"vertices": vertices, "triangles": [[0, 1, 2], [0, 2, 3]]} | FLAT | keys


def ball(radius=6.0, levels=3):
    """The vertices and triangles of a subdivided octahedron."""
    vertices = [tuple(sign * axis) for axis in np.eye(3) for sign in (1, -1)]
    triangles = [(a, b, c)[:: (-1) ** (a + b + c)] for a in (0, 1) for b in (2, 3) for c in (4, 5)]
    for _ in range(levels):
        middles, finer = {}, []
        for corners in triangles:
            new = []
            for edge in zip(corners, corners[1:] + corners[:1], strict=True):
                if frozenset(edge) not in middles:
                    middles[frozenset(edge)] = len(vertices)
                    point = np.add(*(vertices[v] for v in edge))
                    vertices.append(tuple(point / np.linalg.norm(point)))
                new.append(middles[frozenset(edge)])
            finer += [tuple(new), *((corners[i], new[i], new[i - 1]) for i in range(3))]
        triangles = finer
    return {"vertices": (radius * np.array(vertices)).tolist(), "triangles": triangles}


# For each: the item, and the heights at which a ray from above enters and leaves it, or NaN.
with np.errstate(invalid="ignore"):
    SPHERE, TUBE = np.sqrt(36 - X**2 - Y**2), np.sqrt(9 - Y**2)
BODIES = {
    "wall": (wall(1, 0.5), 1 + X / 2, None),
    "sphere": ({"points": [[0, 0, 1]], "radius": 6}, 1 + SPHERE, 1 - SPHERE),
    "tube": (
        {"lines": [[[x, 0, 1] for x in (-30, -3.25, -2, 0.1, 30)]], "radius": 3},
        1 + TUBE,
        1 - TUBE,
    ),
}


@pytest.mark.parametrize("opacity", [1, 0.4])
@pytest.mark.parametrize("name", BODIES)
def test_a_body_lies_at_its_depth_in_a_medium(harness, name, opacity):
    """Blue mist from z = 10 down to -10 passes 0.9 of the light in each unit. The body is red."""
    body, enter, leave = BODIES[name]
    mist = harness.box((-9, -9, -10), (9, 9, 10), "blue", 0.1)
    picture = harness.draw(
        from_above(body | FLAT | {"color": "red", "opacity": opacity}, volumes=[mist])
    )
    red, passed = 0, np.ones(X.shape)
    for height in (enter, leave)[: 1 + (leave is not None)]:
        alpha = np.where(np.isnan(height), 0, opacity)
        red = red + passed * alpha * 0.9 ** (10 - np.nan_to_num(height))
        passed = passed * (1 - alpha)
    blue = 1 - red - passed * 0.9**20
    assert largest_difference(picture, 255 * np.stack([red, 0 * red, blue], -1)) <= 1


@pytest.mark.parametrize("name", BODIES)
def test_the_headlight_follows_the_true_normal(harness, name):
    body, enter, _ = BODIES[name]
    cosine = {"wall": 0 * X + 1.25**-0.5, "sphere": (enter - 1) / 6, "tube": (enter - 1) / 3}[name]
    picture = harness.draw(from_above(body | {"color": "white", "shading": MATTE}))
    assert largest_difference(picture[..., 0], 255 * np.nan_to_num(cosine)) <= 1


def test_a_mesh_gets_smooth_normals_but_keeps_its_creases(cpu):
    picture = cpu.draw(from_above(ball() | {"color": "white", "shading": MATTE}))[..., 0]
    inner = SPHERE > 4
    assert largest_difference(picture[inner], 255 * SPHERE[inner] / 6) < 5
    roof = {"vertices": [[x, y, -abs(x)] for x in (-20, 0, 20) for y in (-20, 20)]}
    roof["triangles"] = [[0, 2, 1], [1, 2, 3], [2, 4, 3], [3, 4, 5]]
    picture = cpu.draw(from_above(roof | {"color": "white", "shading": MATTE}))
    assert largest_difference(picture, 255 * 0.5**0.5) <= 1


@pytest.mark.parametrize("far", [0, 1e9])
def test_no_ray_slips_through_a_closed_mesh_or_crosses_it_twice(harness, far):
    mesh = ball(levels=4)
    mesh["vertices"] = (np.array(mesh["vertices"]) + far).tolist()
    camera = {"position": [far] * 3, "target": [far, far + 1, far], "fov": 120}
    item = mesh | FLAT | {"color": "white", "opacity": 0.4}
    scene = {"image": {"size": [201, 201]}, "camera": camera, "geometry": [item]}
    assert set(harness.draw(scene).ravel()) == {102}


def test_a_bent_see_through_tube_has_no_walls_within_it(harness):
    arc = [[5 * np.cos(a), 5 * np.sin(a), 0] for a in np.linspace(0, 4, 40)]
    item = {"lines": [arc], "radius": 1.5, "color": "white", "opacity": 0.4} | FLAT
    assert set(harness.draw(from_above(item)).ravel()) == {0, 163}


def test_a_mesh_of_an_isosurface_lies_on_it(harness):
    """A red mist tells the depth of each."""
    distance = np.linalg.norm(np.indices((17, 17, 17)) - 8, axis=0).astype("f4")
    surface = harness.volume(distance, origin=[-8] * 3, mode="isosurface", isovalue=6, **FLAT)
    surface["transfer"] = {"color": "blue"}
    mist = harness.box((-9, -9, -10), (9, 9, 10), "red", 0.1)
    mesh = ball(5.975, 4) | FLAT | {"color": "blue"}
    pictures = (
        harness.draw(from_above(volumes=[mist, surface])),
        harness.draw(from_above(mesh, volumes=[mist])),
    )
    assert largest_difference(*(picture[SPHERE > 3] for picture in pictures)) <= 1


def test_crossings_are_composited_in_the_order_of_their_depth(harness):
    walls = [
        wall(z, color=color, opacity=0.5) for z, color in ((1, "blue"), (3, "red"), (-2, "#00ff00"))
    ]
    plane = harness.volume(
        np.ones((3, 3, 3), "u1"), spacing=[20] * 3, origin=[-20] * 3, visible=False
    )
    slices = [
        {"normal": "axial", "point": [0, 0, 2], "opacity": 0.5, "transfer": {"range": [2, 3]}}
    ]
    picture = harness.draw(from_above(*walls, volumes=[plane], slices=slices))
    assert largest_difference(picture, 255 * np.array([1 / 2, 1 / 16, 1 / 8])) <= 1


def test_vertices_give_colours_and_values(harness):
    gray = 255 * (X + 20) / 40
    colored = wall(0, colors=["black", "white", "white", "black"])
    assert largest_difference(harness.draw(from_above(colored))[..., 1], gray) <= 1
    transfer = {"color": "gray", "threshold": 3}
    painted = wall(0, scalars=[-20, 20, 20, -20], transfer=transfer, color="red")
    assert largest_difference(harness.draw(from_above(painted))[..., 1], gray * (abs(X) > 3)) <= 1
    assert set(harness.draw(from_above(painted))[abs(X) < 3, 0]) == {255}


def test_a_volume_colours_a_mesh_on_it_or_under_it(harness):
    z, _, x = np.indices((21, 3, 21))
    ramp = harness.volume(
        (5 * x * (z < 9)).astype("u1"), origin=[-10, -20, -10], spacing=[1, 20, 1]
    )
    ramp |= {"visible": False, "transfer": {"range": [0, 100], "color": "gray"}}
    for height, depth, shows in ((-4, 0, 1), (1, 0, 0), (1, 4, 1)):
        item = wall(height, color_by={"volume": 0, "depth": depth})
        picture = harness.draw(from_above(item, volumes=[ramp]))
        assert largest_difference(picture[..., 0], shows * 12.75 * (X + 10)) <= 1


def test_a_tube_has_the_colour_of_its_direction_in_the_world(harness):
    item = {"lines": [[[-30, 0, 0], [30, 0, 0]]], "radius": 2} | FLAT
    item["transform"] = {"rotate": {"axis": [0, 0, 1], "degrees": 120}}
    assert largest_difference(harness.draw(from_above(item))[16, 16], [127.5, 220.8, 0]) <= 1


def test_a_stretched_sphere_stays_round_and_lps_is_turned(cpu):
    item = {"points": [[-0.5, -1, 0]], "radius": 3, "space": "lps", "color": "white"} | FLAT
    picture = cpu.draw(from_above(item | {"transform": {"scale": [4, 1, 1]}}))
    assert np.array_equal(picture[..., 0] > 0, np.hypot(X - 2, Y - 1) < 3)


def test_planes_and_wedges_cut_geometry(harness):
    sphere = {"points": [[0, 0, 0]], "radius": 6, "color": "white", "opacity": 0.4} | FLAT
    wedge = {"all": [{"normal": "+x", "point": [0] * 3}, {"normal": "+z", "point": [0] * 3}]}
    scene = from_above(sphere | {"clip": wedge}, clip={"normal": "+y", "point": [0, 2, 0]})
    expected = np.where(X > 0, 102, 163) * (SPHERE > 0) * (Y < 2)
    assert np.array_equal(harness.draw(scene)[..., 0], expected)


def test_shadows_fall_both_ways(harness):
    """Light from (1, 0, 1) moves the shadow of what floats 5 high by -5 along x."""
    lights = {"directional": [{"from": [1, 0, 1], "strength": 1}], "headlight": 0, "resolution": 64}
    floors = wall(0, half=9, color="white"), harness.box((-9, -9, -2), (9, 9, 0), "white", 1)
    roofs = (
        wall(5, half=2, transform={"translate": [3, 0, 0]}),
        harness.box((1, -2, 4.5), (5, 2, 5), "red", 1),
    )
    for item, volume in ((floors[0], roofs[1]), (roofs[0], floors[1])):
        picture = harness.draw(from_above(item, volumes=[volume], lights=lights))[..., 1]
        assert picture[16, 12] < 40 < 200 < picture[3, 12]


def test_the_fit_frames_geometry_alone(cpu):
    scene = {"version": 2, "image": {"size": [50, 50]}, "geometry": [ball() | {"color": "white"}]}
    rows, columns = np.nonzero(cpu.draw(scene)[..., 0])
    assert 44 <= np.ptp(rows) <= 48
    assert 44 <= np.ptp(columns) <= 48


def test_fine_edges_cover_their_share_of_a_pixel(harness):
    scene = from_above(wall(0, half=4.125, color="white"), render={"quality": "fine"})
    assert harness.draw(scene)[16, 22:26, 0].tolist() == [255, 255, 64, 0]


def test_a_slice_panel_outlines_geometry(cpu):
    items = [
        ball(levels=4) | {"color": "red"},
        {"points": [[0, 0, 0], [0, 0, 30]], "radius": 4, "color": "blue"},
    ]
    panel = {
        "slice": "axial",
        "at": [2],
        "annotate": False,
        "camera": {"height": 16, "target": [0, 0, 0]},
    }
    picture = cpu.draw({"image": {"size": [160, 160]}, "geometry": items, "panels": [panel]})
    radius = np.hypot(*(np.indices((160, 160)) - 79.5)) / 10
    for channel, expected, inside in ((0, 32**0.5, 0), (2, 12**0.5, 0.15)):
        assert picture[..., channel].max() == 255
        assert abs(radius[picture[..., channel] > 0] - expected + inside).max() < 0.25


def test_legends_bars_and_texts_are_drawn_for_geometry(cpu):
    points = {"points": [[-4, 0, 0]], "radius": 0.5, "color": "red", "name": "a"} | FLAT
    painted = wall(-1, half=0.1, scalars=[1, 2, 3, 4], name="b", transfer={"color": "Blues"})
    scene = looking_down(16, (300, 300)) | {"geometry": [points, painted]}
    plain = cpu.draw(scene)

    def changed(**keys):
        return np.argwhere((cpu.draw(scene | keys) != plain).any(-1))

    assert changed(overlays={"legend": True}).max() < 60
    assert changed(overlays={"colorbar": "b"})[:, 1].min() > 220
    rows, columns = changed(geometry=[points | {"text": ["E1"]}, painted]).T
    assert 140 < rows.min() < rows.max() < 160
    assert 83 < columns.min() < columns.max() < 110
    assert "no scale of colours" in cpu.refusal(scene | {"overlays": {"colorbar": "a"}})


def test_the_ticks_of_stretched_axes_lie_at_the_values_of_the_data(cpu):
    """x runs from 0 to 40, and is drawn 4 times as wide, at a pixel for each unit."""
    volume = cpu.box((0, 0, 0), (40, 100, 10), "black", 1) | {"transform": {"scale": [4, 1, 1]}}
    scene = looking_down(240, (240, 240), (80, 50)) | {"volumes": [volume]}
    scene["overlays"] = {"axes": {"ticks": 4}, "text_size": 0.05}
    under = cpu.draw(scene)[172, :, 0]
    assert [x for x in range(35, 239) if under[x] > 60 and under[x - 1] <= 60] == [
        39,
        79,
        119,
        159,
        199,
    ]


def test_an_axis_has_the_unit_that_its_file_states(cpu):
    header = 'NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 2 2\nspacings: 9 9 9\nunits: "mm" "mm" "ms"\n'
    (cpu.folder / "a.nrrd").write_bytes(f"{header}encoding: raw\n\n".encode() + bytes(range(8)))

    def draw(axes):
        return cpu.draw(
            {
                "image": {"size": [200, 200]},
                "volumes": [{"file": "a.nrrd"}],
                "overlays": {"axes": axes},
            }
        )

    assert np.array_equal(
        draw(True), draw({"units": ["mm", "mm", "ms"], "titles": ["x", "y", "z"]})
    )
    assert not np.array_equal(draw(True), draw({"units": ["mm"] * 3}))


def crowd(harness):
    random = np.random.default_rng(0)
    walks = random.normal(0, 0.7, (30, 12, 3)).cumsum(1) + random.uniform(-5, 5, (30, 1, 3))
    points = random.uniform(-7, 7, (200, 3))
    geometry = [
        {"lines": walks.tolist(), "radius": 0.3, "opacity": 0.6},
        {"points": points.tolist(), "radius": 0.5, "scalars": points[:, 0].tolist()},
        ball() | {"opacity": 0.3, "clip": {"normal": [1, 2, 3]}},
    ]
    noise = random.integers(0, 255, (48, 48, 48), np.uint8)
    haze = harness.volume(
        noise, spacing=[1 / 3] * 3, origin=[-8] * 3, transfer={"opacity": [[0, 0], [255, 0.02]]}
    )
    return {"version": 2, "image": {"size": [72, 56]}, "geometry": geometry, "volumes": [haze]}


def test_every_back_end_and_budget_gives_the_same_exact_pixels(harness):
    scene = crowd(harness)
    expected = harness.draw(
        scene, "--exact", "--backend=cpu", "--threads=1", env={"MVRENDER_ISA": "generic"}
    )
    assert np.array_equal(harness.draw(scene, "--exact"), expected)
    assert np.array_equal(harness.draw(scene, "--exact", "--max-device-memory=160K"), expected)
    assert psnr(harness.draw(scene), expected) >= 45


def test_a_printed_scene_gives_the_same_picture(cpu):
    scene = crowd(cpu)
    printed = json.loads(mvrender(cpu.write(scene), "--print-scene").stdout)
    assert largest_difference(cpu.draw(scene), cpu.draw(printed)) <= 1


OBJ = "v -20 -20 0\nv 20 -20 0\nv 20 20 0\nv -20 20 0\nf 1 2 3 4\n"


def test_files_of_a_film_share_one_range_and_are_its_inputs(cpu):
    (cpu.folder / "w.obj").write_text(OBJ)
    for frame, values in enumerate(["0 1 1 0", "0 4 4 0"]):
        (cpu.folder / f"v{frame:04}.txt").write_text(values.replace(" ", "\n"))
    item = {"file": "w.obj", "scalars": "v{frame}.txt", "transfer": {"color": "gray"}} | FLAT
    depfile = cpu.folder / "d.mk"
    cpu.render(
        from_above(item, frames={"count": 2}),
        "-o",
        cpu.folder / "f{frame}.png",
        "--depfile",
        depfile,
    )
    assert largest_difference(read_png(cpu.folder / "f0000.png")[..., 0], 255 * (X + 20) / 160) <= 1
    assert all(name in depfile.read_text() for name in ("w.obj", "v0000.txt", "v0001.txt"))
    cpu.draw(from_above(item | {"scalars": "v0000.txt"}), "--set", "geometry.w.visible=false")
    assert "visible" in cpu.said


def test_a_quick_look_takes_geometry_and_its_values(cpu):
    (cpu.folder / "w.obj").write_text(OBJ)
    (cpu.folder / "v.txt").write_text("1\n2\n3\n4\n")
    np.save(cpu.folder / "a.npy", np.ones((4, 4, 4), "u1"))
    scene = json.loads(mvrender("a.npy", "w.obj", "v.txt", "--print-scene", cwd=cpu.folder).stdout)
    assert len(scene["volumes"]) == 1
    assert scene["geometry"][0]["transfer"]["range"] == [1, 4]
    assert b"put its surface before it" in mvrender("v.txt", "-o", "a.png", cwd=cpu.folder).stderr


def test_the_root_confines_geometry(cpu):
    (cpu.folder / "w.obj").write_text(OBJ)
    (cpu.folder / "in").mkdir()
    (cpu.folder / "in/s.json").write_text(json.dumps(from_above({"file": "../w.obj"})))
    assert "outside" in cpu.refusal(cpu.folder / "in/s.json", "--root", cpu.folder / "in")


def test_what_cannot_be_drawn_is_left_out_with_one_remark(cpu):
    (cpu.folder / "w.obj").write_text(OBJ + "v nan 0 0\nf 1 1 2\nf 1 2 5\n")
    assert cpu.draw(from_above({"file": "w.obj", "color": "white"} | FLAT)).min() == 255
    assert cpu.said.count("\n") == 1
    assert "left out 2" in cpu.said


def test_geometry_far_from_every_volume_gets_a_remark(cpu):
    volume = cpu.box((50, 50, 0), (60, 60, 10), "red", 1)
    scene = {
        "image": {"size": [8, 8]},
        "volumes": [volume],
        "geometry": [{"points": [[-55, -55, 5]]}],
    }
    cpu.render(scene)
    assert '"space": "lps"' in cpu.said
    cpu.render(scene, "--set", "geometry.0.space=lps")
    assert "space" not in cpu.said


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        (wall(0, triangles=[[0, 1, 4]]), "triangles[0] has the index 4"),
        (wall(0, scalars=[1, 2]), "scalars: there are 2, for 4"),
        (wall(0, scalars="v.txt"), "v.txt has 3 values, for 4"),
        (wall(0, scalars="depth"), 'write "./depth"'),
        (wall(0, color="direction"), "only lines"),
        (wall(0, transfer={"color": "hot"}), "needs scalars"),
        ({"points": [[0, 0, 0]], "text": ["a", "b"]}, "text: there are 2, for 1"),
        ({"points": [[0, 0]]}, "geometry[0].points[0]"),
        ({"points": [], "lines": []}, "give one of"),
        ({"file": "none.stl"}, "none.stl"),
    ],
)
def test_a_bad_item_is_refused_by_name(cpu, item, cause):
    (cpu.folder / "v.txt").write_text("1\n2\n3\n")
    assert cause in cpu.refusal(from_above(item))
    assert cause in mvrender("check", cpu.folder / "scene.json").stderr.decode()


def test_every_file_of_the_corpus_draws(cpu):
    corpus = existing(OUTSIDE_DATA / "corpus-geometry")
    rows = [line.split("\t") for line in (corpus / "expected.tsv").read_text().splitlines()[1:]]
    for name in (row[0] for row in rows if row[1] in ("mesh", "lines", "points")):
        scene = {"image": {"size": [24, 24]}, "geometry": [{"file": str(corpus / name)}]}
        assert cpu.draw(scene | {"version": 2}).any() or "nothing to draw" in cpu.said, name
