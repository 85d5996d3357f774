# shellcheck shell=bash
# Completes the name and the value after --mca, from what tenon_info knows, and otherwise file names.

_tenon_words() {
    local command info
    command=$(command -v "$1") && info=$(dirname "$(readlink -f "$command")")/tenon_info || return
    "$info" --parsable --all 2>/dev/null | awk -F : -v name="$2" '
        name == "" && $4 == "param" && $6 == "value" { print $5 }
        $1 == "mca" && $2 == name && $4 == "priority" { print $3 }
        $5 == name && $6 == "choices" { gsub(",", "\n", $7); print $7 }
        $5 == name && $6 == "type" && $7 == "bool" { print "true\nfalse" }'
}

_tenon_complete() {
    local word=${COMP_WORDS[COMP_CWORD]} name choice
    if [[ ${COMP_WORDS[COMP_CWORD - 1]} =~ ^--?mca$ ]]; then
        name=
    elif ((COMP_CWORD > 2)) && [[ ${COMP_WORDS[COMP_CWORD - 2]} =~ ^--?mca$ ]]; then
        name=${COMP_WORDS[COMP_CWORD - 1]}
    else
        return
    fi

    # In a list such as ^a,b only the last item is completed.
    local item=${word##*[,^]}
    COMPREPLY=()
    while read -r choice; do
        [[ $choice != "$item"* ]] || COMPREPLY+=("${word%"$item"}$choice")
    done < <(_tenon_words "${COMP_WORDS[0]}" "$name")
}

complete -o bashdefault -o default -F _tenon_complete mpiexec mpirun tenon_info ompi_info tenon_check
