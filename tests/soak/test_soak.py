from tests.soak import actions
from tests.soak.run import soak


def test_eight_careless_sessions_lose_nothing(empty):
    result = soak(empty, 160, seed=1)
    assert not result.faults, result
    assert result.commits
    assert result.fates["committed"]


def test_without_the_guard_the_model_finds_each_kind_of_fault(empty):
    weights = {**actions.WEIGHTS, actions.run_tests: 15}
    result = soak(empty, 400, seed=1, guarded=False, weights=weights)
    kinds = {fault.partition(":")[0] for fault in result.faults}
    assert kinds >= {"lost edit", "foreign file", "overlapping run"}
