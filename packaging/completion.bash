# Bash completion for baglc, bagld, bagl-lsp and uirc. The flags come from each one's --help.
# shellcheck shell=bash

# _bagl_offer WORD COMPGEN_OPTION...
_bagl_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "${@:2}" -- "$1")
}

# _bagl_offer_files WORD PATTERN...
_bagl_offer_files() {
    local pattern
    compopt -o filenames 2>/dev/null
    _bagl_offer "$1" -d
    for pattern in "${@:2}"; do
        _bagl_offer "$1" -f -X "!$pattern"
    done
}

_bagl() {
    local program=${1/#\~/$HOME} word=$2 previous=$3
    COMPREPLY=()
    case ${program##*/}:$previous:$word in
    baglc:-o:* | baglc:--save:* | bagld:--cache:* | bagld:--token-file:*) _bagl_offer_files "$word" '*' ;;
    baglc:--args:@* | baglc:--cases:@* | baglc:--arg:@*)
        local patterns=('*.json')
        [[ $previous != --arg ]] || patterns+=('*.csv' '*.tsv' '*.npy')
        _bagl_offer_files "${word#@}" "${patterns[@]}"
        COMPREPLY=("${COMPREPLY[@]/#/@}")
        ;;
    baglc:--tier:*) _bagl_offer "$word" -W 'auto interpreter native' ;;
    baglc:--tensors:*) _bagl_offer "$word" -W 'json binary' ;;
    baglc:-e:* | baglc:--arg:* | baglc:--args:* | baglc:--cases:* | baglc:--expect-type:*) ;;
    baglc:--time-ms:* | baglc:--cpu-ms:* | baglc:--memory-mb:*) ;;
    *:*:-*)
        _bagl_offer "$word" -W "$("$program" --help 2>/dev/null |
            grep -oE -- '(^| )--?[a-zA-Z][-a-z0-9]*' | sort -u)"
        ;;
    baglc:*) _bagl_offer_files "$word" '*.bagl' '*.baglc' ;;
    uirc:run:* | uirc:simplify:*) _bagl_offer_files "$word" '*.uir' ;;
    uirc:*) _bagl_offer "$word" -W 'run simplify' ;;
    esac
}

complete -F _bagl baglc bagld bagl-lsp uirc
