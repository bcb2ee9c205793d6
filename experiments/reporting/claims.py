"""The talk's claims, each with its pass mark and the rule that applies it to a run."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from acos import theory
from acos.experiments.reporting.evidence import (
    Estimate,
    Evidence,
    NoVerdictError,
    all_hold,
    area,
    mean_of,
    slope_of,
)
from acos.experiments.studies.timing import REFERENCE

REPRODUCED, CONSISTENT, DIFFERS = "reproduced", "consistent", "differs"
NO_VERDICT, NOT_RUN = "no verdict", "not run"
VERDICTS = (REPRODUCED, CONSISTENT, DIFFERS, NO_VERDICT, NOT_RUN)
_STEPS = ["seconds_step1", "seconds_step2"]


class Finding(NamedTuple):
    holds: bool | None
    """None if the pass mark is within the 95% interval."""
    measured: str


class Claim(NamedTuple):
    text: str
    experiment: str
    pass_mark: str
    rule: Callable[[Evidence], Finding]
    if_passed: str = CONSISTENT
    """Only a number that the talk gives can be reproduced."""


class Verdict(NamedTuple):
    claim: Claim
    verdict: str
    measured: str = ""
    run: Evidence | None = None


def verdicts(runs: Iterable[Evidence]) -> list[Verdict]:
    """Each claim is judged on the first run of its experiment that is fit to judge it."""
    named = [(run.study.config.name, run) for run in runs]
    return [
        judge(claim, [run for name, run in named if name == claim.experiment]) for claim in CLAIMS
    ]


def judge(claim: Claim, runs: list[Evidence]) -> Verdict:
    unfit = []
    for run in runs:
        run.shortfall = ""
        try:
            holds, measured = claim.rule(run)
        except NoVerdictError as lack:
            unfit.append(Verdict(claim, NO_VERDICT, str(lack), run))
            continue
        if run.shortfall:
            unfit.append(Verdict(claim, NO_VERDICT, f"{run.shortfall}: {measured}", run))
        elif holds is None:
            return Verdict(claim, NO_VERDICT, f"too close to the pass mark: {measured}", run)
        else:
            return Verdict(claim, claim.if_passed if holds else DIFFERS, measured, run)
    return unfit[0] if unfit else Verdict(claim, NOT_RUN)


def listed(values: Iterable[float], style: str = "g") -> str:
    return ", ".join(format(value, style) for value in values)


def _shares(areas: Iterable[Estimate]) -> str:
    return listed((each.value for each in areas), ".0%")


def _parts(cells: pd.DataFrame, *axes: str) -> list[pd.DataFrame]:
    return [part for _, part in cells.groupby(list(axes), dropna=False)]


def _few_measurements(run: Evidence) -> Finding:
    cells = _parts(run.cells("acos"), "m", "p")[-1]
    success, rate = area(cells), cells["sampling_rate"].mean()
    measured = f"success on {success.value:.0%} of the grid from {rate:.1%} of n1 n2"
    return Finding(all_hold([success.exceeds(0.5), bool(rate < 0.07)]), measured)


def _reach(setting: str, limit: str, held: str, easy: str, run: Evidence) -> Finding:
    """The largest `limit` that succeeds half of the time, where the other step has it easy."""
    cells = _parts(run.cells("acos"), held)[-1]
    cells = cells[cells[easy] <= cells[easy].quantile(0.25)]
    rates = cells.groupby([setting, limit])["success"].mean().reset_index()
    reach = rates[limit].where(rates["success"] >= 0.5, 0).groupby(rates[setting]).max()
    measured = f"{limit} up to {listed(reach)} for {setting} = {listed(reach.index)}"
    return Finding(all(a < b for a, b in pairwise(reach)), measured)


def _ahead(ours: list[pd.DataFrame], theirs: list[pd.DataFrame], words: str) -> Finding:
    first, second = ([area(part) for part in parts] for parts in (ours, theirs))
    holds = all_hold(a.minus(b).exceeds(0) for a, b in zip(first, second, strict=True))
    return Finding(
        holds, f"success on {_shares(first)} of the grid, against {_shares(second)} {words}"
    )


def _beats_rmc(method: str, max_k: int, run: Evidence) -> Finding:
    own, rmc = (run.cells(name).query(f"k <= {max_k}") for name in (method, "rmc"))
    ours, theirs = _parts(own, "m", "p", "gamma"), _parts(rmc, "rate")
    used, rates = ([part["sampling_rate"].mean() for part in parts] for parts in (ours, theirs))
    if len(used) != len(rates) or not np.allclose(used, rates, rtol=0.1, atol=0):
        raise NoVerdictError(f"it sampled {listed(used, '.1%')}, and RMC {listed(rates, '.1%')}")
    return _ahead(ours, theirs, f"for RMC, at rates {listed(rates, '.0%')}")


def _dictionary_helps(run: Evidence) -> Finding:
    known, plain = (_parts(run.cells(name), "atoms") for name in ("dictionary OP", "op"))
    atoms = listed(part["atoms"].iloc[0] for part in known)
    return _ahead(known, plain, f"without the dictionary, for d = {atoms}")


def _extends(method: str, axis: str, run: Evidence) -> Finding:
    cells = _parts(run.cells(method), "m")[-1]
    areas, levels = [area(part) for part in _parts(cells, axis)], sorted(set(cells[axis]))
    measured = f"success on {_shares(areas)} of the grid at {axis} = {listed(levels)}"
    return Finding(areas[0].exceeds(0.1), f"{measured} (m = {cells['m'].max():g})")


def _groups_help(run: Evidence) -> Finding:
    grouped, plain = (
        run.searches(x).groupby("block")["p"].mean() for x in ("group penalty", "plain l1")
    )
    return Finding(
        bool(grouped.iloc[-1] <= 0.8 * min(grouped.iloc[0], plain.min())),
        f"p = {listed(grouped)} for B = {listed(grouped.index)}; plain l1 needs "
        f"{plain.min():g} to {plain.max():g}",
    )


def _growth(run: Evidence) -> Finding:
    """An order of growth is a bound: the need may grow more slowly, but not faster."""
    cells = run.searches("acos")
    cells = cells.assign(
        bound=[sum(theory.order_of_growth(c.n2, c.r, c.k)) for c in cells.itertuples()]
    )
    outcomes, parts = [], []
    for axis in ("r", "k", "n2"):
        line = max(_parts(cells, *{"r", "k", "n2"} - {axis}), key=len)
        size, bound = (np.log(line[name].astype(float)) for name in (axis, "bound"))
        excess = slope_of(np.log(line["measurements"]) - bound, size)
        outcomes.append(Estimate(-excess.value, excess.margin).exceeds(-0.2))
        parts.append(f"{excess.value:+.2f} ± {excess.margin:.2f} in {axis}")
    return Finding(all_hold(outcomes), f"log-log slopes beyond the bound's: {', '.join(parts)}")


def _theorem(run: Evidence) -> Finding:
    gamma = theory.theorem(1000, 1, 1).gamma
    raise NoVerdictError(f"at n2 = 1,000 it asks for gamma = {gamma:,.0f} even at r = k = 1")


def _speed_up(slower: str, talk: float, run: Evidence) -> Finding:
    seconds = run.images(_STEPS, slower, REFERENCE)
    lead = mean_of(seconds[slower] - 0.8 * talk * seconds[REFERENCE])
    ratio = seconds[slower].mean() / seconds[REFERENCE].mean()
    return Finding(lead.exceeds(0), f"{ratio:.1f} times, over {len(seconds):,} images")


def _as_accurate(run: Evidence) -> Finding:
    auc = run.images(["auc"], REFERENCE, "OP")
    lead = mean_of(auc[REFERENCE] - auc["OP"])
    means = f"mean AUC {auc[REFERENCE].mean():.3f} against {auc['OP'].mean():.3f}"
    return Finding(
        lead.exceeds(-0.03), f"{means}, a difference of {lead.value:.3f} ± {lead.margin:.3f}"
    )


def _grouped_maps(run: Evidence) -> Finding:
    auc = run.images(["auc"], "B = 1", "B = 2", "B = 3")
    gains = [mean_of(auc[name] - auc["B = 1"]) for name in ("B = 2", "B = 3")]
    listed = " and ".join(f"{gain.value:.3f} ± {gain.margin:.3f}" for gain in gains)
    return Finding(all_hold(gain.exceeds(0) for gain in gains), f"B = 2 and 3 gain {listed} in AUC")


def _filters_are_free(run: Evidence) -> Finding:
    filters = (
        "Red",
        "Green",
        "Blue",
        "Laplacian of Gaussian",
        "Horizontal edges",
        "Vertical edges",
    )
    grey, *rates = run.images(["rate"], "Grey", *filters, fewest=1).mean()  # counts need no sample
    measured = f"at most {max(rates):.1%} sampled, against {grey:.1%} for grey"
    return Finding(max(rates) <= 1.01 * grey, measured)


_AHEAD = "a larger share of the grid at every rate, with counted rates within a tenth of RMC's"
_EXTENDS = "success on over 10% of the grid, at the mildest setting and the largest m"
CLAIMS = [
    Claim(
        "ACOS locates outliers from a few percent of the measurements",
        "phase_acos",
        "success on over half of the grid, from under 7% of n1 n2",
        _few_measurements,
    ),
    Claim(
        "More rows of Phi admit a higher rank",
        "phase_acos",
        "the largest r with 50% success rises with each m",
        partial(_reach, "m", "r", "p", "k"),
    ),
    Claim(
        "More rows of A admit more outliers",
        "phase_acos",
        "the largest k with 50% success rises with each p",
        partial(_reach, "p", "k", "m", "r"),
    ),
    Claim(
        "The theorem's settings guarantee success",
        "phase_acos",
        "none, since its settings cannot be run at this size",
        _theorem,
    ),
    Claim(
        "The need grows as (r + log k) r log r + k log(n2 / k)",
        "scaling",
        "no log-log slope over 0.2 above the bound's",
        _growth,
    ),
    Claim(
        "ACOS works in a wider range of (r, k) than RMC",
        "compare_rmc",
        f"for k up to 100, {_AHEAD}",
        partial(_beats_rmc, "acos", 100),
    ),
    Claim(
        "SACOS works in a wider range of (r, k) than RMC",
        "phase_sacos",
        _AHEAD,
        partial(_beats_rmc, "sacos", 1000),
    ),
    Claim("ACOS extends to noise", "noise_acos", _EXTENDS, partial(_extends, "acos", "sigma")),
    Claim("SACOS extends to noise", "noise_sacos", _EXTENDS, partial(_extends, "sacos", "sigma")),
    Claim(
        "SACOS extends to missing data", "missing", _EXTENDS, partial(_extends, "sacos", "missing")
    ),
    Claim(
        "Group structure saves measurements",
        "groups",
        "at the largest B, a fifth fewer rows of A than at B = 1 and than plain l1",
        _groups_help,
    ),
    Claim(
        "Outlier detection extends to a known dictionary",
        "dictionary",
        "the exact set on a larger share of the grid than without it, at every d",
        _dictionary_helps,
    ),
    Claim(
        "At 4.5%, ACOS maps are about as accurate as OP's",
        "saliency",
        "a mean AUC within 0.03 of OP's",
        _as_accurate,
    ),
    *(
        Claim(
            f"ACOS is {ratio} times as fast as {slower}",
            "timing",
            f"{0.8 * ratio:.1f} times, which is 80% of the talk's ratio",
            partial(_speed_up, slower, ratio),
            REPRODUCED,
        )
        for slower, ratio in (("OP", 11.6), ("GBVS", 3.9))
    ),
    Claim(
        "Groups of patches improve the maps",
        "saliency_groups",
        "B = 2 and B = 3 each gain AUC over B = 1, under the same blur",
        _grouped_maps,
    ),
    Claim(
        "A linear filter costs no further measurements",
        "saliency_filters",
        "no filter counts over 1% more than grey",
        _filters_are_free,
    ),
]
