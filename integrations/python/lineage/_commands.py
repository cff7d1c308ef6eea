"""One function for each command. Paths follow `--` or `=`, so that none is taken for a flag."""

import os
from collections.abc import Mapping, Sequence

from lineage._program import run, run_json
from lineage._results import Check, Diff, Explanation, read_check, read_diff, read_explanation

AnyPath = str | os.PathLike[str]
# Several paths are the roots of one SQLMesh project.
Project = AnyPath | Sequence[AnyPath]


def project_flags(
    project: Project,
    dialect: str | None = None,
    gateway: str | None = None,
    variables: Mapping[str, str] | None = None,
    dbt_target: str | None = None,
) -> list[str]:
    roots = [project] if isinstance(project, str | os.PathLike) else project
    flags = [f"--project={os.fspath(root)}" for root in roots]
    flags += [f"--dialect={dialect}"] if dialect else []
    flags += [f"--gateway={gateway}"] if gateway else []
    flags += [f"--target={dbt_target}"] if dbt_target else []
    return flags + [f"--var={name}={value}" for name, value in (variables or {}).items()]


def _exact_flags(exact: bool | None) -> list[str]:
    return [] if exact is None else ["--exact" if exact else "--no-exact"]


def diff(
    old: AnyPath,
    new: Project,
    *,
    dialect: str | None = None,
    gateway: str | None = None,
    variables: Mapping[str, str] | None = None,
    dbt_target: str | None = None,
    exact: bool | None = None,
) -> Diff:
    """Compares two projects."""
    flags = project_flags(new, dialect, gateway, variables, dbt_target) + _exact_flags(exact)
    return read_diff(run_json(["diff", "--format=json", *flags, "--", os.fspath(old)]))


def diff_git(
    project: Project = ".",
    *,
    base: str | None = None,
    dialect: str | None = None,
    gateway: str | None = None,
    variables: Mapping[str, str] | None = None,
    dbt_target: str | None = None,
    exact: bool | None = None,
) -> Diff:
    """Compares the working tree with its merge base with `base`, or with the main branch."""
    flags = project_flags(project, dialect, gateway, variables, dbt_target) + _exact_flags(exact)
    flags += [f"--base={base}"] if base else []
    return read_diff(run_json(["diff", "--format=json", *flags]))


def explain(
    target: str,
    project: Project = ".",
    *,
    downstream: bool = False,
    dialect: str | None = None,
    gateway: str | None = None,
    variables: Mapping[str, str] | None = None,
    dbt_target: str | None = None,
) -> Explanation:
    """Traces MODEL or MODEL.COLUMN. `downstream` turns the result's `json["trace"]` around."""
    flags = project_flags(project, dialect, gateway, variables, dbt_target)
    flags += ["--downstream"] if downstream else []
    return read_explanation(run_json(["explain", "--format=json", *flags, "--", target]))


def check(
    project: Project = ".",
    *,
    dialect: str | None = None,
    gateway: str | None = None,
    variables: Mapping[str, str] | None = None,
    dbt_target: str | None = None,
) -> Check:
    """Resolves every model."""
    flags = project_flags(project, dialect, gateway, variables, dbt_target)
    return read_check(run_json(["check", "--format=json", *flags]))


def snapshot(
    project: Project,
    output: AnyPath,
    *,
    dialect: str | None = None,
    gateway: str | None = None,
    variables: Mapping[str, str] | None = None,
    dbt_target: str | None = None,
) -> None:
    """Saves the project's rendered models in the file `output`, atomically."""
    flags = project_flags(project, dialect, gateway, variables, dbt_target)
    # Joined to the current folder, a file called "-" is not standard output.
    run(["snapshot", *flags, f"--output={os.path.join(os.curdir, output)}"])  # noqa: PTH118
