"""Saliency maps against the methods that read every pixel."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from acos.experiments.bench.timing import Row, seconds
from acos.experiments.studies.photos import photographs
from acos.imaging.files import read_image
from acos.imaging.pixels import resize
from acos.imaging.saliency import measure_saliency, saliency_map


def rows() -> Iterator[Row]:
    samples = [read_image(path) for path in photographs(None)]
    small = [resize(image, (300, 400)).astype(np.uint8) for image in samples]
    large = [resize(samples[0], (3000, 4000)).astype(np.uint8)]
    acos, op, gbvs = (_per_image(small, method) for method in ("acos", "op", "gbvs"))
    yield Row("ACOS map at 4.5%, 300 x 400", acos, "our OP", op, note="whole calls")
    steps = [min(_steps(small, method) for _ in range(3)) for method in ("acos", "op")]
    yield Row("ACOS's two steps at 4.5%, 300 x 400", steps[0], "our OP", steps[1])
    yield Row("ACOS map at 4.5%, 300 x 400", acos, "our GBVS", gbvs)
    grouped = _per_image(small, "acos", rate=0.025, block=2)
    yield Row("ACOS map at 2.5%, B = 2, 300 x 400", grouped, "our OP", op)
    yield Row("Default map, 300 x 400", _per_image(small, "auto"), "our GBVS", gbvs)
    ours, peer = (_per_image(large, method) for method in ("auto", "gbvs"))
    yield Row("Default map, 3000 x 4000", ours, "our GBVS", peer)


def _per_image(images: list[np.ndarray], method: str, **options: Any) -> float:
    total = seconds(lambda: [saliency_map(image, method, **options) for image in images])
    return total / len(images)


def _steps(images: list[np.ndarray], method: str) -> float:
    """What the talk times: no cutting into patches, blurring or enlarging."""
    maps = [measure_saliency(image, method) for image in images]
    return sum(found.seconds_step1 + found.seconds_step2 for found in maps) / len(maps)
