"""Checks the claims of `lineage diff` by execution. See docs/internals/oracle.md."""

import argparse
import math
import sys
import tempfile
import time
from collections import Counter
from itertools import islice
from pathlib import Path

from .generator import Refactoring
from .judge import WRONG, Kind
from .program import Claim, Program, default_program
from .suites import SUITES, Suite, Trial, open_suite
from .tally import Tally
from .twins import HELPER, RUN, play

WRONG_ROUNDS = "rounds with twins that differ"


def show(suite: Suite, trial: Trial, kind: Kind, program: Program) -> None:
    change, verdict = suite.shrunk(trial, kind, program)
    print(f"-- {kind.value}: --suite {suite.name} --seed {trial.seed}\n{change}")
    for finding in verdict.of(kind):
        print(f"-- {finding.model}: {finding.detail}")
    print(flush=True)


def found_something(checked: int) -> bool:
    if not checked:
        print("nothing was checked", file=sys.stderr)
    return checked > 0


def run(arguments: argparse.Namespace, program: Program) -> bool:
    shown: Counter[Kind] = Counter()
    tally = Tally()
    deadline = time.monotonic() + 60 * arguments.minutes
    wanted = Refactoring(arguments.harmless, arguments.one_model) if arguments.harmless else None
    with open_suite(arguments.suite, arguments.witnesses, wanted) as suite:
        kinds = dict.fromkeys([*suite.faults, *(Kind[name.upper()] for name in arguments.show)])
        for trial in islice(suite.trials(program, arguments.seed), arguments.changes):
            tally.add(trial)
            for kind in kinds:
                counted_apart = wanted and kind is Kind.MISS and not trial.change.harmless
                if (
                    trial.verdict.of(kind)
                    and not counted_apart
                    and shown[kind] < arguments.examples
                ):
                    shown[kind] += 1
                    show(suite, trial, kind, program)
            if time.monotonic() > deadline:
                break
        print(tally.markdown(suite, arguments.usage))
    return found_something(tally.changes) and not any(tally.findings[k] for k in suite.faults)


def compare_twins(arguments: argparse.Namespace, program: Program) -> bool:
    counts: Counter[str] = Counter()
    deadline = time.monotonic() + 60 * arguments.minutes
    helper = arguments.program.resolve().with_name(HELPER)
    with open_suite(f"{arguments.dialect}-steps") as suite:
        for seed in range(arguments.seed, arguments.seed + arguments.rounds):
            if time.monotonic() > deadline:
                break
            played = play(suite, helper, seed)
            counts += played.counts
            if played.suspects:
                counts[WRONG_ROUNDS] += 1
                change = played.suspects[0]
                print(
                    f"-- twins that differ: --dialect {arguments.dialect} --seed {seed}\n{change}"
                )
                claim = program.diff(change).get("last", Claim())
                print(
                    f"-- last: {'; '.join(claim.reasons) if claim.rebuild else 'skipped'}\n",
                    flush=True,
                )
    for what in dict.fromkeys([*counts, WRONG_ROUNDS]):
        print(f"{what}: {counts[what]}")
    return found_something(counts[RUN]) and not counts[WRONG_ROUNDS]


def build_with_dbt(arguments: argparse.Namespace, program: Program) -> bool:
    from .dbt.rounds import WAYS, Round  # dbt takes seconds to import

    kinds = [*WRONG, *(Kind[name.upper()] for name in arguments.show)]
    counts: dict[str, Counter[str]] = {way: Counter() for way in WAYS}
    seed = arguments.seed
    while min(each["changes"] for each in counts.values()) < arguments.changes:
        with tempfile.TemporaryDirectory(prefix="lineage-oracle-") as scratch:
            built = Round.kept_in(arguments.keep or Path(scratch), seed, arguments.size)
            for way, sides in WAYS.items():
                for case in built.judged(built.claims(program, *sides), counts[way]):
                    if case.finding.kind in kinds:
                        title = f"-- {case.finding.kind.value}, {way}: --seed {seed}"
                        print(f"{title}\n{case}\n", flush=True)
        seed += 1
    print(f"| | {' | '.join(WAYS)} |\n|---|{'--:|' * len(WAYS)}")
    for what in dict.fromkeys(what for each in counts.values() for what in each):
        print(f"| {what} | {' | '.join(str(each[what]) for each in counts.values())} |")
    judged = min(each["changes"] for each in counts.values())
    return found_something(judged) and not any(each["wrong claims"] for each in counts.values())


def parse_arguments() -> argparse.Namespace:
    common = argparse.ArgumentParser(add_help=False)
    add = common.add_argument
    add(
        "--program", type=Path, default=default_program(), help="default: $LINEAGE or build/lineage"
    )
    add("--seed", type=int, default=0, help="of the first project; the next ones count up")
    parser = argparse.ArgumentParser(prog="python -m tests.oracle", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("run", parents=[common], help="judge the changes of one suite")
    command.set_defaults(action=run)
    add = command.add_argument
    add("--changes", type=int, default=1000, help="how many to try")
    add("--suite", choices=SUITES, default="duckdb")
    add("--minutes", type=float, default=math.inf, help="stop after this long, and report")
    add("--witnesses", type=int, default=20, help="further data sets on which to try a miss")
    add("--harmless", type=int, metavar="N", help="make only harmless edits, N in each change")
    add("--one-model", action="store_true", help="and all N in one model")
    add("--usage", action="store_true", help="count each edit and each construct")
    others = [kind.name.lower() for kind in Kind if kind not in WRONG]
    add("--show", choices=others, action="append", default=[], help="print these as well")
    add("--examples", type=int, default=5, help="how many findings of a kind to shrink and print")

    summary = "write the changes as dbt source, and build them with dbt"
    command = commands.add_parser("dbt", parents=[common], help=summary)
    command.set_defaults(action=build_with_dbt)
    add = command.add_argument
    add("--changes", type=int, default=100, help="how many to judge, at least")
    add("--size", type=int, default=25, help="how many to put in one dbt project")
    add("--show", choices=others, action="append", default=[], help="print these as well")
    add("--keep", type=Path, help="a folder for what dbt builds, which later runs judge again")

    summary = "run the queries that share a fingerprint, among many small ones"
    command = commands.add_parser("twins", parents=[common], help=summary)
    command.set_defaults(action=compare_twins)
    command.add_argument(
        "--dialect", choices=("duckdb", "postgres", "clickhouse", "trino"), default="duckdb"
    )
    command.add_argument("--minutes", type=float, default=math.inf, help="stop after this long")
    command.add_argument("--rounds", type=int, default=100, help="sets of steps to try")
    arguments = parser.parse_args()
    if arguments.action is run and arguments.harmless is not None:
        style = arguments.suite.partition("-")[2]
        most = 0 if arguments.suite == "tpc" else 1 if style in ("idioms", "steps") else 9
        if not 0 < arguments.harmless <= most:
            parser.error(f"{arguments.suite} cannot make {arguments.harmless} harmless edits")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="lineage-oracle-") as scratch:
        passed = arguments.action(arguments, Program(arguments.program.resolve(), Path(scratch)))
    print(f"{time.monotonic() - started:.0f} seconds", file=sys.stderr)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
