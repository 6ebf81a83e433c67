"""Regression images, for pytest or any other runner."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from mvrender._errors import Error
from mvrender._library import PATH
from mvrender._picture import Picture

__all__ = ["assert_matches"]

_DIFFERENT = 1  # the exit code of `mvrender compare`


def assert_matches(
    picture: Picture,
    path: str | os.PathLike[str],
    *,
    max_difference: float | None = None,
    max_pixels: int | str | None = None,
    min_psnr: float | None = None,
    min_ssim: float | None = None,
) -> None:
    """Raises AssertionError unless the picture matches the PNG at `path`.

    The tolerances are those of `mvrender compare`, and without any the pixels must be equal. The
    message names files with the picture and with the difference. If MVRENDER_UPDATE is set to 1, a
    reference that is missing or does not match is written instead.
    """
    __tracebackhide__ = True
    limits = {
        "max-difference": max_difference,
        "max-pixels": max_pixels,
        "min-psnr": min_psnr,
        "min-ssim": min_ssim,
    }
    options = [f"--{name}={limit}" for name, limit in limits.items() if limit is not None]
    reference = Path(path).absolute()
    folder = Path(tempfile.mkdtemp(prefix="mvrender-"))
    keeps_folder = False
    try:
        mismatch = _compare(picture, reference, folder, options)
        if mismatch and os.environ.get("MVRENDER_UPDATE") == "1":
            picture.save(reference)
        elif mismatch:
            keeps_folder = True
            raise AssertionError(f"{path}: {mismatch}\nTo accept it, set MVRENDER_UPDATE=1.")
    finally:
        if not keeps_folder:
            shutil.rmtree(folder)


def _compare(picture: Picture, reference: Path, folder: Path, options: list[str]) -> str | None:
    """Returns how the picture fails to match, if it does."""
    result, difference = folder / "result.png", folder / "diff.png"
    picture.save(result)
    if not reference.exists():
        return f"there is no such reference\nThe picture is {result}"
    program = shutil.which("mvrender", path=PATH.parent) or "mvrender"
    command = [program, "compare", str(reference), str(result), f"--diff={difference}", *options]
    outcome = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if outcome.returncode == _DIFFERENT:
        return f"{outcome.stdout}The picture is {result}, and the difference is {difference}"
    if outcome.returncode:
        raise Error(outcome.stderr.strip().removeprefix("mvrender: "), outcome.returncode)
    return None
