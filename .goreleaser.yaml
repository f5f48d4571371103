version: 2
project_name: hooks

builds:
  - main: ./cmd/hooks
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    # Go itself stamps the tag and the commit, which "hooks version" reads.
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, CHANGELOG.md, hooks.schema.json, docs/*]

checksum:
  name_template: checksums.txt

snapshot:
  version_template: '{{ if eq .Summary .Tag }}{{ .Version }}{{ else }}{{ .Version }}-{{ .ShortCommit }}{{ end }}'
