"""Ray-casts overlapping volumes into a picture, on the GPU or the CPU.

    picture = mvrender.render(array)
    picture = mvrender.render({"version": 2, "volumes": [{"data": array, "mode": "mip"}]})
    picture.save("a.png")

A scene has the keys that the command's scenes have. Arrays are indexed [z, y, x].
"""

from mvrender._errors import Error, Remark
from mvrender._library import library as _loaded
from mvrender._picture import Picture
from mvrender._renderer import Renderer, render

__all__ = ["Error", "Picture", "Remark", "Renderer", "render"]
__version__: str = _loaded.mvrender_version().decode()
