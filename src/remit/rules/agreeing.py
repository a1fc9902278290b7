"""Agreement is not authorization: what comes of a talk in a room waits for a person."""

import os

from remit.effects import Beneath, Effect, Listed, Publish, RunRemit, Sweep
from remit.repo import fold, resolve
from remit.rules.context import Context
from remit.rules.refusal import Refusal
from remit.sessions import embargoes, kin
from remit.text import command_line, printable

_FOLDER = "/remit/rooms"


def judge_publish(publish: Publish, context: Context) -> Refusal | None:
    if refusal := judge_embargo(context):
        return refusal
    if publish.after_hearing is None or context.caller.is_person:
        return None
    approve = f"remit room approve {printable(publish.after_hearing) or 'NAME'}"
    problem = "would run straight after you hear from a room, before a person has approved."
    remedy = (
        "Run it first, as a command of its own. "
        f"Or wait until the user has run, in another terminal: {approve}"
    )
    return Refusal(problem, remedy, publish)


def judge_embargo(context: Context) -> Refusal | None:
    rooms = kin.awaited(context.home, context.caller, context.env, context.conversation)
    if not rooms:
        return None
    approve = " && ".join(command_line(["remit", "room", "approve", room]) for room in rooms)
    return Refusal(
        f"{context.caller} has heard another agent in room {' and '.join(rooms)}, so its commits, "
        "pushes, merges and landings wait for a person's approval.",
        "Editing, staging and testing can go on. Tell the user what was agreed, "
        f"and ask them to run in another terminal: {approve}",
    )


def judge_room_command(run: RunRemit, context: Context) -> Refusal | None:
    """What a session heard in another folder would be on no record that the guard reads."""
    changed = {**context.env, **dict(run.homes)}
    usual, other = (os.path.realpath(embargoes.rooms_folder(it)) for it in (context.env, changed))
    if usual == other or {"-h", "--help"}.intersection(run.arguments):
        return None
    names = " and ".join(name for name, _ in run.homes)
    problem = f"would look for rooms outside {printable(usual)}, where all sessions meet."
    return Refusal(problem, f"Run it with {names} unchanged.", run)


def judge_path(resolved: str, effect: Effect, context: Context) -> Refusal | None:
    if _FOLDER not in fold(resolved):  # That spares nearly every write a look at the disk.
        return None
    return _refusal(effect, context) if _holds(_rooms(context), resolved) else None


def judge_sweep(sweep: Sweep, context: Context) -> Refusal | None:
    files = sweep.files
    if isinstance(files, Listed):
        named = (resolve(path, follow=False) for path in files.paths if _FOLDER in path)
        return next(filter(None, (judge_path(path, sweep, context) for path in named)), None)
    if not isinstance(files, Beneath) or not os.path.isdir(embargoes.rooms_folder(context.env)):
        return None
    rooms, folder = _rooms(context), resolve(files.folder)
    if not (_holds(rooms, folder) or _holds(folder, rooms)):
        return None
    found = os.walk(max(rooms, folder, key=len))
    paths = (os.path.relpath(f"{at}/{name}", folder) for at, _, names in found for name in names)
    reaches = files.accepts is None or any(map(files.accepts, paths))
    return _refusal(sweep, context) if reaches else None


def _rooms(context: Context) -> str:
    return os.path.realpath(embargoes.rooms_folder(context.env))


def _holds(folder: str, path: str) -> bool:
    return fold(f"{path}/").startswith(fold(f"{folder.rstrip('/')}/"))


def _refusal(effect: Effect, context: Context) -> Refusal:
    problem = f"would change files in {printable(_rooms(context))}, which only `remit room` writes."
    remedy = "To read: remit room read NAME. To speak: remit room send NAME TEXT"
    return Refusal(problem, remedy, effect)
