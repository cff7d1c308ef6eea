"""The command `python -m lineage.sqlmesh`."""

import argparse
import contextlib
import json
import sys
from importlib.util import find_spec
from pathlib import Path

from lineage.sqlmesh._environment import Environment
from lineage.sqlmesh._saving import write_atomically

_EXIT_TROUBLE = 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m lineage.sqlmesh")
    commands = parser.add_subparsers(dest="command", required=True)
    summary = "let SQLMesh render every model, and save them as a lineage snapshot"
    snapshot = commands.add_parser("snapshot", help=summary, description=summary)
    add = snapshot.add_argument
    add("roots", nargs="*", type=Path, metavar="PROJECT", help="its root or roots (default: .)")
    add("-o", "--output", required=True, metavar="FILE", help="the file, or - for standard output")
    add("--gateway", metavar="NAME", help="the gateway whose settings apply")
    add("--config", metavar="NAME", help="the Config object in config.py")
    return parser


def main() -> int:
    arguments = _parser().parse_args()
    if not find_spec("sqlmesh"):
        print("error: SQLMesh is missing: run this with the project's Python", file=sys.stderr)
        return _EXIT_TROUBLE
    environment = Environment(arguments.roots or [Path()])
    try:
        # SQLMesh and the project's code may print.
        with contextlib.redirect_stdout(sys.stderr):
            from lineage.sqlmesh._project import snapshot_project

            roots = arguments.roots or [Path()]
            document = snapshot_project(roots, arguments.gateway, arguments.config, environment)
        text = json.dumps(document, separators=(",", ":")) + "\n"
        if arguments.output == "-":
            sys.stdout.write(text)
        else:
            write_atomically(Path(arguments.output), text)
    except Exception as error:  # loading runs the project's code, which may raise anything
        print(f"error: {environment.redactor().in_message(str(error))}", file=sys.stderr)
        return _EXIT_TROUBLE
    return 0


if __name__ == "__main__":
    sys.exit(main())
