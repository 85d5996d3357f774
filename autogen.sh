#!/bin/sh
# Creates ./configure. Run it again after adding or removing a folder that has a local.mk.
set -eu
cd "$(dirname "$0")"

# Each folder describes itself in a local.mk, so adding a component edits no other file.
find . -name local.mk -not -path './build*' -not -path './.*' | LC_ALL=C sort |
    sed 's|^\./|include |' >fragments.mk
autoreconf --install
