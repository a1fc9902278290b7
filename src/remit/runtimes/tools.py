"""Tools that no runtime's module knows, such as an MCP server's: which paths do they write?

Only a plain case counts. The name has a verb that writes and says that it is about files (or is
the verb alone), and the input names a path and nothing that would place it on another machine.
"""

import re
from collections.abc import Iterator, Mapping

_MOVES = ("move", "rename")
_VERBS = (
    *_MOVES,
    *("write", "edit", "create", "append", "insert", "replace", "patch", "update", "modify"),
    *("delete", "remove", "save", "copy", "overwrite"),
)
_READS = {"read", "get", "list", "search", "find", "view", "show", "preview", "check", "download"}
_FILES = {"file", "files", "filesystem", "fs", "directory", "dir", "folder", "notebook", "editor"}
_REMOTE_NAMES = {
    *("github", "gitlab", "gitea", "bitbucket", "drive", "gdrive", "dropbox", "onedrive", "box"),
    *("sharepoint", "s3", "gcs", "ssh", "sftp", "ftp", "remote", "sandbox", "container", "vault"),
    "obsidian",
}
_REMOTE_KEYS = {
    *("owner", "repo", "repository", "branch", "projectid", "bucket", "host", "hostname"),
    *("container", "containerid", "sandboxid", "driveid", "fileid", "pod"),
}
_PATH_KEYS = {
    *("path", "paths", "file", "files", "filepath", "filepaths", "filename", "targetfile"),
    *("relativepath", "absolutepath", "notebookpath", "pathinproject", "dirpath", "directory"),
}
_SOURCE_KEYS = {"source", "src", "from", "sourcepath", "oldpath"}
_DESTINATION_KEYS = {"destination", "dest", "dst", "to", "target", "destinationpath", "newpath"}
_CONTENT_KEYS = {"content", "contents", "edits", "filetext", "oldstring", "oldstr", "body", "repl"}

WRITING_NAME = "|".join(f"[{verb[0].upper()}{verb[0]}]{verb[1:]}" for verb in _VERBS)
"""A regular expression that is found in the name of every such tool, for a hook's matcher."""


def paths_written_by(tool_name: str, tool_input: object) -> tuple[str, ...]:
    """The local paths that this call plainly writes, as it gave them."""
    if not isinstance(tool_input, Mapping):
        return ()
    fields = _fields(tool_input)
    words, own_words = _words(tool_name), _words(tool_name.rpartition("__")[2])
    verb = next((word for word in own_words if word in _VERBS or word in _READS), None)
    if verb not in _VERBS or fields.get("dryrun") is True or fields.get("command") == "view":
        return ()
    if _REMOTE_NAMES.intersection(words) or _REMOTE_KEYS.intersection(fields):
        return ()
    if _FILES.intersection(words):
        keys = _keys_written(verb)
    elif _CONTENT_KEYS.intersection(fields):
        # A bare `path` may be a page's or a route's.
        keys = _PATH_KEYS if own_words == [verb] else _PATH_KEYS - {"path", "paths", "filename"}
    else:
        return ()
    return tuple(dict.fromkeys(_paths(fields, keys)))


def _keys_written(verb: str) -> set[str]:
    if verb == "copy":
        return _DESTINATION_KEYS
    return _PATH_KEYS | _SOURCE_KEYS | _DESTINATION_KEYS if verb in _MOVES else _PATH_KEYS


def _paths(fields: Mapping[str, object], keys: set[str]) -> Iterator[str]:
    for key, value in fields.items():
        for item in (value if isinstance(value, list) else [value]) if key in keys else ():
            if isinstance(item, Mapping):
                yield from _paths(_fields(item), keys)
            elif isinstance(item, str) and item and "://" not in item:
                yield item


def _fields(tool_input: Mapping[str, object]) -> dict[str, object]:
    return {key.replace("_", "").lower(): value for key, value in tool_input.items()}


def _words(name: str) -> list[str]:
    """Both readings of a capital: `GitHub` is one word, and `writeFile` is two."""
    parts = re.findall(r"[A-Za-z0-9]+", name)
    split = [word for part in parts for word in re.findall(r"[A-Z]?[a-z0-9]+", part)]
    return list(dict.fromkeys(word.lower() for word in (*split, *parts)))
