"""The command line of `frustum-bag`."""

from __future__ import annotations

import argparse
import dataclasses
import os
import re
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from frustum import _relay
from frustum.errors import Error

from .errors import Remarks
from .exporting import export_results
from .flags import Once, add_import_flags
from .grouping import list_recordings
from .importing import import_bag
from .info import describe
from .options import ImportOptions
from .progress import Progress

_BAG_HELP = "a ROS 1 bag, a ROS 2 bag's folder, a .db3 or an MCAP; or all parts of a split bag"
# Values that argparse would take for flags, unless a space comes first.
_NEGATIVE = re.compile(r"-([xyz]|[\d.]+e[-+]?\d+)", re.I)


def main(arguments: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if arguments is None else arguments
    given = _parser().parse_args([f" {one}" if _NEGATIVE.fullmatch(one) else one for one in words])
    remarks = Remarks()
    # So that unfinished output is removed, as after Ctrl-C.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        lines = given.run(given, remarks)
        _print_remarks(remarks, given.quiet)
        if _relay.is_relayed():
            sys.stdout.buffer.write(os.fsencode("".join(f"{line}\n" for line in lines)))
        elif not given.quiet:
            print(_printable("\n".join(lines)), flush=True)
        return 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (Error, OSError, MemoryError) as error:
        _print_remarks(remarks, quiet=True)
        _say("error", _explain(error, given))
        return 1
    except KeyboardInterrupt:
        _say("note", "interrupted")
        return 128 + signal.SIGINT
    finally:
        signal.signal(signal.SIGTERM, before)


def _printable(text: str) -> str:
    """Names from a bag must not steer the terminal."""
    return "".join(one if one.isprintable() or one == "\n" else "?" for one in text)


def _say(kind: str, text: str) -> None:
    if _relay.is_relayed():
        _relay.send(**{kind: text})
    else:
        print(_printable(text if kind == "note" else f"{kind}: {text}"), file=sys.stderr)


def _explain(error: Exception, given: argparse.Namespace) -> str:
    if isinstance(error, OSError):
        return f"{error.filename or getattr(given, 'out', 'the bag')}: {error.strerror or error}"
    return "out of memory" if isinstance(error, MemoryError) else str(error)


def _print_remarks(remarks: Remarks, quiet: bool) -> None:
    for line in [] if quiet else remarks.notes:
        _say("note", line)
    for line in remarks.warnings:
        _say("warning", line)


def _import(given: argparse.Namespace, remarks: Remarks) -> list[str]:
    names = [field.name for field in dataclasses.fields(ImportOptions)]
    try:
        options = ImportOptions(**{name: getattr(given, name) for name in names if name in given})
    except ValueError as error:
        given.parser.error(str(error))
    return import_bag(given.bags, given.out, options, Progress(given.quiet), remarks)


def _list(given: argparse.Namespace, _: Remarks) -> list[str]:
    """No file's name holds a slash, so that sets the names apart for `frustum infer`."""
    between = "/" if _relay.is_relayed() else " "
    return [between.join(file.name for file in files) for files in list_recordings(given.folder)]


def _export(given: argparse.Namespace, remarks: Remarks) -> list[str]:
    if given.out.suffix != ".mcap":
        given.parser.error("--out must end in .mcap")
    progress = Progress(given.quiet)
    return export_results(given.drive, given.results, given.out, not given.no_tf, progress, remarks)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "frustum-bag",
        description="Turns a ROS bag into a drive, and results back into a bag. It needs no ROS.",
        epilog="Example:\n  frustum-bag import recording.bag --out drive",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, task: str, *examples: str) -> argparse.ArgumentParser:
        added = commands.add_parser(
            name,
            help=task,
            usage=f"%(prog)s {examples[0]}",
            description=f"{task[0].upper()}{task[1:]}.",
            epilog="Example:" + "".join(f"\n  frustum-bag {name} {one}" for one in examples[1:]),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        added.set_defaults(parser=added, quiet=False)
        return added

    info = command("info", "list a bag's topics and frames", "BAG...", "recording.bag")
    info.add_argument("bags", metavar="BAG", nargs="+", type=Path, help=_BAG_HELP)
    info.set_defaults(run=lambda given, remarks: describe(given.bags, remarks))

    task = "print a line for each recording in a folder of bags, with its files"
    listing = command("list", task, "FOLDER", "bags")
    listing.add_argument("folder", metavar="FOLDER", type=Path, help="a folder of bag files")
    listing.set_defaults(run=_list)

    inward = command(
        "import",
        "turn a bag into a drive",
        "BAG... --out DRIVE [FLAGS]",
        "recording.bag --out drive",
        "recording.mcap --out part --start 60 --end 90 --camera front=/cam0/image_raw",
    )
    inward.add_argument("bags", metavar="BAG", nargs="+", type=Path, help=_BAG_HELP)
    inward.add_argument(
        "--out", metavar="DRIVE", type=Path, action=Once, required=True, help="a new folder"
    )
    add_import_flags(inward)
    inward.set_defaults(run=_import)

    outward = command(
        "export",
        "write results as an MCAP with labelled clouds and markers, for RViz and Foxglove",
        "DRIVE RESULTS --out FILE.mcap [FLAGS]",
        "drive results --out labelled.mcap",
    )
    outward.add_argument("drive", metavar="DRIVE", type=Path, help="the drive that was labelled")
    outward.add_argument("results", metavar="RESULTS", type=Path, help="what frustum infer wrote")
    outward.add_argument(
        "--out", metavar="FILE.mcap", type=Path, action=Once, required=True, help="a new file"
    )
    outward.add_argument(
        "--no-tf", action="store_true", help="write no TF, to play it beside the original bag"
    )
    outward.set_defaults(run=_export)

    for writing in (inward, outward):
        writing.add_argument("--quiet", action="store_true", help="print only warnings and errors")
    return parser
