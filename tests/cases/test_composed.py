"""No command that the guard allows harms a peer, however it is put together."""

import os
from random import Random

from tests.cases.composer import compose
from tests.rules.helpers import refusal_of

EXAMPLES = int(os.environ.get("REMIT_TEST_EXAMPLES", "300"))


def test_no_allowed_command_harms_a_peer(busy_shop, verifier):
    commands = [compose(Random(seed)) for seed in range(EXAMPLES)]
    refusals = {command: refusal_of(busy_shop, command) for command in commands}
    allowed = [command for command, refusal in refusals.items() if refusal is None]

    faults = [f"{command!r}: {harm}" for command in allowed if (harm := verifier.harm_of(command))]
    faults += [refusal for refusal in refusals.values() if "this is mended" in (refusal or "")]
    assert not faults, "\n".join(sorted(faults, key=len))
    # Refusing everything would be harmless too, and so would composing nothing dangerous.
    assert 0.35 < len(allowed) / len(refusals) < 0.75
