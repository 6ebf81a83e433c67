"""Each path of --set finds its volume in the scene as the earlier paths have left it."""

import json
import random

import numpy as np
import pytest

from harness import mvrender


def printed(cpu, volumes, assignments):
    settings = (f"--set={path}={json.dumps(value)}" for path, value in assignments)
    scene = cpu.write({"volumes": volumes})
    return mvrender(scene, *settings, "--print-scene", "--backend=cpu", cwd=cpu.folder)


@pytest.mark.parametrize("seed", range(8))
def test_paths_follow_renaming_removal_and_appending(cpu, seed):
    rng = random.Random(seed)
    plain = cpu.volume(np.arange(8, dtype=np.uint8).reshape(2, 2, 2), origin=[0, 0, 0])
    volumes = [plain | {"name": f"first{n}"} for n in range(rng.randrange(20, 70))]
    expected, assignments = list(volumes), []
    for step in range(300):
        at = rng.randrange(len(expected))
        path = f"volumes.{rng.choice([at, expected[at]['name']])}"
        fresh = plain | {"name": f"new.{step}"}
        action = rng.choice(["move", "rename", "replace", "append", "remove"])
        if step == 100:
            expected.reverse()
            assignments.append(("volumes", list(expected)))
        elif action == "move":
            expected[at] = expected[at] | {"origin": [step, 0, 0]}
            assignments.append((f"{path}.origin.0", step))
        elif action == "rename":
            expected[at] = expected[at] | {"name": fresh["name"]}
            assignments.append((f"{path}.name", fresh["name"]))
        elif action == "replace":
            expected[at] = fresh
            assignments.append((path, fresh))
        elif action == "append" or len(expected) == 1:
            assignments.append((f"volumes.{len(expected)}", fresh))
            expected.append(fresh)
        else:
            del expected[at]
            assignments.append((path, None))
    result = printed(cpu, volumes, assignments)
    assert result.returncode == 0, result.stderr
    found = [(volume["name"], volume["origin"]) for volume in json.loads(result.stdout)["volumes"]]
    assert found == [(volume["name"], volume["origin"]) for volume in expected]


@pytest.mark.parametrize(
    ("change", "path", "complaint"),
    [
        (("volumes.a.name", "c"), "a", "nothing in that list is named 'a'"),
        (("volumes.b.file", "c.nrrd"), "b", "nothing in that list is named 'b'"),
        (("volumes.a", None), "a", "nothing in that list is named 'a'"),
        (("volumes.a.name", "b"), "b", "2 items are named 'b'"),
        (("volumes.a", None), "2", "there is no item 2 in a list of 1"),
    ],
)
def test_a_path_does_not_find_what_an_earlier_one_took_away(cpu, change, path, complaint):
    volumes = [{"file": "x.nrrd", "name": "a"}, {"file": "b.nrrd"}]
    result = printed(cpu, volumes, [change, (f"volumes.{path}.visible", False)])
    assert result.returncode == 2
    assert complaint in result.stderr.decode()
