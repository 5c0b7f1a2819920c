"""Run clang-tidy on every file of a build, but not on those that have passed as they are.

    cached_clang_tidy.py CLANG_TIDY BUILD_DIR CACHE_DIR JOBS

A file is known by its flags, the linter's version and settings, and the content of every file of
the project's that it includes. Library headers are known by the environment's path, which holds
the hash of its description. Clones of the project share the cache.
"""

import hashlib
import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Linter:
    program: str
    build: Path
    cache: Path

    def key(self, entry: dict[str, str]) -> str:
        command = shlex.split(entry["command"])
        del command[command.index("-o") : command.index("-o") + 2]
        rule = subprocess.check_output([*command, "-MM"], cwd=entry["directory"], text=True)
        inputs = shlex.split(rule.replace("\\\n", " "))[1:]
        settings = subprocess.check_output([self.program, "--dump-config", entry["file"], "--"])
        flags = shlex.join(command).replace(str(self.build), "").replace(str(ROOT), "")

        digest = hashlib.sha256(self.program.encode() + flags.encode() + settings)
        for name in inputs:
            digest.update(hashlib.sha256(Path(entry["directory"], name).read_bytes()).digest())
        return digest.hexdigest()

    def passes(self, entry: dict[str, str]) -> bool:
        stamp = self.cache / self.key(entry)
        if stamp.exists():
            return True
        done = subprocess.run(
            [self.program, "--quiet", "-p", self.build, entry["file"]],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if done.returncode != 0:
            print(done.stdout, flush=True)
            return False
        stamp.touch()
        return True


def main() -> int:
    program, build, cache, jobs = sys.argv[1:]
    linter = Linter(program, Path(build).resolve(), Path(cache))
    linter.cache.mkdir(parents=True, exist_ok=True)
    entries = json.loads((linter.build / "compile_commands.json").read_text())
    # clang does not take nvcc's flags. It sees the kernels where the tests' emulator includes them.
    entries = [entry for entry in entries if not entry["file"].endswith(".cu")]
    with ThreadPoolExecutor(int(jobs)) as pool:
        failures = list(pool.map(linter.passes, entries)).count(False)
    print(f"clang-tidy: {len(entries) - failures} of {len(entries)} files are clean")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
