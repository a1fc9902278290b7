APPROVE = "in another terminal: remit room approve talk"
OWN = "src/billing/api.py"


def speak(peer, listener):
    peer.ok("remit", "room", "send", "talk", "Use ISO dates.")
    assert "Use ISO dates." in listener.run("remit room wait talk --timeout 20")


def waits(agent, command="git push"):
    return APPROVE in (agent.ask_to_run(command) or "")


def assert_waits(result):
    assert result.returncode != 0, result.args
    assert APPROVE in result.stderr, result.stderr
