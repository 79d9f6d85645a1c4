version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, forbidigo, misspell, modernize, nolintlint, unconvert, usestdlibvars]
  settings:
    forbidigo:
      forbid:
        - pattern: ^time\.(Now|Since|Until|After|Sleep)$
          msg: decisions read time from events
    depguard:
      rules:
        pure:
          files: ["**/internal/session/*.go", "**/plugins/strategy/**", "!$test"]
          deny:
            - {pkg: os, desc: decisions do no I/O}
            - {pkg: net, desc: decisions do no I/O}
            - {pkg: crypto/rand, desc: decisions draw on the logged seed}
            - {pkg: github.com/nats-io, desc: decisions do no I/O}
        format:
          files: ["**/pkg/events/*.go", "!$test"]
          deny:
            - {pkg: github.com/reel/reel, desc: the stored format depends on nothing else}
        plugins:
          files: ["**/plugins/*/*/**", "!$test"]
          deny:
            - {pkg: github.com/reel/reel/internal, desc: built-ins use the public contracts}
            - {pkg: github.com/reel/reel/services, desc: built-ins use the public contracts}
            - {pkg: github.com/reel/reel/plugins, desc: plugins never import each other}
        services:
          files: ["**/services/**", "!$test"]
          deny:
            - {pkg: github.com/reel/reel/services, desc: services talk only over NATS}
            - {pkg: github.com/reel/reel/plugins, desc: factories are passed in}
        core:
          files: ["**/internal/**", "**/pkg/**", "!**/internal/node/**", "!**/pkg/cli/**", "!**/pkg/reeltest/**", "!$test"]
          deny:
            - {pkg: github.com/reel/reel/services, desc: only internal/node and pkg/cli and pkg/reeltest assemble services}
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^(internal/session|plugins/strategy)/
      - linters: [forbidigo]
        path: _test\.go$
formatters:
  enable: [gofmt]
run:
  allow-parallel-runners: true
