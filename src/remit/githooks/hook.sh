#!/bin/sh
# @marker@
# The hook that belongs here is kept in ../hooks.kept and still runs. `remit uninstall` restores it.
# @signatures@

stage=${0##*/}
here=${0%/*}
case $here in */hooks) ;; *) here=$(cd "$(dirname "$0")" && pwd) ;; esac

remit() { @remit@ "$@"; }

# Have remit set the hooks right, and judge a commit. Fails only if remit itself cannot run.
prepare() {
    remit prepare "$stage" </dev/null
    case $? in 0) return 0 ;; @refused@) exit 1 ;; esac
    printf 'remit: the %s hook cannot run remit with %s.\n' "$stage" @python@ >&2
    echo 'Install remit again, then run: remit init' >&2
    [ -z "@session@" ] || { echo 'Until then a session cannot do this. Tell the user.' >&2; exit 1; }
    echo "Going on unchecked: your hooks may revert sessions' unstaged files." >&2
    return 1
}

# Whether an installer has replaced one of these scripts. This runs often, so it starts no process.
displaced() {
    for name in @stages@; do
        line=
        [ -f "$here/$name" ] && { read -r line && read -r line; } <"$here/$name"
        case $name:$line in
            *:"# @wrapper@") ;;
            pre-commit:* | *:"# @spare@" | *"@framework@"*) return 0 ;;
        esac
    done
    return 1
}

# Whether hook $1 could put unstaged changes aside while it runs.
may_stash() {
    case " @stages@ " in *" $stage "*) ;; *) return 1 ;; esac
    # Husky has a stub for every stage, which runs the script of that name one folder up.
    [ -f "${1%/*}/h" ] && case $1 in */_/"$stage") set -- "${1%/_/*}/$stage" ;; esac
    [ -f "$1" ] || return 1
    for config in @configs@; do [ -f "$config" ] && return 0; done
    grep -Eq @stashers@ "$1"
}

run() {
    [ -f "$1" ] && [ -x "$1" ] || return 0
    how=plain
    may_stash "$1" && how=masked
    if [ $how = plain ] && [ "$stage" != pre-commit ]; then
        "$@"
    elif [ "$ready" = yes ] || { [ -z "$ready" ] && prepare; }; then
        remit $how "$stage" "$@"
    else
        "$@"
    fi
}

# The folder that git would use but for remit's core.hooksPath: the last value that is not ours.
find_configured() {
    configured=@configured@
    case $stage in post-index-change | reference-transaction) return ;; esac
    configured=${here%/remit/hooks}/hooks
    while IFS= read -r line; do
        [ "$line" -ef "$here" ] || configured=$line
    done <<END
$(git config --type=path --get-all core.hooksPath)
END
}

main() {
    ready=
    case $stage in
        *.legacy)
            # A framework that has just replaced our hook runs this first, and stashes next.
            # No exit status stops it, so it is ended.
            [ -n "$PRE_COMMIT_RUNNING_LEGACY$PREK_RUNNING_LEGACY" ] || return 0
            unset PRE_COMMIT_RUNNING_LEGACY PREK_RUNNING_LEGACY
            prepare || return 0
            case $stage in
                post-*) "$here/${stage%.legacy}" "$@" ;;
                *) echo "remit: the new ${stage%.legacy} hook is now safe for other sessions'" \
                    "files. Nothing was changed: run your git command again." >&2 ;;
            esac
            kill "$PPID"
            exit 1 ;;
        post-index-change)
            displaced && remit prepare "$stage" </dev/null 2>/dev/null ;;
        pre-commit)
            prepare && ready=yes || ready=no ;;
    esac
    case $here in */remit/hooks)
        find_configured
        if [ -e "$here.kept/$stage" ]; then
            # An installer has added a second hook for this stage. Each is given git's input.
            input=$(case $stage in pre-push | post-rewrite) cat ;; esac; echo .)
            printf %s "${input%.}" | run "$configured/$stage" "$@" || return
            printf %s "${input%.}" | run "$here.kept/$stage" "$@"
        else
            run "$configured/$stage" "$@"
        fi
        return ;;
    esac
    run "$here.kept/$stage" "$@"
}

main "$@" || exit
# End of remit's part.
