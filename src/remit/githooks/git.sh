#!/bin/sh
# The `git` of a hook that runs on a masked index. It lifts the mask where that would be in the way.
git=@git@

# Succeeds if this command belongs on the masked index.
wants_mask() (
    while :; do
        case $1 in
            -C) cd "$2" 2>/dev/null && shift 2 || exit 1 ;;
            -c) shift; [ $# = 0 ] || shift ;;
            --git-dir*) exit 1 ;;
            -*) shift ;;
            *) break ;;
        esac
    done
    # These work on another tree, or must be able to update any file in this one.
    case $1 in clone | init | merge | pull | rebase | submodule | switch | worktree) exit 1 ;; esac
    [ "$("$git" rev-parse --absolute-git-dir 2>/dev/null)" -ef @git_dir@ ] || exit 1
    # A hook may stage what it names, but a blanket `git add` takes no masked file.
    case $1 in add | stage | rm | mv)
        shift
        for word; do
            case $word in -* | . | ./ | :/ | '') continue ;; esac
            "$git" ls-files -z -- "$word" | "$git" update-index --no-skip-worktree -z --stdin
        done 2>/dev/null ;;
    esac
    exit 0
)

if [ "$GIT_INDEX_FILE" = @masked@ ] && ! wants_mask "$@" </dev/null; then
    GIT_INDEX_FILE=@original@
    [ -n "$GIT_INDEX_FILE" ] || unset GIT_INDEX_FILE
fi
exec "$git" "$@"
