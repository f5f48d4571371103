version: "2"
run:
  build-tags: [integration, soak]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    lll:
      line-length: 120
      tab-width: 4
    # Each rule has the folders of the one before it, and adds those of the next layer.
    depguard:
      rules:
        leaves:
          files: ["**/internal/filetime/**", "**/internal/kind/**", "**/internal/loop/**", "**/internal/mcpwire/**", "**/internal/rawjson/**", "**/internal/text/**", "**/internal/verdict/**", "!$test"]
          deny:
            - {pkg: github.com/hooks/hooks/internal/tool, desc: imports point down}
            - {pkg: github.com/hooks/hooks/internal/secret, desc: imports point down}
        tool-and-secret:
          files: ["**/internal/filetime/**", "**/internal/kind/**", "**/internal/loop/**", "**/internal/mcpwire/**", "**/internal/rawjson/**", "**/internal/text/**", "**/internal/verdict/**", "**/internal/tool/**", "**/internal/secret/**", "!$test"]
          deny:
            - {pkg: github.com/hooks/hooks/internal/state, desc: imports point down}
        state:
          files: ["**/internal/filetime/**", "**/internal/kind/**", "**/internal/loop/**", "**/internal/mcpwire/**", "**/internal/rawjson/**", "**/internal/text/**", "**/internal/verdict/**", "**/internal/tool/**", "**/internal/secret/**", "**/internal/state/**", "!$test"]
          deny:
            - {pkg: github.com/hooks/hooks/internal/policy, desc: imports point down}
        policy:
          files: ["**/internal/filetime/**", "**/internal/kind/**", "**/internal/loop/**", "**/internal/mcpwire/**", "**/internal/rawjson/**", "**/internal/text/**", "**/internal/verdict/**", "**/internal/tool/**", "**/internal/secret/**", "**/internal/state/**", "**/internal/policy/**", "!$test"]
          deny:
            - {pkg: github.com/hooks/hooks/internal/runner, desc: imports point down}
            - {pkg: github.com/hooks/hooks/internal/config, desc: imports point down}
        config:
          files: ["**/internal/config/**", "!$test"]
          deny:
            - {pkg: github.com/hooks/hooks/internal/runner/external, desc: imports point down}
        mechanisms:
          files: ["**/internal/filetime/**", "**/internal/kind/**", "**/internal/loop/**", "**/internal/mcpwire/**", "**/internal/rawjson/**", "**/internal/text/**", "**/internal/verdict/**", "**/internal/tool/**", "**/internal/secret/**", "**/internal/state/**", "**/internal/policy/**", "**/internal/runner/**", "**/internal/config/**", "!$test"]
          deny:
            - {pkg: github.com/hooks/hooks$, desc: a mechanism knows no Registry}
            - {pkg: github.com/hooks/hooks/internal/cli, desc: a mechanism knows no Registry}
            - {pkg: github.com/hooks/hooks/agents, desc: a mechanism knows no Registry}
            - {pkg: github.com/hooks/hooks/admin, desc: a mechanism knows no Registry}
            - {pkg: github.com/hooks/hooks/hookstest, desc: a mechanism knows no Registry}
            - {pkg: github.com/hooks/hooks/contrib, desc: a mechanism knows no Registry}
        root:
          files: ["${config-path}/*.go", "!$test"]
          deny:
            - {pkg: github.com/hooks/hooks/internal/cli, desc: the root knows no companion}
            - {pkg: github.com/hooks/hooks/agents, desc: the root knows no companion}
            - {pkg: github.com/hooks/hooks/admin, desc: the root knows no companion}
            - {pkg: github.com/hooks/hooks/hookstest, desc: the root knows no companion}
            - {pkg: github.com/hooks/hooks/contrib, desc: the root knows no companion}
        product:
          files: ["$all", "!**/internal/test/**", "!**/internal/pgtest/**", "!$test"]
          deny:
            - {pkg: github.com/hooks/hooks/internal/test, desc: it is for tests}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [lll], path: _test\.go} # a row of a table reads best on one line
      - {linters: [staticcheck], path: _test\.go, text: 'SA1019: .*SEP-2577'} # servers still sample and log, so that is masked
      - {linters: [lll], source: '`(help|arg|cmd|default|enum|short|name|placeholder):"'} # a struct tag cannot be wrapped
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
