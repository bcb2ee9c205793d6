"""Find the outlier columns of a large, otherwise low-rank matrix from very few measurements.

Start with `help(acos.locate)`. `OutlierDetector` is for tables, `saliency_map` for images, and
`experiments.run` for sweeps.
"""

import os

import lazy_loader

__version__ = "0.2.0"
# The stub beside this file lists the names. Each loads on first use, since start-up time counts.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# Python in a checkout finds this folder before the installed one, and two packages lie beside it.
if not os.path.isdir(os.path.join(__path__[0], "experiments")):
    __path__.append(os.path.dirname(__path__[0]))
