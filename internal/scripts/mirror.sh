#!/bin/sh
# Usage: mirror.sh BINARY MIRROR NAMESPACE VERSION
#
# Puts the provider into a filesystem mirror. Terraform and OpenTofu complete a
# source such as "bqschema/bqschema" with different hosts, so it goes under both.
set -eu

platform=$(go env GOHOSTOS)_$(go env GOHOSTARCH)
file=terraform-provider-bqschema_v$4$(go env GOEXE)
first=

for host in registry.terraform.io registry.opentofu.org; do
	dir=$2/$host/$3/bqschema/$4/$platform
	mkdir -p "$dir"
	if [ -e "$dir/$file" ]; then
		cmp -s "$1" "$dir/$file" || {
			echo "$dir contains a different build of $4, and lock files may record its checksum. Choose another version." >&2
			exit 1
		}
	elif [ -z "$first" ] || ! ln "$first" "$dir/$file" 2>/dev/null; then
		cp "$1" "$dir/$file"
	fi
	first=$dir/$file
done
