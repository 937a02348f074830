import numpy as np
import pytest

from rpa_agent.dispatch.durations import best_fit
from rpa_agent.dispatch.logs import EventLog
from rpa_agent.dispatch.profile import Experience, Profile
from rpa_agent.dispatch.scenario import Scenario
from rpa_agent.model.errors import InputError
from tests.dispatch.samples import task


def repeated(resource, minutes, activity="Check"):
    return [task(n, activity, resource, n, value) for n, value in enumerate(minutes)]


def test_cases_are_split_by_time_and_nothing_is_learned_from_the_test_cases():
    early = [task(100 - n, "Check", "Ann", n, 1) for n in range(40)]
    late = [task(n, name, "Bob", 100 + n, 9) for n in range(10) for name in ("Check", "New")]
    scenario = Scenario(EventLog(late + early))
    assert (scenario.practice.tasks, scenario.validation.tasks, scenario.test.tasks) == (32, 8, 10)
    assert scenario.test.dropped == 10
    assert scenario.experience.staff() == {"Ann": ["Check"]}
    assert scenario.test.lower_bound(scenario.durations) == 1
    assert scenario.test.lower_bound(scenario.test_period_durations) == 9


def test_a_minimum_that_nobody_meets_leaves_everyone_capable():
    tasks = repeated("Ann", [1, 1, 1]) + repeated("Bob", [1]) + repeated("Cy", [1], "Sign")
    assert Experience.of(tasks, min_samples=3).staff() == {"Ann": ["Check"], "Cy": ["Sign"]}


def test_two_lucky_samples_do_not_look_fastest():
    tasks = repeated("Ann", [4] * 100) + repeated("Bob", [16] * 100) + repeated("Lucky", [1, 1])
    experience = Experience.of(tasks)
    assert Profile(experience, prior_samples=0).mean.argmin() == 2
    assert Profile(experience).mean.argmin() == 0


def test_time_left_is_the_mean_of_the_durations_still_possible():
    profile = Profile(Experience.of(repeated("Ann", [2] * 9 + [512])))
    elapsed = np.array([[0.0], [1], [12], [9999], [0]])
    left = profile.time_left(np.array([[0], [0], [0], [0], [-1]]), elapsed)
    assert left.ravel() == pytest.approx([53, 52, 500, 0, 0])


@pytest.mark.parametrize(
    ("name", "parameters"),
    [("uniform", (2, 9)), ("lognormal", (1, 0.9)), ("gamma", (3, 2)), ("normal", (8, 2))],
)
def test_the_fit_finds_the_distribution(name, parameters):
    sample = getattr(np.random.default_rng(0), name)(*parameters, size=4000)
    found, quantiles = best_fit(sample)
    assert found == name
    assert quantiles.mean() == pytest.approx(sample.mean(), rel=0.03)


def test_equal_durations_are_fitted_as_fixed():
    name, quantiles = best_fit([0, 0, 0])
    assert (name, set(quantiles)) == ("fixed", {0})


def test_fitted_durations_fill_the_gaps_between_samples():
    log = EventLog(repeated("Ann", [1, 2, 3, 4] * 5))
    assert len(set(Scenario(log).durations[0][0])) == 4
    assert len(set(Scenario(log, fitted=True).durations[0][0])) > 100


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        (repeated("Ann", [1] * 9), "9 cases are too few"),
        (repeated("Ann", [0] * 9 + [1]), "first 80% of cases has a duration"),
        ([task(n, f"step {n}", "Ann", n, 1) for n in range(10)], "nothing to test on"),
        ([task(n, "Check", f"r{n}", n, 1) for n in range(1001)], "1,001 different resource"),
    ],
)
def test_a_log_that_cannot_be_simulated_is_refused(tasks, message):
    with pytest.raises(InputError, match=message):
        _ = Scenario(EventLog(tasks)).test
