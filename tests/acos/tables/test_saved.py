import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from acos import InputError, OutlierDetector

RELEASED = Path(__file__).with_name("released")


def test_a_loaded_model_gives_the_same_answers(fleet, tmp_path):
    detector = OutlierDetector(false_alarms=0.05, random_state=3).fit(fleet[:400])
    detector.save(tmp_path / "model")
    loaded = OutlierDetector.load(tmp_path / "model")
    new = fleet[400:].assign(kg=fleet.kg.mask(fleet.index == 500, 1e6))
    assert loaded.get_params() == detector.get_params()
    np.testing.assert_array_equal(loaded.decision_function(new), detector.decision_function(new))
    pd.testing.assert_frame_equal(loaded.explain(new), detector.explain(new))


def test_a_model_in_format_1_still_opens():
    """The files stand for what users have stored: never write them again."""
    detector = OutlierDetector.load(RELEASED / "format_1.acos")
    points = pd.read_csv(RELEASED / "format_1.csv")
    np.testing.assert_allclose(-detector.score_samples(points), points.score, 1e-3, 1e-3)
    assert detector.blame(points) == {i: [name] for i, name in points.blame.dropna().items()}


def test_a_shift_is_announced_and_a_few_errors_are_not(fleet, recwarn):
    detector = OutlierDetector().fit(fleet[:300])
    new = fleet[300:].assign(kg=fleet.kg.mask(fleet.index % 50 == 0, 1e6))
    assert np.count_nonzero(detector.predict(new) == -1) == 6
    assert not recwarn
    with pytest.warns(UserWarning, match="shifted"):
        detector.predict(new.assign(kg=new.kg * 1000))


def archive(header):
    def write(file):
        np.savez(file, acos_model=np.frombuffer(json.dumps(header).encode(), np.uint8))

    return write


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda file: pickle.dump(OutlierDetector(), file), "not a model"),
        (lambda file: np.savez(file, X=np.eye(2)), "not a model"),
        (lambda file: np.savez(file, acos_model=np.array([{}])), "damaged"),
        (archive({"format": 3}), "format 3.*newer"),
        (archive({"format": 1, "model": {"class": "Path", "fields": {}}}), "damaged"),
        (archive({"format": 1, "model": 3, "settings": {}}), "damaged"),
    ],
)
def test_any_other_file_is_refused(tmp_path, write, message):
    with (tmp_path / "model").open("wb") as file:
        write(file)
    with pytest.raises(InputError, match=message):
        OutlierDetector.load(tmp_path / "model")


def test_new_points_may_be_later_but_their_dates_must_agree(fleet):
    fleet["sold"] = fleet.bought + pd.to_timedelta(np.arange(600) % 20 + 1, "D")
    fleet.loc[9, ["bought", "sold"]] += pd.Timedelta(days=30_000)
    detector = OutlierDetector().fit(fleet[:400])
    assert list(detector.blame(fleet[:400])) == [9]
    new = fleet[400:].copy()
    new[["bought", "sold"]] += pd.Timedelta(days=2000)
    new.loc[450, "sold"] += pd.Timedelta(days=365)
    new.loc[460, ["bought", "sold"]] += pd.Timedelta(days=36_500)
    assert list(detector.blame(new)) == [450, 460]
    first = detector.explain(new.loc[[450]]).iloc[0]
    assert first.value == new.loc[450, first.feature]
