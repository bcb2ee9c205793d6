"""Why a point stands out: the features at fault, their values, and what was expected."""

import math
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from acos.tables.model import NUMBERS, RULES, WITHIN, Scored, standardise
from acos.tables.rules import MAX_VALUES
from acos.typing import Floats, Indices

ORDINARY = 3  # deviations from a level's centre


class Reason(NamedTuple):
    """One cell of a point. `text` reads as "fare 70, expected 7.2"."""

    feature: Any
    value: Any
    expected: Any
    text: str
    at_fault: bool = True


def explain(scored: Scored, chosen: Indices, most: int) -> Iterator[list[Reason]]:
    """For each chosen point, up to `most` cells at fault, the worst first.

    An outlier with no such cell gets those that deviate most. Any other point gets the one that
    does, marked as not at fault.
    """
    model, numbers = scored.model, scored.points.numbers
    width = numbers.block_width if numbers else max(len(chosen), 1)
    for start in range(0, len(chosen), width):
        block = chosen[start : start + width]
        values = numbers.read(block) if numbers else np.empty((0, len(block)))
        views = {NUMBERS: model.numbers.explain(values)} if model.numbers else {}
        if model.within:
            codes = scored.points.codes[:, block]
            views[WITHIN] = model.within.explain(standardise(model.groupings, values, codes))
        for k, j in enumerate(block.tolist()):
            cells = {view: [part[:, k] for part in each] for view, each in views.items()}
            yield _Point(scored, j, values[:, k]).reasons(cells, most)


class _Point:
    """Puts one point's cells in words."""

    def __init__(self, scored: Scored, position: int, values: Floats) -> None:
        self.model, self.schema, self.data = scored.model, scored.model.schema, scored.data
        self.position, self.values, self.points = position, values, scored.points
        self.codes = scored.points.codes[:, position]
        scores = {view: each[position] for view, each in scored.views.items()}
        self.scores = {view: score for view, score in scores.items() if not np.isnan(score)}

    def reasons(self, cells: dict[int, list[Any]], most: int) -> list[Reason]:
        """From the views that flag the point, a broken rule first; or else from its highest."""
        flags = {view for view, score in self.scores.items() if score > self.model.threshold}
        found: list[Reason] = []
        # A rule names its cell for certain, where a distance only suggests one.
        for view in sorted(self.scores, key=lambda v: (v not in flags & {RULES}, -self.scores[v])):
            if found and view not in flags:
                break
            if view == RULES:
                found += self.broken_rules()
            else:
                expected, z, at_fault = cells[view]
                sizes, count = np.abs(z), int(at_fault.sum())
                if not count and not found:
                    count = min(int(np.sum(sizes >= sizes.max() / 2)), 3) if view in flags else 1
                rows = np.lexsort((-sizes, ~at_fault))[: min(count, most)].tolist()
                describe = self.number if view == NUMBERS else self.within
                named = [describe(i, expected[i]) for i in rows]
                if not (view in flags or at_fault.any()):
                    return [reason._replace(at_fault=False) for reason in named]
                if view == WITHIN and rows and NUMBERS not in flags:
                    named = self.wrong_level(rows[0]) or named
                found += named
        firsts: dict[Any, Reason] = {}
        for reason in found:
            firsts.setdefault(reason.feature, reason)
        return list(firsts.values())[:most]

    def number(self, i: int, expected: float, context: str = "") -> Reason:
        name = i if self.schema.names is None else self.schema.names[i]
        pair: Any = np.array([self.values[i], expected])
        if kind := self.schema.clocks.get(i):
            pair += self.points.lags[self.position] * (kind == "date")
            pair = [_as_clock(seconds, kind) for seconds in pair]
            value, usual = map(str, pair)
            if value.endswith(" 00:00:00"):
                value, usual = value[:10], usual[:10]
        else:
            pair = (pair * self.points.totals[self.position]).tolist()
            value, usual = _format_numbers(*pair)
        label = f"feature {name}:" if str(name).isdigit() else name
        return Reason(name, pair[0], pair[1], f"{label} {value}, expected {usual}{context}")

    def within(self, g: int, expected: float) -> Reason:
        grouping = self.model.groupings[g]
        value = grouping.restore(expected, self.codes[grouping.category])
        return self.number(grouping.number, value, f" for {self.cell(grouping.category)}")

    def wrong_level(self, g: int) -> list[Reason]:
        """The category itself, if several numbers are off for its level and fit another one."""
        c = self.model.groupings[g].category
        if len(self.schema.discrete[c].levels) > MAX_VALUES:  # one of many would fit by chance
            return []
        groupings = [grouping for grouping in self.model.groupings if grouping.category == c]
        z = np.abs([each.standardise(self.values[each.number], slice(None)) for each in groupings])
        z = z[~np.isnan(z[:, self.codes[c]])]
        best = int(np.argmin(np.nan_to_num(z, nan=np.inf).clip(0, 1e9).sum(axis=0)))
        if np.count_nonzero(z[:, self.codes[c]] > ORDINARY - 1) < 2 or z[:, best].max() > ORDINARY:
            return []
        return [self.level(c, best, "")] if best != self.codes[c] else []

    def broken_rules(self) -> list[Reason]:
        """The fewest features that account for the rules that the point breaks."""
        broken = [rule for rule in self.model.rules if rule.broken(self.codes)]
        reasons = []
        while broken:
            involved = Counter(i for rule in broken for i in (rule.given, rule.target))
            rule = max(broken, key=lambda r: (involved[r.target], r.given != r.target, r.strength))
            level = self.codes[rule.given]
            others = f"{rule.support[level]:,} others"
            if rule.given == rule.target:
                name, label = self.schema.discrete[rule.target].name, self.label(rule.target)
                usual = self.schema.discrete[rule.target].levels[rule.expected[level]]
                reasons.append(Reason(name, label, usual, f"{name} {label}, unlike all {others}"))
            else:
                context = f" as in {others} with {self.cell(rule.given)}"
                reasons.append(self.level(rule.target, rule.expected[level], context))
            broken = [r for r in broken if rule.target not in (r.given, r.target)]
        return reasons

    def level(self, d: int, expected: int, context: str) -> Reason:
        feature = self.schema.discrete[d]
        usual = feature.levels[expected]
        if feature.number is not None:
            return self.number(feature.number, usual, context)
        return Reason(
            feature.name, self.label(d), usual, f"{self.cell(d)}, expected {usual}{context}"
        )

    def label(self, d: int) -> str:
        feature = self.schema.discrete[d]
        if feature.number is not None:
            return f"{self.values[feature.number]:g}"
        category = self.data.categories[feature.name]
        return category.levels[category.codes[self.position]]

    def cell(self, d: int) -> str:
        return f"{self.schema.discrete[d].name} {self.label(d)}"


def _format_numbers(value: float, expected: float) -> tuple[str, str]:
    """The expected value has three digits, or as many more as show how the two differ."""
    gap, size = abs(value - expected), abs(expected)
    more = math.log10(size / gap) if 0 < gap < size < math.inf else 0
    digits = min(3 + int(more), 12)
    if size < 1e-6 * gap and size < 1e-3:
        expected = 0.0

    def written(number: float, digits: int) -> str:
        return f"{float(f'{number:.{digits}g}'):.12g}"

    return written(value, max(digits + 1, 7)), written(expected, digits)


def _as_clock(seconds: float, kind: str) -> Any:
    if not math.isfinite(seconds):
        return None
    span = timedelta(seconds=round(min(max(seconds, -6e10), 2.5e11)))  # the years 69 to 9892
    return datetime(1970, 1, 1) + span if kind == "date" else span
