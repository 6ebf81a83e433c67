"""Writing the figures into the performance page."""

import contextlib
import io
import re
import sys
from collections.abc import Callable
from pathlib import Path


class Echo(io.StringIO):
    def write(self, text: str) -> int:
        print(text, end="", file=sys.__stdout__, flush=True)
        return super().write(text)


def record(page: Path | None, name: str, section: Callable[[], None]) -> None:
    """Run a section, and put what it prints between the page's marks for that name, if any."""
    with contextlib.redirect_stdout(Echo()) as printed:
        section()
    if not page or not printed.getvalue():
        return
    block = f"<!-- {name} -->\n{printed.getvalue().strip()}\n<!-- end -->"
    marks = re.compile(f"<!-- {name} -->.*?<!-- end -->", re.S)
    page.write_text(marks.sub(lambda _: block, page.read_text()))
