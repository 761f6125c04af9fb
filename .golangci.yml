version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forcetypeassert
    - gocritic
    - intrange
    - lll
    - makezero
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - predeclared
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        framework-only:
          deny:
            - pkg: github.com/hashicorp/terraform-plugin-sdk
              desc: use terraform-plugin-framework and terraform-plugin-testing
        terraform-stays-in-the-provider:
          files: ["**/internal/**", "!**/internal/provider/**", "!$test"]
          deny:
            - pkg: github.com/hashicorp/terraform-plugin
              desc: Terraform types belong in internal/provider
        small-binary:
          files: ["!**/internal/sandbox/**", "!**/internal/bench/**", "!**/*test/**", "!$test"]
          deny:
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/sandbox
              desc: the sandbox is never linked into the provider
            - pkg: cloud.google.com/go/storage
              desc: it slows the start of every command; use google.golang.org/api/storage/v1
        # Imports point down only. Each rule names one layer, and the packages that may import it.
        layer-fronts:
          files: ["**/internal/**", "!**/internal/{provider,cli,bench,tools}/**", "!$test"]
          deny:
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/provider
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/cli
        layer-app:
          files: ["**/internal/**", "!**/internal/{provider,cli,app,bench,tools}/**", "!$test"]
          deny:
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/app
        layer-workflows:
          files: ["**/internal/**", "!**/internal/{provider,cli,app,migrate,load,rows,routine,bench,tools}/**", "!$test"]
          deny:
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/migrate
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/load$
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/rows
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/routine
        layer-engines:
          files: ["**/internal/**", "!**/internal/{provider,cli,app,migrate,load,rows,routine,infer,convert,selectsql,evolve,cast,bench,tools}/**", "!$test"]
          deny:
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/infer
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/convert
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/selectsql
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/evolve
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/cast
        layer-decide:
          files: ["**/internal/**", "!**/internal/{provider,cli,app,migrate,load,rows,routine,infer,convert,selectsql,evolve,cast,decide,bench,tools}/**", "!$test"]
          deny:
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/decide
        layer-formats:
          files: ["**/internal/**", "!**/internal/{provider,cli,app,migrate,load,rows,routine,infer,convert,selectsql,evolve,cast,decide,format,bench,tools}/**", "!$test"]
          deny:
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/format
        layer-io:
          files: ["**/internal/**", "!**/internal/{provider,cli,app,migrate,load,rows,routine,infer,convert,selectsql,evolve,cast,decide,format,bq,gcs,gcp,source,bench,tools}/**", "!$test"]
          deny:
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/bq
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/gcs
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/gcp
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/source
        layer-values:
          files: ["**/internal/**", "!**/internal/{provider,cli,app,migrate,load,rows,routine,infer,convert,selectsql,evolve,cast,decide,format,bq,gcs,gcp,source,profile,value,temporal,bench,tools}/**", "!$test"]
          deny:
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/profile
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/value
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/temporal
        layer-data:
          files: ["**/internal/**", "!**/internal/{provider,cli,app,migrate,load,rows,routine,infer,convert,selectsql,evolve,cast,decide,format,bq,gcs,gcp,source,profile,value,temporal,schema,table,loadconfig,diag,bench,tools}/**", "!$test"]
          deny:
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/schema
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/table
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/loadconfig
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/diag
        sandbox-shares-no-logic:
          files: ["**/internal/sandbox/**", "!$test"]
          allow: [github.com/bqschema/terraform-provider-bqschema/internal/sandbox]
          deny:
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal
          list-mode: lax
        engines-know-no-format:
          files: ["**/internal/{decide,convert,selectsql,evolve,load,app}/**", "!$test"]
          allow: [github.com/bqschema/terraform-provider-bqschema/internal/format/chunk]
          deny:
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/format/
              desc: only infer's registry and the fronts' options name a format
          list-mode: lax
        planning-has-no-io:
          files: ["**/internal/{evolve,cast}/**", "!$test"]
          deny:
            - pkg: github.com/bqschema/terraform-provider-bqschema/internal/bq
            - pkg: net
            - pkg: os
        one-json-library:
          files: ["!$test"]
          deny:
            - pkg: encoding/json
              desc: use github.com/go-json-experiment/json
    lll:
      line-length: 140
    gocritic:
      disabled-checks: [ifElseChain]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [comments, std-error-handling]
    rules:
      - path: _test\.go
        linters: [forcetypeassert, unparam]
      # The sandbox's errors are worded as BigQuery's.
      - path: internal/sandbox/
        text: ST1005
      # This JSON library knows the tag option, and the linter does not.
      - linters: [staticcheck]
        text: "SA5008: .* unknown `embed` tag option"

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
