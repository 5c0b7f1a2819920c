"""Makes a prefix's shared libraries fit to be copied into the package.

Each gets a name of its own, such as libtbb-frustum.so.12, so that it cannot clash with another
copy in the same process. cmake/python_package.cmake installs the libraries of such names.
"""

import subprocess
import tempfile
from pathlib import Path

from elftools.elf.elffile import ELFFile

# conda-forge builds oneDNN and ONNX Runtime only with new compilers. Of a new C++ library they need
# one function for each of these versions, and every older one has a function that does the same.
_OLDER_VERSIONS = {"CXXABI_1.3.15": "GLIBCXX_3.4", "GLIBCXX_3.4.30": "GLIBCXX_3.4.11"}
_OLDER_FUNCTIONS = "__cxa_call_terminate _ZSt9terminatev\n"


def _patchelf(*arguments: str | Path) -> str:
    return subprocess.check_output(["patchelf", *arguments], text=True).strip()


def _is_library(path: Path) -> bool:
    if path.is_symlink():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def _ask_for_older_versions(library: Path) -> None:
    with library.open("r+b") as file:
        section = ELFFile(file).get_section_by_name(".gnu.version_r")
        entries = {}
        start = section["sh_offset"] if section else 0
        for needed, versions in section.iter_versions() if section else ():
            place = start + needed["vn_aux"]
            for version in versions:
                entries[version.name] = place
                place += version["vna_next"]
            start += needed["vn_next"]
        for newer in entries.keys() & _OLDER_VERSIONS.keys():
            for field in (0, 8):  # The hash of the version's name, and that name.
                file.seek(entries[_OLDER_VERSIONS[newer]] + field)
                older = file.read(4)
                file.seek(entries[newer] + field)
                file.write(older)
    with tempfile.NamedTemporaryFile("w") as names:
        print(_OLDER_FUNCTIONS, end="", file=names, flush=True)
        _patchelf("--rename-dynamic-symbols", names.name, library)


def make_private(prefix: Path) -> None:
    """The old names stay as links, by which CMake finds the libraries."""
    folder = prefix / "lib"
    files = filter(_is_library, folder.glob("*.so*"))
    libraries = {_patchelf("--print-soname", path): path for path in files}
    private = {name: name.replace(".so", "-frustum.so", 1) for name in libraries}
    renaming = [word for names in private.items() for word in ("--replace-needed", *names)]
    for name, path in libraries.items():
        if name.startswith(("libdnnl.", "libonnxruntime.")):
            _ask_for_older_versions(path)
        _patchelf("--set-soname", private[name], *renaming, path)
        # With a RUNPATH, conda's Python would get the system's C++ library in place of its own.
        _patchelf("--force-rpath", "--set-rpath", "$ORIGIN", path)
        path.rename(folder / private[name])
        path.symlink_to(private[name])
    _patchelf(*renaming, prefix / "bin/protoc")
