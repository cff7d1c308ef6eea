"""From lineage's verdicts to the categories of a plan that SQLMesh has already categorized."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from sqlmesh.core.snapshot import SnapshotChangeCategory as Category

from lineage._results import Verdict
from lineage.sqlmesh._audits import Audits, audits_at_stake
from lineage.sqlmesh._comparison import Comparison, has_mixed_history
from lineage.sqlmesh._environment import Environment

_KEEPS_TABLE = (Category.METADATA, Category.INDIRECT_NON_BREAKING)
_MOST_NAMES = 10


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more


def _roots(snapshots: list[Any]) -> list[Path]:
    paths = (each.model._path for each in snapshots if each.model._path)
    return sorted({up.parent for path in paths for up in path.parents if up.name == "models"})


def _is_query_only(snapshot: Any) -> bool:
    """Whether what is deployed is a query that names its parents' tables."""
    return bool(snapshot.is_view or snapshot.is_embedded or snapshot.is_managed)


class _Plan:
    def __init__(self, context_diff: Any, order: list[Any], choices: Collection[Any]) -> None:
        self.diff = context_diff
        snapshots = (
            context_diff.snapshots[each] for each in order if each in context_diff.snapshots
        )
        # Parents first, with the snapshots of the target environment.
        self.changed = [
            (new, context_diff.modified_snapshots[new.name][1])
            for new in snapshots
            if new.is_model and new.name in context_diff.modified_snapshots
        ]
        self.stock = {new.name: new.change_category for new, _ in self.changed}
        # The user has spoken, or is yet to be asked.
        self.users = {
            new.name
            for new, old in self.changed
            if new.snapshot_id in choices
            or not new.change_category
            or (new.is_external and new.model.stamp != old.model.stamp)
        }
        self.below_users: set[str] = set()
        for new, _ in self.changed:
            if any(
                each.name in self.users or each.name in self.below_users for each in new.parents
            ):
                self.below_users.add(new.name)
        self.verdicts: dict[str, Verdict] = {}
        self.mixed: list[str] = []
        # What is built only so that SQLMesh runs an audit, and the name of that.
        self.audited: dict[str, str] = {}

    def is_open(self, snapshot: Any) -> bool:
        """The first plan that applies a snapshot, in any environment, fixes its category."""
        return snapshot.snapshot_id in self.diff.new_snapshots and snapshot.name not in self.users

    def must_rebuild(self, name: str) -> bool:
        return name in self.verdicts and self.verdicts[name].rebuild

    def _is_rebuilt_regardless(self, new: Any, old: Any) -> bool:
        if new.is_external or new.name in self.users:
            return False
        if _is_query_only(new):
            stores_rows = new.is_materialized_view or new.is_managed
            return bool(stores_rows and self.stock[new.name] != Category.METADATA)
        is_fixed = not self.is_open(new) or new.name in self.below_users
        return bool(is_fixed and new.version != old.version)

    def _audits(self) -> dict[str, Audits]:
        """Of the models that SQLMesh alone would build, and so audit."""
        snapshots = self.diff.snapshots.values()
        built = {each.name for each in snapshots if each.is_model and not each.is_external}
        return {
            new.name: audits_at_stake(old.model, new.model, built)
            for new, old in self.changed
            if self.is_open(new)
            and self.stock[new.name] not in _KEEPS_TABLE
            and not (new.is_forward_only or new.is_symbolic)
        }

    def _outdated_audit(self, audits: Audits) -> str | None:
        changed = (name for name, view in audits.views if self.must_rebuild(view["name"]))
        return audits.doubtful or next(changed, None)

    def judge(self) -> None:
        audits = self._audits()
        comparison = Comparison(self.diff, self.users, list(audits.values()))
        for new, old in self.changed:
            if self._is_rebuilt_regardless(new, old):
                comparison.force(new.name)
        doubtful = {
            new.name
            for new, old in self.changed
            if has_mixed_history(old) and not new.is_forward_only and new.name not in self.users
        }
        # Rebuilding one such model may lead to rebuilding another.
        while True:
            self.verdicts = comparison.verdicts()
            rebuilt = sorted(filter(self.must_rebuild, doubtful))
            unaudited = {
                name: audit
                for name, each in audits.items()
                if not self.must_rebuild(name) and (audit := self._outdated_audit(each))
            }
            if not rebuilt and not unaudited:
                return
            for name in unaudited:
                comparison.force(name)
                del audits[name]
            self.audited |= unaudited
            for name in rebuilt:
                comparison.distrust(name, "the history of its forward-only changes")
            doubtful.difference_update(rebuilt)
            self.mixed += [self.verdicts[name].name for name in rebuilt]

    def _parents_moved(self, new: Any, old: Any) -> bool:
        names = {each.name for each in new.parents}
        pairs = (self.diff.modified_snapshots.get(name) for name in names)
        return names != {each.name for each in old.parents} or any(
            self.diff.snapshots[parent.snapshot_id].version != earlier.version
            for parent, earlier in filter(None, pairs)
            if not parent.is_external
        )

    def _category(self, new: Any, old: Any) -> Any:
        stock = self.stock[new.name]
        is_direct = self.diff.directly_modified(new.name)
        if new.is_external or (new.name in self.below_users and stock not in _KEEPS_TABLE):
            return stock
        if self.must_rebuild(new.name):
            verdict = self.verdicts[new.name]
            is_indirect = verdict.change == "indirect" or self.diff.indirectly_modified(new.name)
            if is_indirect and not is_direct:
                return Category.INDIRECT_BREAKING
            return (
                Category.NON_BREAKING if verdict.category == "NON_BREAKING" else Category.BREAKING
            )
        # A view that is kept goes on naming a parent's abandoned table once the change is reverted.
        if _is_query_only(new) and (is_direct or self._parents_moved(new, old)):
            return Category.NON_BREAKING if is_direct else Category.INDIRECT_BREAKING
        if stock in _KEEPS_TABLE or new.is_seed:
            return stock
        return Category.METADATA if is_direct else Category.INDIRECT_NON_BREAKING

    def categorize(self) -> None:
        for new, old in self.changed:
            if self.is_open(new):
                self.diff.snapshots[new.snapshot_id].categorize_as(
                    self._category(new, old), new.is_forward_only
                )

    def summary(self) -> list[str]:
        tables = [new for new, _ in self.changed if self.is_open(new) and not _is_query_only(new)]
        moved = [
            new
            for new in tables
            if (new.change_category in _KEEPS_TABLE) != (self.stock[new.name] in _KEEPS_TABLE)
        ]
        skipped = [new for new in moved if new.change_category in _KEEPS_TABLE]
        raised = [self.verdicts[new.name] for new in moved if self.must_rebuild(new.name)]
        lines = [
            f"lineage skips {len(skipped)} and rebuilds {len(raised)} more than SQLMesh would"
            if moved
            else "lineage agrees with SQLMesh on which tables to rebuild"
        ]
        if skipped:
            lines.append(f"  skip     {_listed([new.model.name for new in skipped])}")
        redactor = Environment(_roots(moved) if raised else []).redactor()
        for verdict in raised[:_MOST_NAMES]:
            because = f": {verdict.reasons[0].message}" if verdict.reasons else ""
            lines.append(f"  rebuild  {verdict.name}{redactor.in_message(because)}")
        for new in [new for new in tables if new.name in self.audited][:_MOST_NAMES]:
            audit = self.audited[new.name]
            lines.append(f"  audit    {new.model.name} is rebuilt so that {audit} runs")
        if any(new.is_incremental for new in skipped):
            lines.append("  A skipped incremental model keeps what the sources held when it ran.")
        return lines

    def warnings(self) -> list[str]:
        snapshots = {each.name: each for each in self.diff.snapshots.values()}
        rebuilt = {new.name for new, old in self.changed if new.version != old.version}
        rebuilt |= {each.name for each in self.diff.added} | self.users
        stale = [
            verdict.name
            for name, verdict in self.verdicts.items()
            if verdict.rebuild
            and name in snapshots
            and name not in rebuilt
            and snapshots[name].is_materialized
            and not (name in self.stock and snapshots[name].is_forward_only)
        ]
        broken = [
            verdict.name
            for name, verdict in self.verdicts.items()
            if verdict.status == "broken" and name in snapshots
        ]
        findings = [
            (broken, "these name a column or a model that the change removes"),
            (self.mixed, "rebuilding these may undo forward-only changes, so no reader is skipped"),
            (stale, "SQLMesh keeps these although they would now differ; use --restate-model"),
        ]
        return [f"lineage: {finding}: {_listed(names)}" for names, finding in findings if names]


def recategorize(
    context_diff: Any, order: list[Any], choices: Collection[Any]
) -> tuple[list[str], list[str]]:
    """Returns the lines of a summary, and warnings. `order` has snapshot ids, parents first."""
    plan = _Plan(context_diff, order, choices)
    if not plan.changed and not context_diff.has_environment_statements_changes:
        return [], []
    plan.judge()
    plan.categorize()
    return plan.summary(), plan.warnings()
