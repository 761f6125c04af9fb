# Builds a release in the layout that the Terraform and OpenTofu registries expect.
version: 2
project_name: terraform-provider-bqschema

builds:
  - env: [CGO_ENABLED=0]
    mod_timestamp: "{{ .CommitTimestamp }}"
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    binary: "{{ .ProjectName }}_v{{ .Version }}"
    targets:
      - darwin_amd64
      - darwin_arm64
      - freebsd_386
      - freebsd_amd64
      - freebsd_arm_6
      - freebsd_arm64
      - linux_386
      - linux_amd64
      - linux_arm_6
      - linux_arm64
      - windows_386
      - windows_amd64
      - windows_arm64

archives:
  - formats: [zip]
    name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"

checksum:
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
  algorithm: sha256
  extra_files: &manifest
    - glob: terraform-registry-manifest.json
      name_template: "{{ .ProjectName }}_{{ .Version }}_manifest.json"

signs:
  - artifacts: checksum
    args: [--batch, --local-user, "{{ .Env.GPG_FINGERPRINT }}", --output, "${signature}", --detach-sign, "${artifact}"]

release:
  extra_files: *manifest

# Terraform passes over a version with a suffix unless it is asked for by name.
snapshot:
  version_template: "{{ incpatch .Version }}"

changelog:
  disable: true
