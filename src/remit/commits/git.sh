#!/bin/sh
# remit git shim, format 1
# A session's commits and index writes go through remit. All else goes straight to the real git.

# These names are odd because assigning to an exported variable would change it for git's hooks.
_r_git= _r_rest=$PATH:
while [ -z "$_r_git" ] && [ -n "$_r_rest" ]; do
    _r_git=${_r_rest%%:*} _r_rest=${_r_rest#*:}
    case $_r_git in */@@shims) _r_git= && continue ;; esac
    _r_git=${_r_git:-.}/git
    [ -f "$_r_git" ] && [ -x "$_r_git" ] || _r_git=
done
[ -n "$_r_git" ] || { echo 'git: command not found' >&2; exit 127; }

# A person, or a hook or client with an index of its own.
[ -n "@@session" ] && [ -z "${GIT_INDEX_FILE-}" ] && [ -x @@python ] || exec "$_r_git" "$@"

# Sets _r_command, the word after it, and how many of git's own options come before it.
find_command() {
    _r_options=0
    while :; do
        case ${1-} in
            @@options_with_value)
                [ $# -gt 1 ] || break
                shift 2; _r_options=$((_r_options + 2)) ;;
            -h | --help | -v | --version) break ;;
            -*) shift; _r_options=$((_r_options + 1)) ;;
            *) break ;;
        esac
    done
    _r_command=${1-} _r_next=${2-}
}

# ask QUERY ARGUMENT...: run the words of QUERY in place of the command among the ARGUMENTs.
ask() {
    _r_query=$1 _r_n=0
    shift
    for _r_word; do
        shift
        [ $((_r_n += 1)) -gt $_r_options ] || set -- "$@" "$_r_word"
    done
    set -f
    "$_r_git" "$@" $_r_query 2>/dev/null </dev/null
}

find_command "$@"
_r_seen=' '
while :; do
    case $_r_command in
        stash) case $_r_next in list | show) exec "$_r_git" "$@" ;; esac; break ;;
        commit | add | stage | rm | mv | restore | reset | checkout | apply) break ;;
        update-index | read-tree | write-tree | checkout-index) break ;;
        push | merge | pull | rebase | cherry-pick | revert | am)
            # These wait for a person once the session has heard another agent in a room.
            [ -f @@common_dir/remit/rooms-home.v1 ] && break
            [ -d "${XDG_STATE_HOME:-${HOME-}/.local/state}/remit/rooms" ] && break
            exec "$_r_git" "$@" ;;
        '' | -* | status | diff | log | show | rev-parse | rev-list | ls-files | ls-tree | grep | \
            blame | branch | tag | config | remote | cat-file | for-each-ref | show-ref | describe | \
            symbolic-ref | merge-base | check-ignore | diff-* | fetch | worktree | reflog)
            exec "$_r_git" "$@" ;;
    esac
    case $_r_seen in *" $_r_command "*) exec "$_r_git" "$@" ;; esac
    _r_seen="$_r_seen$_r_command "
    _r_alias=$(ask "config --get alias.$_r_command" "$@") || exec "$_r_git" "$@"
    case $_r_alias in
        !*git* | [-\"\']*) break ;;
        !*) exec "$_r_git" "$@" ;;
    esac
    _r_command=${_r_alias%%[[:space:]]*} _r_next=
done

# Whether this is plainly remit's repository. That saves asking git.
is_home() {
    [ "$_r_options${GIT_DIR-}${GIT_COMMON_DIR-}${GIT_CEILING_DIRECTORIES-}" = 0 ] || return 1
    _r_up=.
    until [ -e $_r_up/.git ]; do
        [ -d $_r_up/.. ] && [ ! $_r_up -ef / ] && [ ! -e $_r_up/HEAD ] || return 1
        _r_up=$_r_up/..
    done
    [ $_r_up/.git -ef @@common_dir ]
}

is_home ||
    [ "$(ask 'rev-parse --path-format=absolute --git-common-dir' "$@")" -ef @@common_dir ] ||
    exec "$_r_git" "$@"
exec @@remit "$_r_options" "$@"
