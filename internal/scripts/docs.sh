#!/bin/sh
# Usage: docs.sh write|check BINARY
#
# Renders the registry pages and validates them. "write" replaces docs/ with
# them, and "check" fails if docs/ differs.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

# By default tfplugindocs would build the provider again and might download
# Terraform, so it is given the schemas. It looks for them under this address.
internal/scripts/mirror.sh "$2" "$work/mirror" hashicorp 0.1.0
cat >"$work/main.tf" <<'END'
terraform {
  required_providers {
    bqschema = { source = "registry.terraform.io/hashicorp/bqschema" }
  }
}
END
.tools/bin/terraform-for-docs -chdir="$work" init -input=false -plugin-dir="$work/mirror" >/dev/null
.tools/bin/terraform-for-docs -chdir="$work" providers schema -json >"$work/schemas.json"

tfplugindocs() {
	.tools/bin/tfplugindocs "$@" --provider-dir "$work/provider" --provider-name bqschema \
		--providers-schema "$work/schemas.json" >"$work/log" 2>&1 || {
		cat "$work/log" >&2
		exit 1
	}
}

# Rendering beside links to the sources keeps docs/ intact when a template fails.
mkdir "$work/provider"
ln -s "$PWD/internal" "$PWD/examples" "$work/provider"
tfplugindocs generate --website-source-dir internal/doctemplates --rendered-provider-name bqschema
go run ./internal/tools/matrix >"$work/matrix.md"
guide=$work/provider/docs/guides/architecture.md
sed -e "/^<!-- conversion matrix -->\$/r $work/matrix.md" -e '/^<!-- conversion matrix -->$/d' "$guide" >"$work/guide.md"
mv "$work/guide.md" "$guide"
tfplugindocs validate

if [ "$1" = write ]; then
	rm -rf docs
	mv "$work/provider/docs" docs
elif ! diff -ru docs "$work/provider/docs"; then
	echo "docs/ is out of date. Run \`make generate\` and commit the result." >&2
	exit 1
fi
