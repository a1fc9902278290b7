# remit shell setup, format 1
# Bash reads this after a login profile, which may have dropped or outranked the shim's folder.
if [ -n "${@@{users}-}" ]; then
    # Expanded as bash itself expands BASH_ENV.
    eval "_remit_file=\"$@@{users}\""
    if [ -r "$_remit_file" ]; then . "$_remit_file"; fi
    unset _remit_file
fi
if [ -z "${GIT_INDEX_FILE-}" ]; then
    case :$PATH: in *:@@folder:*) ;; *) PATH=@@folder:$PATH ;; esac
fi
function git @@function
export -f git
