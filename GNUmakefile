# Each target installs the programs it needs under .tools/, by internal/scripts/tools.sh.

FUZZTIME  ?= 30s
PORT      ?= 9050
TESTFLAGS ?=
PKG       ?= ./...

BINARY  := bin/terraform-provider-bqschema$(shell go env GOEXE)
SCRIPTS := internal/scripts
REQUIRE := $(SCRIPTS)/tools.sh
# The link may point to OpenTofu, which the tests detect by its name.
GO_TEST := TF_ACC_TERRAFORM_PATH="$${TF_ACC_TERRAFORM_PATH:-$$(readlink .tools/bin/terraform)}" go test

export PATH := $(CURDIR)/.tools/bin:$(PATH)

# Nothing here depends on the user's own Terraform settings.
export TF_CLI_CONFIG_FILE := /dev/null
export CHECKPOINT_DISABLE := 1
unexport TF_CLI_ARGS TF_CLI_ARGS_init TF_CLI_ARGS_plan TF_CLI_ARGS_apply
unexport TF_DATA_DIR TF_PLUGIN_CACHE_DIR TF_REATTACH_PROVIDERS TF_WORKSPACE

.PHONY: help demo build install test testacc test-tools sandbox lint fmt generate check-docs bench bench-plan fuzz snapshot

help: ## List the targets
	@awk -F':.*## ' '/^[a-z-]+:.*## / { printf "  %-11s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: build ## Plan the quick start, with no credentials or network
	@$(REQUIRE) terraform
	@$(SCRIPTS)/demo.sh $(BINARY) examples/quickstart

build: ## Build bin/terraform-provider-bqschema
	go build -o $(BINARY) .

install: ## Install the provider for Terraform and OpenTofu, and the bqschema command
	@$(SCRIPTS)/install.sh $(VERSION)

test: test-tools ## Run every test, the Terraform ones included (PKG and TESTFLAGS select some)
	BQSCHEMA_TEST_PROJECT= $(GO_TEST) -timeout 60m $(TESTFLAGS) $(PKG)

testacc: ## Run the acceptance tests on the real project named in BQSCHEMA_TEST_PROJECT
	@test -n "$(BQSCHEMA_TEST_PROJECT)" || \
		{ echo "Set BQSCHEMA_TEST_PROJECT to a Google Cloud project in which the tests may create datasets." >&2; exit 1; }
	@$(MAKE) --no-print-directory test-tools
	TF_ACC=1 $(GO_TEST) -json -count 1 -timeout 120m $(TESTFLAGS) ./internal/provider/... | \
		go run ./internal/tools/assumptions docs/guides/bigquery-assumptions.md

test-tools:
	@$(REQUIRE) terraform tofu terraform-provider-google npm

sandbox: ## Serve a local BigQuery at http://127.0.0.1:$PORT/bigquery/v2/
	@$(REQUIRE) npm
	PORT=$(PORT) go run ./internal/sandbox/cmd/sandbox

lint: ## Run go vet and golangci-lint
	@$(REQUIRE) golangci-lint
	go vet $(PKG)
	.tools/bin/golangci-lint run $(PKG)

fmt: ## Format the Go code and the examples
	@$(REQUIRE) golangci-lint terraform
	.tools/bin/golangci-lint fmt
	.tools/bin/terraform fmt -recursive examples

generate: build ## Write docs/ from the schemas, the examples and internal/doctemplates
	@$(REQUIRE) terraform-for-docs tfplugindocs
	@$(SCRIPTS)/docs.sh write $(BINARY)

check-docs: build ## Fail unless docs/ is what `make generate` writes
	@$(REQUIRE) terraform-for-docs tfplugindocs
	@$(SCRIPTS)/docs.sh check $(BINARY)

bench: build ## Benchmark the command against Polars, DuckDB and PyArrow (BENCHFLAGS are passed on)
	@$(REQUIRE) peers terraform
	go run ./internal/bench $(BENCHFLAGS)

bench-plan: ## Benchmark terraform plan against hashicorp/google, and on 1,000 and 10,000 columns
	@$(REQUIRE) terraform terraform-provider-google
	BQSCHEMA_TEST_PROJECT= $(GO_TEST) -run '^$$' -bench TablePlan -benchtime 5x -timeout 30m $(TESTFLAGS) ./internal/provider

fuzz: ## Run every fuzz target for FUZZTIME each
	@grep -rE --include='*_test.go' -o '^func Fuzz[A-Za-z0-9_]*' internal | sort | \
	while IFS=: read -r file match; do \
		echo "$${file%/*}: $${match#func }"; \
		go test -run '^$$' -fuzz "^$${match#func }\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 1s $(TESTFLAGS) "./$${file%/*}" </dev/null || exit; \
	done

snapshot: ## Build unsigned release archives for every platform in dist/
	@$(REQUIRE) goreleaser
	.tools/bin/goreleaser release --snapshot --clean --skip=sign
