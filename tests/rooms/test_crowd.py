import itertools
import re
import sys

from tests.rooms.crowd import CAP, EACH, SEATS
from tests.scratch import PROJECT


def test_eight_seats_get_a_thousand_messages_in_one_order_while_watchers_are_killed(
    person, tmp_path
):
    result = person.terminal.run(sys.executable, "-m", "tests.rooms.crowd", tmp_path, cwd=PROJECT)
    assert (result.returncode, result.stderr) == (0, "")
    assert int(result.stdout) >= 24, "too few watchers were killed"
    said = list(person.room.between(1, person.room.head().last))
    for seat in SEATS:
        own = [it.text for it in said if it.seat == seat]
        assert own == [f"{seat} says {number}." for number in range(EACH)]
        heard = re.findall(r"^== #(\d+) message.*\n\| (.*\.)$", (tmp_path / seat).read_text(), re.M)
        first_hearings = [(int(number), text) for number, text in dict.fromkeys(heard)]
        assert first_hearings == [(it.number, it.text) for it in said if it.seat != seat]
    stretches = itertools.groupby(said, lambda it: it.is_round)
    assert [len(list(run)) for is_round, run in stretches if is_round] == [CAP] * (1000 // CAP)
