"""Run clang-tidy on every file of a build, but not on those that have passed as they are.

    cached_clang_tidy.py CLANG_TIDY BUILD_DIR CACHE_DIR JOBS

The Python module's files come from a second configuration, in BUILD_DIR/lint-python.

The files of a unity batch are linted together, because nearly all of clang-tidy's time goes into
the libraries' headers. They are joined into one text instead of being included, since some checks
look at the main file alone.

A batch is known by its flags, the linter's version and settings, and the content of every file of
the project's that it includes. Library headers are known by the environment's path, which holds
the hash of its description. Clones of the project share the cache.
"""

import hashlib
import json
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SETTINGS = ROOT / ".clang-tidy"


@dataclass
class Batch:
    """Source files that are compiled as one."""

    files: list[Path]
    command: list[str]  # The compiler and its flags, with no input or output.
    directory: str

    @staticmethod
    def of(entry: dict[str, str]) -> "Batch":
        file = Path(entry["file"])
        is_unity = file.parent.name == "Unity"
        names = re.findall(r'#include "(.*)"', file.read_text()) if is_unity else [file]
        command = shlex.split(entry["command"])
        return Batch([*map(Path, names)], command[: command.index("-o")], entry["directory"])

    def join_into(self, joined: Path) -> tuple[list[str], list[str]]:
        """Returns the command that compiles `joined`, and the origin of each of its lines."""
        lines = {
            f"{file}:{number}": line
            for file in self.files
            for number, line in enumerate(file.read_bytes().splitlines(), 1)
        }
        joined.write_bytes(b"\n".join(lines.values()) + b"\n")
        folders = sorted({f"-iquote{file.parent}" for file in self.files})
        return [*self.command, *folders, str(joined)], list(lines)


@dataclass
class Linter:
    program: str
    build: Path
    cache: Path

    def key(self, batch: Batch, command: list[str]) -> str:
        rule = subprocess.check_output([*command, "-MM"], cwd=batch.directory, text=True)
        inputs = shlex.split(rule.replace("\\\n", " "))[1:]
        flags = shlex.join(batch.command).replace(str(self.build), "").replace(str(ROOT), "")
        digest = hashlib.sha256(self.program.encode() + flags.encode())
        for name in [str(SETTINGS), *inputs]:
            digest.update(hashlib.sha256(Path(batch.directory, name).read_bytes()).digest())
        return digest.hexdigest()

    def passes(self, batch: Batch) -> bool:
        with tempfile.TemporaryDirectory() as scratch:
            joined = Path(scratch, "batch.cpp")
            command, origins = batch.join_into(joined)
            stamp = self.cache / self.key(batch, command)
            if stamp.exists():
                return True
            command.append("-Wno-unknown-warning-option")  # Some of the flags are GCC's alone.
            entry = {"directory": batch.directory, "file": str(joined), "arguments": command}
            Path(scratch, "compile_commands.json").write_text(json.dumps([entry]))
            done = subprocess.run(
                [self.program, "--quiet", f"--config-file={SETTINGS}", "-p", scratch, joined],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
        if done.returncode != 0:
            place = re.escape(str(joined)) + r":(\d+)"
            print(re.sub(place, lambda at: origins[int(at[1]) - 1], done.stdout), flush=True)
            return False
        stamp.touch()
        return True


def main() -> int:
    program, build, cache, jobs = sys.argv[1:]
    linter = Linter(program, Path(build).resolve(), Path(cache))
    linter.cache.mkdir(parents=True, exist_ok=True)
    entries = json.loads((linter.build / "compile_commands.json").read_text())
    others = json.loads((linter.build / "lint-python/compile_commands.json").read_text())
    entries += [entry for entry in others if "/_core.dir/" in entry["output"]]
    # clang does not take nvcc's flags. It sees the kernels where the tests' emulator includes them.
    batches = [Batch.of(entry) for entry in entries if not entry["file"].endswith(".cu")]
    batches.sort(key=lambda batch: -len(batch.files))  # So that no long one runs alone at the end.
    with ThreadPoolExecutor(int(jobs)) as pool:
        failures = list(pool.map(linter.passes, batches)).count(False)
    files = sum(len(batch.files) for batch in batches)
    print(f"clang-tidy: {files} files in {len(batches)} batches, of which {failures} have findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
