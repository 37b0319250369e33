version: "2"

run:
  build-tags: [cluster, e2e]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocheckcompilerdirectives
    - godox
    - misspell
    - nilnesserr
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: sync/ uses the clock that is passed in
        - pattern: ^net\.(Dial|Listen|Lookup|Resolve)
          msg: sync/ does no I/O
        - pattern: ^fmt\.(Print|Scan)
          msg: sync/ does no I/O
    depguard:
      rules:
        sync-is-pure:
          files: ["**/sync/**", "!$test"]
          deny:
            - {pkg: os, desc: "sync/ reads neither files nor the environment"}
            - {pkg: io/ioutil, desc: "sync/ does no I/O"}
            - {pkg: syscall, desc: "sync/ does no I/O"}
            - {pkg: net/http, desc: "sync/ does no I/O"}
            - {pkg: log, desc: "sync/ reports through its answer"}
            - {pkg: math/rand, desc: "the same request gets the same answer"}
            - {pkg: crypto/rand, desc: "the same request gets the same answer"}
            - {pkg: github.com/davit-dev/davit/hooks, desc: "hooks/ imports sync/, never the reverse"}
        server-holds-no-client:
          files: ["**/sync/**", "**/hooks/cmd/davit-hooks/**", "**/hooks/internal/server/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: "the server never calls the API server"}
            - {pkg: sigs.k8s.io/controller-runtime, desc: "the server never calls the API server"}
            - {pkg: helm.sh, desc: "Helm runs in Jobs"}
            - {pkg: github.com/minio, desc: "cloud SDKs belong to workers"}
            - {pkg: github.com/aws, desc: "cloud SDKs belong to workers"}
            - {pkg: github.com/Azure, desc: "cloud SDKs belong to workers"}
            - {pkg: cloud.google.com, desc: "cloud SDKs belong to workers"}
            - {pkg: google.golang.org/api, desc: "cloud SDKs belong to workers"}
            - {pkg: gocloud.dev, desc: "cloud SDKs belong to workers"}
            - {pkg: github.com/davit-dev/davit/hooks/internal/cli, desc: "it links the workers"}
            - {pkg: github.com/davit-dev/davit/hooks/internal/jobs, desc: "workers run in Jobs"}
            - {pkg: github.com/davit-dev/davit/hooks/internal/backup, desc: "it links the cloud SDKs"}
            - {pkg: github.com/davit-dev/davit/hooks/internal/install, desc: "the server never calls the API server"}
            - {pkg: github.com/davit-dev/davit/hooks/internal/kube, desc: "the server never calls the API server"}
            - {pkg: github.com/davit-dev/davit/hooks/internal/network, desc: "the server calls nobody"}
            - {pkg: github.com/davit-dev/davit/hooks/internal/s3, desc: "cloud SDKs belong to workers"}
        workers-know-no-commands:
          files: ["**/hooks/internal/jobs/**", "!$test"]
          deny:
            - {pkg: github.com/davit-dev/davit/hooks/internal/cli, desc: "commands call workers, never the reverse"}
            - {pkg: github.com/davit-dev/davit/hooks/internal/server, desc: "workers run in Jobs"}
        libraries-know-no-callers:
          files:
            - "**/hooks/internal/backup/**"
            - "**/hooks/internal/fielddiff/**"
            - "**/hooks/internal/install/**"
            - "**/hooks/internal/kube/**"
            - "**/hooks/internal/leftover/**"
            - "**/hooks/internal/manifest/**"
            - "**/hooks/internal/network/**"
            - "**/hooks/internal/retry/**"
            - "**/hooks/internal/s3/**"
            - "!$test"
          deny:
            - {pkg: github.com/davit-dev/davit/hooks/internal/cli, desc: "these packages serve workers and commands alike"}
            - {pkg: github.com/davit-dev/davit/hooks/internal/jobs, desc: "these packages serve workers and commands alike"}
            - {pkg: github.com/davit-dev/davit/hooks/internal/server, desc: "these packages serve workers and commands alike"}
        one-api-client:
          files: ["**/hooks/internal/**", "!**/hooks/internal/kube/**", "!**/hooks/internal/testing/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go/tools/clientcmd, desc: "get a client from hooks/internal/kube"}
        fakes-stay-in-tests:
          files: ["**/hooks/cmd/**", "**/hooks/internal/**", "!**/hooks/internal/testing/**", "!$test"]
          deny:
            - {pkg: github.com/davit-dev/davit/hooks/internal/testing, desc: "it is for tests and the demo"}
        kinds-stand-alone:
          files: ["**/sync/**", "!**/sync/kinds/kinds.go", "!**/sync/kinds/bootstrap/**", "!$test"]
          deny:
            - {pkg: github.com/davit-dev/davit/sync/kinds, desc: "in sync/, only the list of kinds imports a kind"}
        the-bootstrap-embeds-a-restore:
          files: ["**/sync/kinds/bootstrap/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/davit-dev/davit/sync/kinds/backup
          deny:
            - {pkg: github.com/davit-dev/davit/sync/kinds, desc: "in sync/, only the list of kinds imports a kind"}
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^sync/
      - linters: [forbidigo]
        path: _test\.go$

formatters:
  enable: [gofmt]
