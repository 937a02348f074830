import numpy as np
import pytest

from rpa_agent.dispatch.statistics import compare, normality, summary


def test_a_summary_covers_all_cases_of_all_seeds():
    figures = summary(np.array([[1.0, 2, 3], [4, 5, 15]]))
    expected = {"mean": 5, "median": 3.5, "std": 26**0.5, "p95": 12.5, "max": 15}
    assert figures == pytest.approx(expected | {"standard_error": 3})


def test_the_normality_test_tells_normal_from_skewed():
    rng = np.random.default_rng(0)
    assert normality(rng.normal(9, 2, (2, 400)))["p"] > 0.05
    assert normality(rng.lognormal(0, 1, (2, 400)))["p"] < 0.001
    assert normality(np.ones((2, 400))) is None


def test_pairing_finds_a_small_gain_under_large_shared_luck():
    rival = np.array([[10.0, 11], [500, 501], [90, 91]])
    result = compare(rival - [[1], [2], [3]], rival)
    assert result["difference"] == pytest.approx(-2)
    assert result["interval"] == pytest.approx((-4.484, 0.484), abs=0.001)


def test_the_effect_size_runs_from_always_faster_to_always_slower():
    fast = np.tile(np.arange(20.0), (2, 1))
    assert [compare(fast, fast + gap)["effect_size"] for gap in (99, 0, -99)] == [-1, 0, 1]
    assert compare(fast, fast + 99)["p"] < 0.001
    assert compare(fast * 0, fast * 0)["p"] == 1
