"""The commands that pip installs. They start the C++ programs, and import nothing heavy."""

import os
import shutil
import signal
import sys
from importlib.util import find_spec


def program() -> str:
    """The path of the package's own program `frustum`."""
    package = find_spec("frustum")
    # An editable install has its compiled files in another place than its sources.
    for folder in (package and package.submodule_search_locations) or ():
        if os.path.exists(path := os.path.join(folder, "bin", "frustum")):
            return path
    raise FileNotFoundError("the package frustum lacks its program: install the package again")


def environment() -> dict[str, str]:
    """The variables for that program, which then reads bags with this Python."""
    return {**os.environ, "FRUSTUM_PYTHON": sys.executable}


def _become(path: str, *arguments: str) -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and a program inherits that.
    os.execve(path, [path, *arguments], environment())


def frustum() -> None:
    _become(program(), *sys.argv[1:])


def train() -> None:
    """Runs the full build's program of this name from the PATH, or says how to get it."""
    for folder in os.get_exec_path():
        if path := shutil.which(os.path.basename(sys.argv[0]), path=folder):
            with open(path, "rb") as file:
                if file.read(4) == b"\x7fELF":
                    _become(path, *sys.argv[1:])
    _become(program(), "train")
