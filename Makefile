IMAGE ?= davit:dev
VERSION ?= $(shell git describe --tags --always 2>/dev/null || echo dev)
KUBECTL ?= kubectl
# Narrows the cluster tiers, as in `make e2e RUN=Bucket STRATEGIES=dynamic-apply`.
RUN ?= .
STRATEGIES ?= dynamic-apply server-side-apply
# Puts an image archive into the cluster. The default goes by the names that kind and k3d give their contexts.
CONTEXT = $(shell $(KUBECTL) config current-context)
LOAD ?= $(or \
	$(patsubst kind-%,kind load image-archive --name %,$(filter kind-%,$(CONTEXT))), \
	$(patsubst k3d-%,k3d image import --cluster %,$(filter k3d-%,$(CONTEXT))), \
	$(error The context "$(CONTEXT)" is not of kind or k3d. Set LOAD to a command that puts an image archive into \
		the cluster, or set PUSH=1 and an IMAGE that the cluster can pull))
# A copy of the folder manifests/production of Metacontroller, to use in place of a download.
METACONTROLLER_MANIFESTS ?=
TEST_OPERATOR_IMAGE ?= davit-testoperator:dev
# What the tests with pods install first. `SETUP=` tests the cluster as it is.
SETUP ?= load load-test-images metacontroller deploy restart
# The commit of the latest release. After changing it, run `make record-release`.
RELEASE ?= b703f93
# An upgrade from this commit restarts some pods once; see docs/changelog.md.
FIRST_RELEASE := 0f33584
# A mirror of upstream's files, for the deployed server and for the targets upstream and crd-mirror. `off` turns downloads off.
CRD_MIRROR ?=
# Releases for those two targets, as in v3.3.0. Empty means the present default.
ARGOCD_VERSION ?=
ROLLOUTS_VERSION ?=
UPSTREAM = go run ./hooks/tools/upstream -mirror '$(CRD_MIRROR)' -argocd '$(ARGOCD_VERSION)' -rollouts '$(ROLLOUTS_VERSION)'
FAULTS ?= 200
FUZZTIME ?= 1m

# Tools are pinned here and run through `go run`, so they stay out of go.mod.
CONTROLLER_GEN ?= go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.22.0
GOLANGCI_LINT ?= go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
ACTIONLINT ?= go run github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
CYCLONEDX ?= go run github.com/CycloneDX/cyclonedx-gomod/cmd/cyclonedx-gomod@v1.10.0

export CGO_ENABLED := 0
export GOFLAGS += -trimpath
export KUBECTL TEST_OPERATOR_IMAGE

# The steps of SETUP and of a release depend on their order.
.NOTPARALLEL:

.PHONY: help build demo test test-race test-cluster smoke e2e e2e-upgrade chaos fuzz bench bench-fleet lint generate verify record-release
.PHONY: upstream crd-mirror image load load-test-images dist sbom release metacontroller deploy restart undeploy quickstart quickstart-clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-17s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build davit and davit-hooks into bin/
	go build -tags nomsgpack -ldflags '-X github.com/davit-dev/davit/hooks/internal/version.release=$(VERSION)' -o bin/ ./hooks/cmd/...

demo: ## Back up and restore a sample Argo CD with the real server and workers, and no cluster
	@go build -o bin/ ./hooks/cmd/...
	@go run ./hooks/tools/demo bin

quickstart: ## Take the cluster of KUBECONFIG to a Ready Bucket and a verified backup; asks first, unless YES=1
	@hooks/tools/cluster/quickstart

quickstart-clean: ## Remove what quickstart installed, and nothing else; asks first, unless YES=1
	@hooks/tools/cluster/quickstart-clean

test: ## Run the tests that need only Go
	go test $(TESTFLAGS) ./...

test-race: ## Run the tests of the server and of the restore under the race detector, which needs a C compiler
	CGO_ENABLED=1 go test $(TESTFLAGS) -race -skip Propert ./hooks/internal/server ./hooks/internal/jobs/backup/restore

test-cluster: ## Test against the API server of KUBECONFIG, which must be one that you can throw away
	go test $(TESTFLAGS) -count=1 -timeout=30m -tags cluster -run '$(RUN)' ./hooks/e2e ./hooks/internal/jobs/bucket

smoke: $(SETUP) ## Install davit in the throw-away cluster of KUBECONFIG, and take each kind once through its life
	go test $(TESTFLAGS) -count=1 -timeout=30m -parallel=4 -tags e2e -run '^TestSmoke$$' ./hooks/e2e

e2e: $(SETUP) ## Install davit in the throw-away cluster of KUBECONFIG, and test all that each kind does there
	set -e; for strategy in $(STRATEGIES); do \
		APPLY_STRATEGY=$$strategy go test $(TESTFLAGS) -count=1 -timeout=120m -tags e2e -run '$(RUN)' ./hooks/e2e; \
	done

e2e-upgrade: $(filter-out load deploy restart,$(SETUP)) ## Settle every kind under the commit FROM, upgrade to this tree, and see that only the listed pods restart
	@test -n '$(FROM)' || { echo 'Name the older commit: make e2e-upgrade FROM=<commit>'; exit 1; }
	set -e; older=$$(mktemp -d); trap 'rm -rf "$$older"' EXIT; git archive '$(FROM)' | tar -x -C "$$older"; \
	if git merge-base --is-ancestor '$(FROM)' $(FIRST_RELEASE); then export UPGRADE_FROM_FIRST_RELEASE=1; fi; \
	export UPGRADE_FROM_DIR=$$older UPGRADE_FROM_IMAGE=davit:from-$$$$ UPGRADE_TO_IMAGE=davit:to-$$$$; \
	$(MAKE) -C "$$older" image PUSH= IMAGE=$$UPGRADE_FROM_IMAGE VERSION=from; $(LOAD) "$$older/bin/davit.tar"; \
	$(MAKE) image PUSH= IMAGE=$$UPGRADE_TO_IMAGE; $(LOAD) bin/davit.tar; \
	$(MAKE) -C "$$older" deploy IMAGE=$$UPGRADE_FROM_IMAGE; \
	go test -v -count=1 -timeout=60m -tags e2e -run '^TestUpgrade$$' ./hooks/e2e

chaos: $(SETUP) ## Cause FAULTS faults, chosen by SEED, while parents of all kinds come and go
	FAULTS=$(FAULTS) go test -v -count=1 -timeout=90m -tags e2e -run '^TestChaos$$' ./hooks/e2e

# The seeds are large, and shrinking each new input would take all the time.
fuzz: ## Run each fuzz test for FUZZTIME
	set -e; grep -rEo --include='*_test.go' '^func Fuzz[A-Za-z]*' hooks sync | while IFS=': ' read -r file _ name; do \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime=$(FUZZTIME) -fuzzminimizetime=1x "./$$(dirname "$$file")"; \
	done

bench: ## Measure one sync of each kind
	go test -run '^$$' -bench '$(RUN)' -count=5 ./hooks/internal/server

bench-fleet: ## Measure fleets and backups against the binaries PEER and ARGOCD, in a cluster with no pods
	go test -run '^$$' -bench '$(RUN)' -benchtime=1x -timeout=0 -tags cluster ./hooks/e2e

lint: ## Run go vet, golangci-lint and actionlint
	go vet -tags cluster,e2e ./...
	$(GOLANGCI_LINT) run ./...
	$(ACTIONLINT) .github/workflows/*.yaml

generate: ## Write the CRDs, the CompositeControllers and the reference
	rm -f manifests/crds/*.yaml manifests/controllers/*.yaml
	$(CONTROLLER_GEN) crd paths=./sync/api/... output:crd:dir=manifests/crds
	go run ./hooks/tools/generate

verify: ## Fail if a generated file is stale, or a CRD breaks with the RELEASE
	@set -e; copy=$$(mktemp -d); trap 'rm -rf "$$copy"' EXIT; \
	cp -R Makefile go.mod go.sum docs hooks manifests sync "$$copy"; \
	$(MAKE) -s -C "$$copy" generate; \
	for dir in docs hooks manifests; do diff -r "$$dir" "$$copy/$$dir" || { echo 'Stale files: run `make generate`.'; exit 1; }; done
	go run ./hooks/tools/compat

record-release: ## Record what the CRDs of the RELEASE allow, for verify
	@set -e; older=$$(mktemp -d); trap 'rm -rf "$$older"' EXIT; git archive '$(RELEASE)' manifests/crds | tar -x -C "$$older"; \
	go run ./hooks/tools/compat -record "$$older/manifests/crds" >hooks/tools/compat/released.json

upstream: ## Make ARGOCD_VERSION and ROLLOUTS_VERSION the defaults, with their checksums and their redis
	$(UPSTREAM)
	$(MAKE) generate
	go test ./hooks/internal/server -run Fixtures -update

crd-mirror: ## Copy the CRDs of ARGOCD_VERSION and ROLLOUTS_VERSION into bin/crd-mirror, for a web server to serve
	$(UPSTREAM) -save bin/crd-mirror

image: ## Build IMAGE with no Docker engine: to bin/davit.tar, or with PUSH=1 to its registry
	@mkdir -p bin
	go run ./hooks/tools/image --name '$(IMAGE)' --version '$(VERSION)' $(if $(PLATFORMS),--platforms '$(PLATFORMS)') $(if $(PUSH),--push,--tar bin/davit.tar)

load: image ## Build IMAGE and put it into the cluster with LOAD, or with PUSH=1 into its registry
	$(if $(PUSH),,$(LOAD) bin/davit.tar)

load-test-images: ## Do the same for the operator that the tests install
	go run ./hooks/tools/image --name '$(TEST_OPERATOR_IMAGE)' --program ./hooks/e2e/testoperator $(if $(PUSH),--push,--tar bin/testoperator.tar)
	$(if $(PUSH),,$(LOAD) bin/testoperator.tar)

dist: ## Build the release files into dist/
	go run ./hooks/tools/dist --version '$(VERSION)' --image '$(IMAGE)' --out dist

sbom: dist ## Build the release files, and add a CycloneDX list of the Go modules in them
	$(CYCLONEDX) mod -json -output 'dist/davit_$(VERSION)_sbom.cdx.json'
	cd dist && sha256sum 'davit_$(VERSION)_sbom.cdx.json' >>checksums.txt

release: sbom ## Publish the tag VERSION: IMAGE, the chart to the OCI registry CHARTS, and dist/ to GitHub
	@test -n '$(CHARTS)' || { echo 'Name a registry for the chart: make release CHARTS=oci://registry.example.com/charts'; exit 1; }
	$(MAKE) image PUSH=1 PLATFORMS=linux/amd64,linux/arm64
	helm push 'dist/davit-$(VERSION:v%=%).tgz' '$(CHARTS)'
	cd dist && gh release create '$(VERSION)' --verify-tag --generate-notes checksums.txt $$(awk '{print $$2}' checksums.txt)

metacontroller: ## Install the tuned Metacontroller in the cluster of KUBECONFIG, unless it has one
	@hooks/tools/cluster/metacontroller

deploy: ## Install davit with IMAGE in the cluster of KUBECONFIG, and wait for it
	@$(KUBECTL) get crd compositecontrollers.metacontroller.k8s.io >/dev/null || { echo 'Install Metacontroller first: run `make metacontroller`, or see docs/install.md.'; exit 1; }
	$(KUBECTL) apply --server-side --force-conflicts -f manifests/crds
	$(KUBECTL) wait --for=condition=Established --timeout=60s -f manifests/crds
	$(KUBECTL) kustomize manifests/deploy | sed 's|davit:dev|$(IMAGE)|' | $(KUBECTL) apply -f -
	$(if $(CRD_MIRROR),$(KUBECTL) -n davit-system set env deployment/davit-hooks DAVIT_CRD_MIRROR='$(CRD_MIRROR)')
	$(KUBECTL) -n davit-system rollout status deployment/davit-hooks --timeout=180s
	$(KUBECTL) apply -f manifests/controllers

restart: ## Restart the server, so that it runs an image that was loaded again under the same name
	$(KUBECTL) -n davit-system rollout restart deployment/davit-hooks
	$(KUBECTL) -n davit-system rollout status deployment/davit-hooks --timeout=180s

undeploy: ## Remove the server and its controllers; keep CRDs, guards, the namespace and all that parents run
	$(KUBECTL) delete --ignore-not-found -f manifests/controllers
	$(KUBECTL) delete --ignore-not-found -k manifests/deploy -l 'app.kubernetes.io/component notin (namespace,admission)'
