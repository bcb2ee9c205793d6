"""What a data model returns, and the limits of the keywords that most of them take."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from acos.options import Real, Whole
from acos.synthetic.instrument import Instrument
from acos.typing import Floats, Indices

Rank = Annotated[int, Whole(high="n1"), Whole(high="n2")]
Outliers = Annotated[int, Whole(0, "n2", multiple_of="block")]
Block = Annotated[int, Whole(high="n2")]
Fraction = Annotated[float, Real(1, zero=True)]


@dataclass(frozen=True)
class Problem:
    """A matrix and the truth about it. It unpacks as ``M, outliers``.

    Attributes
    ----------
    M : n1 x n2 array
    outliers : int array
        The sorted indices of the outlier columns.
    basis : n1 x r array or None
        Columns that span the inliers' subspace, where it is known.
    dictionary : n1 x d array or None
        The atoms that the outliers are mixtures of.
    readout : float
        The deviation of the noise that `sensor` adds to each measurement.
    seed : int
        Of that noise.

    Examples
    --------
    >>> import acos
    >>> problem = acos.synthetic.planted(n1=10, n2=50, r=2, k=3)
    >>> M, outliers = problem
    >>> M.shape, len(outliers), problem.basis.shape
    ((10, 50), 3, (10, 2))
    """

    M: Floats
    outliers: Indices
    basis: Floats | None = None
    dictionary: Floats | None = None
    readout: float = 0.0
    seed: int = 0

    def sensor(self) -> Any:
        """What a method is handed: M itself, or with `readout` a new simulated instrument.

        That returns ``a^T M b + readout |a| |b| z`` for each measurement, with z standard normal.
        Every instrument of one problem draws the same sequence of z.
        """
        return Instrument(self.M, self.readout, self.seed) if self.readout else self.M

    def __iter__(self) -> Iterator[Any]:
        return iter((self.M, self.outliers))

    def __getitem__(self, index: int) -> Any:
        return (self.M, self.outliers)[index]
