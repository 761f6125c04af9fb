#!/bin/sh
# Usage: install.sh [VERSION]
#
# Builds the provider into the plugin directory that Terraform and OpenTofu both
# search, and the command into Go's bin directory.
set -eu

# A lock file pins the checksum of a version, so each build gets a new version
# and earlier ones stay for the configurations that are locked to them.
version=${1:-0.1.$(date -u +%Y%m%d%H%M%S)}
version=${version#v}
echo "$version" | grep -Eq '^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$' || {
	echo "VERSION must look like 1.2.3, not $version." >&2
	exit 1
}

case $(go env GOHOSTOS) in
windows) mirror=$APPDATA/terraform.d/plugins separator=';' ;;
*) mirror=$HOME/.terraform.d/plugins separator=: ;;
esac
bin=$(go env GOBIN)
bin=${bin:-$(go env GOPATH | cut -d "$separator" -f 1)/bin}
command=$bin/bqschema$(go env GOEXE)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

go build -ldflags "-s -w -X main.version=$version" -o "$work/binary" .
internal/scripts/mirror.sh "$work/binary" "$mirror" bqschema "$version"
mkdir -p "$bin"
mv -f "$work/binary" "$command"

echo "Installed bqschema $version:"
echo "  provider  $mirror"
echo "  command   $command"
echo "A configuration that is locked to an earlier build moves to this one with \`terraform init -upgrade\`."
case :$PATH: in
*:"$bin":*) ;;
*) echo "Add $bin to PATH to run the command by name." ;;
esac
