#!python
"""The command `mvrender` of a wheel, which hands over to the program inside the package."""

import importlib.util
import os
import sys

# The package is only looked up, since importing it would wait for NumPy.
package = importlib.util.find_spec("mvrender")
if not package or not package.origin:
    sys.exit("mvrender: its Python package is missing; install it again")
program = os.path.join(os.path.dirname(package.origin), "mvrender")
os.execv(program, [program, *sys.argv[1:]])
