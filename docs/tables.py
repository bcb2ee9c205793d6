"""The docs' tables of results, from outputs/reference. `make docs` calls these through cog."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from acos.experiments.reporting.claims import DIFFERS, listed, verdicts
from acos.experiments.reporting.report import Run, read_runs
from acos.experiments.studies.rates import best_of_each, best_over_lam

REFERENCE = Path(__file__).parents[1] / "outputs/reference"
OURS = ("auto", "adaptive", "adaptive at 30%", "acos", "sacos")


@cache
def _runs() -> dict[str, Run]:
    return {run.place: run for run in read_runs(REFERENCE)}


def _summary(place: str, metric: str | None = None) -> pd.DataFrame:
    """With a metric, each cell at its best lam."""
    summary = _runs()[place].evidence.whole_summary
    return best_over_lam(summary, metric) if metric else summary


def _table(header, rows) -> None:
    print()
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    print()


def _best_in_bold(values, style: str = ".3f") -> list[str]:
    texts, best = [format(value, style) for value in values], format(max(values), style)
    return [f"**{text}**" if text == best else text for text in texts]


def _largest_k(cells: pd.DataFrame, metric: str, ranks) -> list[int]:
    """At each rank, the most outliers with which half of the trials succeed."""
    won = cells[cells[metric] >= 0.5]
    return [int(max(won["k"][won["r"] == r], default=0)) for r in ranks]


def bench(*parts: str) -> None:
    tables = [(REFERENCE / f"bench/{part}.md").read_text().splitlines() for part in parts]
    print("", *tables[0][:2], *(line for table in tables for line in table[2:]), "", sep="\n")


def gallery(*names: str) -> None:
    for run in map(_runs().get, names):
        print(f"\n### {run.config.title}\n\n{run.config.caption}\n")
        for path, _ in run.pictures:
            print(f"![{path.stem}](../outputs/reference/{run.place}/{path.name})\n")
        files = [*sorted(x.name for x in (REFERENCE / run.place).glob("*.pdf")), "summary.csv.gz"]
        links = ", ".join(f"[{file}](../outputs/reference/{run.place}/{file})" for file in files)
        print(f"`make {run.config.name} SIZE=paper`: {links}")
    print()


def claims() -> None:
    found = verdicts(run.evidence for run in _runs().values())
    tally = pd.Series([each.verdict for each in found]).value_counts()
    counts = ", ".join(f"{word} ({count})" for word, count in tally.items())
    print(f"\nOf {len(found)} claims: {counts}.")
    _table(
        ["Claim", "Verdict", "Measured", "Pass mark", "Experiment"],
        (
            [
                claim.text,
                f"**{verdict}**" if verdict == DIFFERS else verdict,
                measured,
                claim.pass_mark,
                f"[`{claim.experiment}`](gallery.md#{_anchor(run.study.config.title)})",
            ]
            for claim, verdict, measured, run in found
        ),
    )


def _anchor(title: str) -> str:
    return "".join(c for c in title.lower().replace(" ", "-") if c.isalnum() or c in "-_")


def checks() -> None:
    acos = _summary("phase_acos", "separated")
    rates = acos.query("m == 30 and r <= 5").groupby(["p", "k"])["separated"].mean().unstack("p")
    # Where a falling curve crosses a half, to first order: its integral, from k = 0.
    crossings = (2 * rates.sum() + 1).to_numpy()
    easy = acos.query("p == 300 and k <= 20").groupby(["m", "r"])["separated"].mean().reset_index()
    dictionary = _summary("dictionary", "exact")

    def reach(method: str, atoms: int) -> str:
        cells = dictionary[(dictionary["method"] == method) & (dictionary["atoms"] == atoms)]
        return listed(_largest_k(cells, "exact", (5, 50, 100)), "d")

    _table(
        ["Check", "Expected", "Here"],
        [
            [
                "ACOS: k at 50% success for r up to 5; p = 100, 200, 300",
                "19, 49, 87 (the Donoho-Tanner curve)",
                listed(crossings, ".1f"),
            ],
            [
                "ACOS: the highest rank for m = 10, 20, 30",
                "m - 1",
                listed(easy.query("separated >= 0.5").groupby("m")["r"].max(), "d"),
            ],
            ["OP: largest k at r = 5, 50, 100", "550, 350, 0", reach("op", 50)],
            ["The same with a dictionary of 50", "600, 450, 350", reach("dictionary OP", 50)],
            ["The same with a dictionary of 150", "350, 200, 50", reach("dictionary OP", 150)],
        ],
    )


def rivals(ranks=(5, 13, 21, 29)) -> None:
    cells = _summary("rivals", "separated")
    cells = best_of_each(cells, ["method", "r", "k"], "separated")
    oracles = dict.fromkeys(["fms", "ransac", "spca"], "the rank")
    oracles |= {"acos": "best `lam`", "sacos": "best `lam`", "cop": "best `columns`"}
    rows = [
        [
            f"**{method}**" if method in OURS else method,
            f"{own['sampling_rate'].mean():.1%}",
            oracles.get(method, ""),
            *_largest_k(own, "separated", ranks),
        ]
        for method, own in cells.groupby("method")
    ]
    rows.sort(key=lambda row: -sum(row[3:]))
    _table(["Method", "Sampled", "Oracle", *(f"r = {r}" for r in ranks)], rows)


def robustness() -> None:
    cells = _summary("robustness", "exact")
    by_method = cells.groupby("method")
    rates = cells.pivot(index="method", columns="data", values="exact")
    _table(
        ["Method", "Sampled", "Exact", "Models on which it is exact in under half of the trials"],
        (
            [
                f"**{method}**" if method in OURS else method,
                f"{by_method['sampling_rate'].mean()[method]:.0%}",
                f"{mean:.2f}",
                ", ".join(failed) if len(failed) <= 8 else f"{len(failed)} of the {rates.shape[1]}",
            ]
            for method, mean in rates.mean(axis=1).sort_values(ascending=False).items()
            for failed in [rates.columns[rates.loc[method] < 0.5]]
        ),
    )


def runtime(shapes=((100, 1000), (30_000, 1000), (100, 1_000_000))) -> None:
    times = 1000 * _summary("runtime").pivot_table("seconds", ["n1", "n2"], "method")
    ours = [method for method in OURS if method in times]

    def ms(value: float) -> str:
        return f"{float(f'{value:.2g}'):,g}"

    _table(
        ["n1 x n2", *(f"`{method}`" for method in ours), "The six baselines"],
        (
            [f"{n1:,} x {n2:,}", *map(ms, row[ours]), f"{ms(rest.min())} to {ms(rest.max())}"]
            for n1, n2 in shapes
            for row in [times.loc[n1, n2]]
            for rest in [row.drop(ours)]
        ),
    )


def held_out_tables() -> None:
    names = {
        "oddbench": "OddBench: real anomalies",
        "ovrbench": "OvrBench: one class against the rest",
        "labelled": "Labelled sets, with up to thousands of features",
        "tracks": "Feature tracks, 5% given a drift",
    }
    methods = ["acos", "IForest", "KNN-100"]
    summaries = {text: _summary(f"more/{name}").set_index("set") for name, text in names.items()}
    _table(
        ["Mean ROC AUC", "Sets", *methods],
        (
            [text, len(sets) - 1, *_best_in_bold(sets.loc["(mean)", methods])]
            for text, sets in summaries.items()
        ),
    )


def cubes(held_out=("cat-island.mat", "los-angeles-2.mat")) -> None:
    sets = _summary("more/cubes").query("set != '(mean)'")
    rows, unseen = [], sets[sets["set"].isin(held_out)]
    for label, part in ("Two held-out scenes", unseen), ("All five", sets):
        auc = part.pivot_table("auc", "rate", "method", sort=False)
        rows += [[label, f"{rate:.0%}", *_best_in_bold(row)] for rate, row in auc.iterrows()]
    _table(["Mean ROC AUC", "Budget", *auc.columns], rows)


def adaptive_grid() -> None:
    noiseless = _summary("adaptive")
    tuned = noiseless.query("method == 'acos'").groupby(["m", "p"])["exact"].mean()
    cells = pd.concat([noiseless.query("method == 'adaptive'"), _summary("more/adaptive_noise")])
    rows = []
    for i, ((sigma, budget), own) in enumerate(cells.groupby(["sigma", "budget"])):
        means = own[["verified", "converged_but_wrong", "measurements"]].mean()
        acos = f"{tuned.iloc[i]:.1%}" if i < len(tuned) else ""
        shares = [f"{means['verified']:.1%}", acos, f"{means['converged_but_wrong']:.2%}"]
        rows.append([f"{sigma:g}", f"{budget:,}", *shares, f"{means['measurements']:,.0f}"])
    header = ["Noise sigma", "Budget", "Exact and converged", "Tuned ACOS: exact"]
    _table([*header, "Converged but wrong", "Mean measurements"], rows)


def saliency() -> None:
    main = _summary("more/pascal_s").sort_values("auc", ascending=False)
    parts = [main]
    for place, prefix in ("groups", "ACOS 2.5%, "), ("filters", "ACOS 4.5%, "):
        own = _summary(f"more/pascal_s_{place}")
        own = own[~own["method"].isin([*main["method"], "Grey", "B = 1"])]
        parts.append(own.assign(method=prefix + own["method"]))
    _table(
        ["Method", "Measurements / pixels", "ROC AUC", "F"],
        (
            [row.method, f"{row.rate:.1%}", f"{row.auc:.3f}", f"{row.f_best:.3f}"]
            for row in pd.concat(parts).itertuples()
        ),
    )


def timing() -> None:
    table = _runs()["more/msra"].table
    _table([name.capitalize().replace("acos", "ACOS") for name in table], np.asarray(table))
