#!/bin/sh
# Usage: tools.sh NAME...
#
# Makes each named tool available as .tools/bin/NAME, or reports why it cannot and
# fails. What has to be installed goes to .tools/PACKAGE-VERSION.
set -eu

terraform_version=1.15.5
opentofu_version=1.11.5
google_provider_version=7.33.0
nodejs_version=26.10.0
golangci_lint_version=2.12.2
goreleaser_version=2.11.2
tfplugindocs_version=0.25.0
hc_install_version=0.9.4
peers="polars=1.44.2 python-duckdb=1.5.1 pyarrow=25.0.0 pandas=3.0.6 openpyxl=3.1.5 fastexcel=0.18.0"

tools=$(cd "$(dirname "$0")/../.." && mkdir -p .tools/bin && cd .tools && pwd -P)
export CHECKPOINT_DISABLE=1 TF_CLI_CONFIG_FILE=/dev/null

fail() {
	printf '%s\n' "$@" >&2
	exit 1
}

# find_on_path prints the user's own copy of a program, skipping our links.
find_on_path() (
	IFS=:
	for dir in $PATH; do
		if [ -x "$dir/$1" ] && [ "$(cd "$dir" && pwd -P)" != "$tools/bin" ]; then
			echo "$(cd "$dir" && pwd)/$1"
			exit 0
		fi
	done
	exit 1
)

# find_recent_on_path PROGRAM MINOR is find_on_path for Terraform or OpenTofu 1.MINOR and later.
find_recent_on_path() {
	program=$(find_on_path "$1") || return 1
	minor=$("$program" version | sed -n '1s/^[A-Za-z]* v1\.\([0-9]*\).*/\1/p')
	[ "${minor:-0}" -ge "$2" ] && echo "$program"
}

link() {
	[ "$(readlink "$tools/bin/$1")" = "$2" ] || ln -sf "$2" "$tools/bin/$1"
}

# run_once DIR COMMAND... fills DIR by running COMMAND, unless an earlier run
# finished doing so. The marker is written last, so an interrupted run is redone.
run_once() {
	dir=$1
	shift
	[ ! -e "$dir/.complete" ] || return 0
	rm -rf "$dir"
	echo "Installing ${dir##*/} under .tools/" >&2
	"$@" >&2 && touch "$dir/.complete"
}

conda=$(find_on_path micromamba || find_on_path mamba || find_on_path conda || true)

conda_create() {
	"$conda" create --quiet --yes --override-channels --channel conda-forge --prefix "$@" >/dev/null
}

# install_from_conda PACKAGE VERSION installs to $home.
install_from_conda() {
	home=$tools/$1-$2
	[ -e "$home/.complete" ] || { [ -n "$conda" ] && run_once "$home" conda_create "$home" "$1=$2"; }
}

# install_from_go PACKAGE VERSION IMPORT_PATH compiles to $home/bin.
install_from_go() {
	home=$tools/$1-$2
	run_once "$home" env GOBIN="$home/bin" go install "$3@v$2"
}

# download_terraform downloads HashiCorp's own release, whose signature hc-install checks.
download_terraform() {
	mkdir -p "$1/bin" &&
		go run "github.com/hashicorp/hc-install/cmd/hc-install@v$hc_install_version" \
			install -version "$terraform_version" -path "$1/bin" terraform
}

# link_terraform NAME MINOR links Terraform, or else OpenTofu, of version 1.MINOR or later.
link_terraform() {
	if found=$(find_recent_on_path terraform "$2" || find_recent_on_path tofu "$2"); then
		link "$1" "$found"
	elif install_from_conda terraform $terraform_version || run_once "$home" download_terraform "$home"; then
		link "$1" "$home/bin/terraform"
	else
		cannot_install "Terraform or OpenTofu 1.$2 or later"
	fi
}

# download_google_provider has Terraform fetch it, to the path where the conda package puts it.
download_google_provider() {
	mkdir -p "$1" || return
	cat >"$1/main.tf" <<-END
		terraform {
		  required_providers {
		    google = { source = "registry.terraform.io/hashicorp/google", version = "$google_provider_version" }
		  }
		}
	END
	"$tools/bin/terraform" -chdir="$1" init -input=false && mv "$1/.terraform/providers" "$1/plugins"
}

cannot_install() {
	fail "This target needs $1, which is not on PATH and could not be installed." \
		"Install it, or install micromamba, mamba or conda so that it can be installed from conda-forge."
}

require_tool() {
	case $1 in
	terraform)
		link_terraform terraform 8
		;;
	terraform-for-docs)
		# Older versions leave resource identities out of the schemas that they print.
		link_terraform terraform-for-docs 12
		;;
	tofu)
		if found=$(find_recent_on_path tofu 10); then
			link tofu "$found"
		else
			install_from_conda opentofu $opentofu_version || cannot_install "OpenTofu 1.10 or later"
			link tofu "$home/bin/tofu"
		fi
		;;
	terraform-provider-google)
		install_from_conda terraform-provider-google $google_provider_version ||
			{ require_tool terraform && home=$tools/$1-$google_provider_version && run_once "$home" download_google_provider "$home"; } ||
			fail "This target needs the provider hashicorp/google $google_provider_version, and neither conda-forge nor \`terraform init\` could fetch it."
		link "$1" "$(find "$home/plugins" -type f -name "$1*")"
		;;
	npm)
		if found=$(find_on_path npm); then
			link npm "$found"
		else
			install_from_conda nodejs $nodejs_version || cannot_install "npm (part of Node.js), to install the sandbox's SQL engine"
			link npm "$home/bin/npm"
			link node "$home/bin/node"
		fi
		;;
	golangci-lint)
		install_from_conda "$1" $golangci_lint_version ||
			install_from_go "$1" $golangci_lint_version github.com/golangci/golangci-lint/v2/cmd/golangci-lint
		link "$1" "$home/bin/$1"
		;;
	goreleaser)
		install_from_conda "$1" $goreleaser_version || install_from_go "$1" $goreleaser_version github.com/goreleaser/goreleaser/v2
		link "$1" "$home/bin/$1"
		;;
	tfplugindocs)
		install_from_go "$1" $tfplugindocs_version github.com/hashicorp/terraform-plugin-docs/cmd/tfplugindocs
		link "$1" "$home/bin/$1"
		;;
	peers)
		[ -n "$conda" ] || [ -e "$tools/peers/.complete" ] ||
			fail "The benchmark installs Polars, DuckDB and PyArrow from conda-forge. Install micromamba, mamba or conda."
		# shellcheck disable=SC2086 # one argument per package
		run_once "$tools/peers" conda_create "$tools/peers" $peers
		;;
	*)
		fail "tools.sh: no such tool: $1"
		;;
	esac
}

for name; do
	require_tool "$name"
done
