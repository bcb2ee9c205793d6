"""The saliency map of an image, by any of the methods."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from acos.errors import InputError
from acos.imaging.pixels import as_image, resize, stretch
from acos.imaging.result import Saliency
from acos.options import signature
from acos.registry import Registry
from acos.typing import Floats

__all__ = ["measure_saliency", "saliency_map"]

REVISION = 1
METHODS = Registry(
    "method",
    {
        "auto": "acos.imaging.cells:border_map",
        "acos": "acos.imaging.lowrank:acos_map",
        "sacos": "acos.imaging.lowrank:sacos_map",
        "op": "acos.imaging.lowrank:op_map",
        "rmc": "acos.imaging.lowrank:rmc_map",
        "projection": "acos.imaging.lowrank:projection_map",
        "gbvs": "acos.imaging.gbvs:gbvs",
    },
)


def saliency_map(
    image: Any, method: str | Callable[..., Any] = "auto", *, seed: int = 0, **options: Any
) -> Floats:
    """Say how much each pixel of an image stands out.

    Parameters
    ----------
    image : array of shape (H, W) or (H, W, 3), or a PIL image
        In any units. A second or fourth channel is opacity.
    method : str or function, default "auto"
        Each with its options:

        "auto" : centre
            Measures the mean colours of coarse cells, at most 4.5% as many numbers as there are
            pixels, and scores their contrast with the border and the surround.
        "acos" : rate, block, filter, blur
            The outlier scores of `locate`, on a matrix with a 10 x 10 patch in each column.
        "sacos", "rmc" : rate, filter, blur
            Likewise.
        "op" : filter, blur
            Likewise, from every pixel.
        "projection" : filter, blur
            The control for those four: abs(phi . patch), for one random phi that sums to zero.
        "gbvs"
            Graph-based visual saliency, from every pixel.

        Your own, or its path "module:function", maps an H x W x 1 or H x W x 3 array to a grid
        of scores.
    seed : int, default 0
    **options
        centre : bool, default True
            Favour the middle of the picture.
        rate : float, default 0.045 for "acos" and otherwise 0.2
            Measurements for each pixel.
        block : int, default 1
            Make each block x block square of patches a group in step 2.
        filter : str, default "grey"
            The linear view that is measured, as in `acos.imaging.PatchSensor`.
        blur : float, default 2.5
            The deviation, in patches, of a Gaussian blur of the scores.

    Returns
    -------
    array of shape (H, W)
        From 0 to 1, the most salient.

    References
    ----------
    "auto" is after Wei, Wen, Zhu and Sun 2012, "Geodesic saliency using background priors".
    The patches are from Li and Haupt 2015, "Identifying outliers in large matrices via randomized
    adaptive compressive sampling".
    GBVS is by Harel, Koch and Perona 2006, "Graph-based visual saliency".

    Examples
    --------
    >>> import numpy as np
    >>> image = np.zeros((200, 300))
    >>> image[40:80, 200:240] = 1
    >>> bool(saliency_map(image)[60, 220] > 0.9)
    True
    """
    return measure_saliency(image, method, seed=seed, **options).map


def measure_saliency(
    image: Any, method: str | Callable[..., Any] = "auto", *, seed: int = 0, **options: Any
) -> Saliency:
    """`saliency_map`, with the count of measurements and the time that each step took.

    Parameters
    ----------
    image, method, seed, **options
        As in `saliency_map`.

    Returns
    -------
    Saliency

    Examples
    --------
    >>> measure_saliency(np.zeros((300, 400, 3))).measurements
    3600
    """
    function = METHODS.resolve(method)
    options = signature(function, 1).bind(f"method {method!r}", options, seed)
    image = as_image(image)
    start = time.perf_counter()
    found = function(image, **options)
    seconds = time.perf_counter() - start
    if not isinstance(found, Saliency):
        found = Saliency(np.asarray(found), image.size)
    if found.map.ndim != 2 or not np.isfinite(found.map).all():
        raise InputError(f"method {method!r} must return a 2-D array of finite scores")
    full_size = stretch(resize(stretch(found.map), image.shape))
    return replace(found, map=full_size, seconds_step1=found.seconds_step1 or seconds)
