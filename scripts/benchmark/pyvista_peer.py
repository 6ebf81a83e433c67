"""PyVista from an array to pixels, for binding.py: pyvista_peer.py ARRAY PICTURE MAPPER CAMERA.

CAMERA is a scene's, for the medium of binding.py's stated scene; or null, for PyVista's defaults.
"""

import json
import statistics
import sys
import time
from typing import Any

import numpy as np
import pyvista
from PIL import Image


def draw(array: Any, mapper: str, camera: Any) -> tuple[Any, float]:
    """Returns the pixels, and the milliseconds until they were there."""
    start = time.perf_counter()
    grid = pyvista.ImageData(dimensions=array.shape[::-1])
    grid.point_data["values"] = array.ravel()
    plotter = pyvista.Plotter(off_screen=True, window_size=[1024, 768])
    volume = plotter.add_volume(grid, mapper=mapper, clim=camera and [0, 1], show_scalar_bar=False)
    if camera:
        opacity = volume.prop.GetScalarOpacity()
        opacity.RemoveAllPoints()
        for value, alpha in ((0, 0), (0.1, 0), (1, 0.1)):
            opacity.AddPoint(value, alpha)
        volume.prop.opacity_unit_distance, volume.prop.interpolation_type = 1, "linear"
        plotter.background_color = "black"
        plotter.camera_position = [camera["position"], camera["target"], camera["up"]]
    pixels = plotter.screenshot()
    elapsed_ms = 1000 * (time.perf_counter() - start)
    plotter.close()
    return pixels, elapsed_ms


def main() -> None:
    source, picture, mapper, camera = sys.argv[1:]
    array = np.load(source)
    runs = [draw(array, mapper, json.loads(camera)) for _ in range(4)][1:]
    Image.fromarray(runs[-1][0]).save(picture)
    peer = f"PyVista {pyvista.__version__} on VTK {'.'.join(map(str, pyvista.vtk_version_info))}"
    print(json.dumps({"peer": peer, "ms": statistics.median(ms for _, ms in runs)}))


if __name__ == "__main__":
    main()
