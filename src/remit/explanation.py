"""Showing how a command is judged: its effects, whose files they reach, and the verdict."""

import os
from dataclasses import dataclass

from remit import effects, guard
from remit.repo import resolve
from remit.rules import Context, judge
from remit.rules.survey import surveys
from remit.text import command_line

_MOST_FILES = 200
_ALWAYS_THE_SAME: dict[type[effects.Effect], tuple[str, ...]] = {
    effects.Amend: ("amend",),
    effects.BypassHooks: ("skip hooks",),
    effects.CommitIndex: ("commit", "what is staged"),
    effects.LandCommit: ("commit", "a commit made by hand"),
    effects.PushStash: ("add to the stash",),
    effects.RunFullCheck: ("run", "the full check"),
    effects.Publish: ("commit, merge or push",),
    effects.UseEnvironment: ("use", "the test environment"),
}


@dataclass(frozen=True)
class Target:
    name: str
    owner: str = ""


@dataclass(frozen=True)
class Step:
    source: str
    action: str
    targets: list[Target]
    refused: bool


@dataclass(frozen=True)
class Explanation:
    steps: list[Step]
    refusal: str | None


def explain(command: str, context: Context) -> Explanation:
    """It leaves no trace: the caller is not noted, and a refusal is not logged."""
    found = guard.effects_of(command, context)
    refusals = [judge([effect], context) for effect in found]
    steps = [
        Step(effect.source, *_describe(effect, context), refusal is not None)
        for effect, refusal in zip(found, refusals, strict=True)
    ]
    return Explanation(steps, next(map(str, filter(None, refusals)), None))


def _describe(effect: effects.Effect, context: Context) -> tuple[str, list[Target]]:
    match effect:
        case effects.Write(path, replaces_link=replaces_link):
            return "write", [_target(resolve(path, follow=not replaces_link), context)]
        case effects.Remove(path):
            return "delete", [_target(resolve(path, follow=False), context)]
        case effects.CopyFolder(_, destination):
            return "copy into", [_target(resolve(destination), context)]
        case effects.Sweep(action):
            return action.value, _swept(effect, context)
    return _describe_by_name(effect)


def _describe_by_name(effect: effects.Effect) -> tuple[str, list[Target]]:
    match effect:
        case effects.MoveBranch(_, target):
            return "move the branch", [Target(f"to {target}")] if target else []
        case effects.CreateBranch(_, branch):
            return "create a branch", [Target(branch)]
        case effects.OverwriteBranch(_, branch):
            return "overwrite a branch", [Target(branch or "several")]
        case effects.SetBranch(_, branch):
            return "set a branch", [Target(branch)]
        case effects.AddWorktree(_, folder):
            return "add a worktree", [Target(folder)]
        case effects.RemoveWorktree(folder):
            return "remove a worktree", [Target(folder)]
        case effects.UseStash(_, verb, entry):
            return f"{verb} a stash entry", [Target(entry[:12])] if entry else []
        case effects.Commit(_, paths):
            return "commit", [Target(path) for path in paths]
        case effects.SetVariable(name):
            return "change identity", [Target(name)]
        case effects.RunRemit(_, arguments):
            return "run remit", [Target(command_line(arguments))]
        case effects.Unreadable(reason):
            return "unknown", [Target(reason)]
    verb, *names = _ALWAYS_THE_SAME[type(effect)]
    return verb, [Target(name) for name in names]


def _swept(sweep: effects.Sweep, context: Context) -> list[Target]:
    found = surveys(sweep.files, sweep.action is effects.Action.EDIT, context)
    if not found:
        return [Target("files within the remit, or outside the repository")]
    targets: list[Target] = []
    for survey in found:
        for path, _ in survey.found:
            if len(targets) == _MOST_FILES:
                return [*targets, Target("and more")]
            targets.append(_target(os.path.join(survey.access.repo.root, path), context))
    return targets or [Target("no file")]


def _target(path: str, context: Context) -> Target:
    place = context.place(path)
    if place is None:
        return Target(path, "outside the repository")
    name = place.path + "/" * os.path.isdir(path)
    owners = list(map(str, place.access.tenure.sessions_with(name)))
    if os.path.isdir(path):
        owners = place.access.partition.owners_in(place.path)
    if place.access.is_guard_file(place.path):
        owners = ["the guard"]
    return Target(
        name if place.access.repo == context.home else path, ", ".join(owners) or "nobody"
    )
