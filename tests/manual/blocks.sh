# shellcheck shell=bash
# Reads the fenced blocks of the README and the manual.

# blocks LANGUAGE prints each line of each block as: page, the block's line, the line of text; apart by tabs.
blocks() {
  # shellcheck disable=SC2154
  (cd "$root" && awk -v language="$1" '
    /^```/ { start = start ? 0 : FNR; wanted = substr($0, 4) == language; next }
    start && wanted { print FILENAME "\t" start "\t" $0 }' README.md docs/*.md)
}

# block LANGUAGE TEXT prints the block that holds the text.
block() {
  local place
  place=$(blocks "$1" | grep -F -- "$2" | cut -f 1,2 | uniq)
  [[ -n $place && $place != *$'\n'* ]] || { echo "not just one $1 block holds $2" >&2 && return 1; }
  blocks "$1" | grep -F "$place"$'\t' | cut -f 3-
}
