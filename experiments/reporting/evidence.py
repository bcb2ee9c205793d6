"""What a run must be for a claim to be judged on it, and estimates with their uncertainty."""

from collections.abc import Iterable
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from acos.experiments.config.compose import load_config
from acos.experiments.studies import STUDIES, schema_of
from acos.experiments.studies.base import Row, Study, describe
from acos.experiments.studies.rates import Z, best_over_lam
from acos.experiments.studies.sweep import Sweep
from acos.experiments.studies.sweep_config import SweepConfig

MIN_TRIALS = 5  # in a cell whose trials disagree
MIN_AGREEING = 2  # in any other
MIN_SEARCH_TRIALS = 10
MIN_IMAGES = 20
_SEARCH = ("search", "target", "resolution", "metric", "confirm")


class NoVerdictError(Exception):
    """The run cannot speak to a claim. The message says why."""


class Estimate(NamedTuple):
    value: float
    margin: float
    """Half of the 95% interval."""

    def exceeds(self, mark: float) -> bool | None:
        """None if the mark is within the interval."""
        if self.value - self.margin > mark:
            return True
        return False if self.value + self.margin <= mark else None

    def minus(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.margin + other.margin)  # may be correlated


def all_hold(outcomes: Iterable[bool | None]) -> bool | None:
    outcomes = list(outcomes)
    return False if False in outcomes else None if None in outcomes else True


def area(cells: pd.DataFrame) -> Estimate:
    """The mean success rate. Cells of one rank share operators, so their errors are added."""
    rate = cells["success"]
    errors = np.sqrt(rate * (1 - rate) / (cells["trials"] - 1).clip(lower=1))
    return Estimate(rate.mean(), Z * np.linalg.norm(errors.groupby(cells["r"]).sum()) / len(cells))


class _Packaged(NamedTuple):
    config: Any
    cells: list[Row]
    """Of a sweep; the image experiments may take any images."""


@cache
def _packaged(name: str, size: str) -> _Packaged:
    config = load_config(name, [f"size={size}"], schema_of)
    study = STUDIES.resolve(config.study)
    return _Packaged(config, study(config).cells if isinstance(config, SweepConfig) else [])


class Evidence:
    """One run of a packaged experiment. `shortfall` says if what was read had too few trials."""

    def __init__(self, study: Study, table: pd.DataFrame, summary: pd.DataFrame) -> None:
        self.study, self.table, self.whole_summary = study, table, summary
        self.shortfall = ""

    @property
    def trials(self) -> int:
        is_sweep = isinstance(self.study, Sweep)
        return int(self.whole_summary["trials"].sum()) if is_sweep else len(self.table)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The rows of the packaged experiment's settings, all of which the run must have."""
        config = self.study.config
        if config.size.name == "smoke":
            raise NoVerdictError("a smoke run only tests the code")
        usual, wanted = _packaged(config.name, config.size.name)
        if usual.study != config.study:
            raise NoVerdictError(f"this is not the packaged {config.name}")
        keys = [*_SEARCH] if hasattr(usual, "search") else ["blur"]
        changed = [key for key in keys if getattr(usual, key, None) != getattr(config, key, None)]
        if not isinstance(self.study, Sweep):
            stated = config.methods if isinstance(config.methods, dict) else {}
            changed += [
                x for x, own in usual.methods.items() if stated.get(x, own) not in (own, None)
            ]
        else:
            changed += [
                label
                for label, own in usual.methods.items()
                if (given := config.methods.get(label))
                and (given.get("method", label), given.get("told")) != (own["method"], own["told"])
            ]
        if changed:
            raise NoVerdictError(f"the run is off the claim's settings for {', '.join(changed)}")
        places = {_key(cell): i for i, cell in enumerate(self.study.cells)} if wanted else {}
        if absent := next((cell for cell in wanted if _key(cell) not in places), None):
            raise NoVerdictError(
                f"the run is off the claim's settings: it lacks {describe(absent)}"
            )
        whole = self.whole_summary
        return whole.iloc[[places[_key(x)] for x in wanted]] if wanted else whole

    def cells(self, method: str) -> pd.DataFrame:
        """A method's cells of a phase diagram, each at its best lam, with its rate of `success`."""
        own = self.summary[self.summary["method"] == method]
        if own.empty or not own["trials"].all():
            raise NoVerdictError(f"some cells of {method} have no result")
        metric = _packaged(self.study.config.name, self.study.config.size.name).config.metric
        cells = best_over_lam(own.assign(success=own[metric]), metric)
        mixed = cells["success"].between(0, 1, inclusive="neither")
        needed = np.where(mixed, MIN_TRIALS, MIN_AGREEING)
        if (cells["trials"] < needed).any() or cells["trials"].max() < MIN_TRIALS:
            self.shortfall = (
                f"too few trials ({cells['trials'].min()} in a cell; trials={MIN_TRIALS} would do)"
            )
        return cells

    def searches(self, method: str) -> pd.DataFrame:
        """The settings that a method's searches found."""
        own = self.summary[self.summary["method"] == method]
        if own.empty or not own["trials"].all():
            raise NoVerdictError(f"some searches of {method} have no result")
        if (fewest := own["trials"].min()) < MIN_SEARCH_TRIALS:
            self.shortfall = f"too few trials ({fewest}; trials={MIN_SEARCH_TRIALS} would do)"
        return own

    def images(self, columns: list[str], *methods: str, fewest: int = MIN_IMAGES) -> pd.DataFrame:
        """For each image that all the methods have, each one's sum of `columns`."""
        if "auc" in columns and "auc" not in self.summary:
            raise NoVerdictError("it needs masks (images=DIR masks=DIR)")
        rows = self.table[self.table["method"].isin(self.summary["method"])]
        values = (
            rows[["item", "method"]]
            .astype(str)
            .assign(value=rows[columns].sum(axis=1, skipna=False))
        )
        paired = values.pivot(index="item", columns="method", values="value")
        if (paired := paired.reindex(columns=methods).dropna()).empty:
            raise NoVerdictError(f"it needs results for {' and '.join(methods)}")
        if len(paired) < fewest:
            self.shortfall = f"too few images ({len(paired)}; {fewest} would do: images=DIR)"
        return paired


def mean_of(values: pd.Series) -> Estimate:
    """With Student's interval."""
    return Estimate(values.mean(), values.sem() * stdtrit(len(values) - 1, 0.975))


def slope_of(y: pd.Series, x: pd.Series) -> Estimate:
    """By least squares, with Student's interval."""
    (slope, _), covariance = np.polyfit(x, y, 1, cov=True)
    return Estimate(slope, np.sqrt(covariance[0, 0]) * stdtrit(len(x) - 2, 0.975))


def _key(cell: Row) -> frozenset:
    return frozenset(item for item in cell.items() if item[1] is not None)
