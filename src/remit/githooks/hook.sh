#!/bin/sh
# @marker@
# The hook that belongs here is kept in ../hooks.kept and still runs. `remit uninstall` restores it.
# @signatures@

stage=${0##*/}
here=${0%/*}
case $here in */hooks) ;; *) here=$(cd "$(dirname "$0")" && pwd) ;; esac

case $here in */remit/hooks) store=${here%/hooks} ;; *) store=${here%/hooks}/remit ;; esac
landing=$store/landing

remit() { @remit@ "$PPID" "$@"; }

# Have remit set the hooks right, and judge a commit. Fails only if remit itself cannot run.
prepare() {
    remit prepare "$stage" "$@" </dev/null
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

# Whether no hook of the user's can be waiting to be wrapped.
all_wrapped() {
    case $here in */remit/hooks) return 1 ;; esac
    for name in @stages@ post-index-change reference-transaction; do
        [ -f "$here/$name" ] || continue
        { read -r line && read -r line; } <"$here/$name"
        [ "$line" = "# @wrapper@" ] || return 1
    done
}

has_approval() {
    set -- "$landing/approved-"*"-$PPID"
    [ -f "$1" ]
}

# Whether remit's `git` has judged the private index that this git is about to commit.
# What it approved is compared with the commit when the branch moves.
approved() {
    case $GIT_INDEX_FILE in */"$REMIT_COMMIT"/index) has_approval ;; *) return 1 ;; esac
}

# Succeeds if commit $1 has the very parent and changes that were approved.
redeem_approval() {
    has_approval || return 1
    approval=$landing/approved-$(git diff-tree -r -z --root --format=%P --raw --no-abbrev \
        --no-renames --ignore-submodules=none "$1" -- 2>/dev/null | git hash-object --stdin)-$PPID
    [ -f "$approval" ] && mv -f "$approval" "$landing/pending-$1"
}

# Whether this session may be waiting for a person to approve what it heard in a room.
has_rooms() {
    noted=
    [ -f "$store/rooms-home.v1" ] && IFS= read -r noted <"$store/rooms-home.v1"
    case $XDG_STATE_HOME in /*) usual=$XDG_STATE_HOME ;; *) usual=${HOME-}/.local/state ;; esac
    for base in "$usual" ${noted:+"$noted"}; do
        sessions=$base/remit/rooms/.records.v1/sessions
        [ -d "$sessions" ] || continue
        [ -d "$sessions/NAMED.$REMIT_SESSION" ] && return 0
        known=
        for id in "$REMIT_SESSION" @ids@; do
            # Only remit can find the folder of an unusual name.
            case $id in *[!A-Za-z0-9_.-]*) return 0 ;; ?*) known=yes ;; esac
            [ "${#id}" -gt 100 ] || [ -d "$sessions/UNNAMED.$id" ] && return 0
        done
        [ -n "$known" ] || return 0
    done
    return 1
}

# Judge a session's ref updates, which are in $input. A rebase calls this hundreds of times, so
# Python starts only for a stash, for a new commit that has not been approved, or for
# a session that has been in a room.
transaction() {
    state=$1 tips= updates= stash=
    while read -r _ new ref; do
        case $new in *[!0-9a-f]*) continue ;; *[!0]*) ;; *) continue ;; esac
        case $ref in
            refs/heads/*) ;;
            refs/stash) stash=yes ;;
            # A merge sets this before it changes any file, even for a fast-forward.
            ORIG_HEAD) [ "$state" = prepared ] && has_rooms && prepare "$new:$ref"; continue ;;
            HEAD) [ -f "${GIT_DIR:-.git}/rebase-merge/onto" ] && continue
                [ -f "${GIT_DIR:-.git}/rebase-apply/onto" ] && continue ;;
            *) continue ;;
        esac
        if [ "$state" = prepared ]; then
            updates="$updates $new:$ref"
            [ "$tips" = " $new" ] || tips="$tips $new"
        elif [ -f "$landing/pending-$new" ]; then
            mv -f "$landing/pending-$new" "$landing/landed-$new"
        fi
    done <<END
$input
END
    [ -n "$tips" ] || return 0
    if [ -z "$stash" ]; then
        redeem_approval "${tips# }" && return 0
        unseen=$(printf '%s\n' $tips | git rev-list -1 --stdin \
            --not --branches --remotes --tags --) && [ -z "$unseen" ] && {
            has_rooms || return 0
            updates=$tips:SEEN
        }
    fi
    prepare $updates
}

# Whether hook $1 may reach lint-staged, also through a package's script.
lints_staged() {
    [ "$stage" = pre-commit ] || return 1
    grep -qs lint-staged "$1" "${1%/_/*}/$stage" ||
        git grep -q --cached lint-staged -- ':(glob)**/package.json'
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
    lints_staged "$1" && how=narrowed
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

# Run a hook of the user's on git's input, if that has been read already.
feed() {
    [ -f "$1" ] || return 0
    if [ -n "$input" ]; then printf %s "$input" | run "$@"; else run "$@"; fi
}

read_input() {
    while IFS= read -r line; do
        input="$input$line
"
    done
}

main() {
    # For `remit doctor`. It fails, so that the variable is no way past the hook.
    [ -z "$REMIT_PROBE" ] || { remit probe "$stage" </dev/null; return 1; }
    case $stage in pre-commit | post-index-change | reference-transaction)
        { echo 1 >"$store/fired-$stage"; } 2>/dev/null ;;
    esac
    ready= input=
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
            if [ -n "$REMIT_SESSION" ]; then
                { [ -d "$store/staged" ] || mkdir -p "$store/staged"
                    echo 1 >"$store/staged/$REMIT_SESSION"; } 2>/dev/null
            fi
            displaced && remit prepare "$stage" </dev/null 2>/dev/null ;;
        reference-transaction)
            case "$1:@session@" in prepared:?* | committed:?*)
                read_input
                transaction "$1" || return ;;
            esac ;;
        pre-push | pre-rebase)
            if [ -n "@session@" ] && has_rooms; then prepare; fi ;;
        pre-commit)
            { all_wrapped && approved; } || prepare && ready=yes || ready=no ;;
    esac
    case $here in */remit/hooks)
        find_configured
        if [ -e "$here.kept/$stage" ]; then
            # An installer has added a second hook for this stage. Each is given git's input.
            case $stage in pre-push | post-rewrite | reference-transaction) read_input ;; esac
        fi
        feed "$configured/$stage" "$@" || return ;;
    esac
    case $stage:$here in pre-push:*/remit/hooks) ;; pre-push:*)
        # Git LFS adds its hook only to an empty place. Without one, its files are not pushed.
        if [ ! -f "$here.kept/$stage" ] && [ -d "${store%/remit}/lfs/objects" ] &&
            command -v git-lfs >/dev/null; then git lfs pre-push "$@" || return; fi ;;
    esac
    feed "$here.kept/$stage" "$@"
}

main "$@" || exit
# End of remit's part.
