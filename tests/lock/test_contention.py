from remit import lock
from tests.lock.contention import contend, watch


def test_no_two_runs_overlap_while_some_are_killed(empty):
    print(contend(empty.root, empty.env))
    assert lock.held(empty.repo) == []
    assert [file.name for file in empty.repo.agent_work_dir.iterdir()] == [".gitignore"]


def test_both_detectors_see_runs_that_take_no_lock(empty):
    outcome = watch(empty.root, empty.env, processes=8, turns=24, seed=1, prefix=())
    assert outcome.clashes
    assert outcome.interleavings
