#!/bin/sh
# Usage: demo.sh BINARY EXAMPLE
#
# Plans a copy of an example, so that no lock file or state is left behind.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

internal/scripts/mirror.sh "$1" "$work/mirror" bqschema 0.1.0
cp -R "$2" "$work/example"
# The user may have applied the example in place.
rm -rf "$work/example"/.terraform* "$work/example"/terraform.tfstate*

.tools/bin/terraform -chdir="$work/example" init -input=false -plugin-dir="$work/mirror" >/dev/null
.tools/bin/terraform -chdir="$work/example" plan -input=false
