NAME     := function-workspace-defaults
VERSION  ?= $(shell git describe --tags --dirty --match 'v*' 2>/dev/null || echo v0.0.0-dev)
ARCHES   ?= amd64 arm64
FUZZTIME ?= 1m
E2E      ?= ./test/e2e/... ./test/node
OUT      := _output

SHELL       := bash
.SHELLFLAGS := -euo pipefail -c

# The race detector needs a C compiler, and a second build of everything.
RACE ?= $(if $(filter true,$(CI)),-race)

# The Dockerfile builds with the same flags.
BUILD := CGO_ENABLED=0 go build -trimpath -ldflags='-s -w -X main.version=$(VERSION)'
TAGS  := bench,e2e,render

# $(call tool,NAME) runs a pinned tool, and gets it first if need be.
GET  := $(CURDIR)/test/tools/get
tool  = tool=$$($(GET) $1); "$$tool"

# Our image, in whichever registry the examples name it.
example_image := [a-z0-9._:/-]+/$(NAME):[A-Za-z0-9._-]+

input_crd = $(call tool,controller-gen) crd paths=./internal/policy/v1beta1 output:crd:dir=$1

.PHONY: help build test lint fmt generate verify render-crossplane render-kratix render render-update xpkg push examples dist sbom upstream e2e bench fuzz clean

help: ## List the targets
	@awk -F':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-18s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build a static binary in _output/bin
	$(BUILD) -o $(OUT)/bin/$(NAME) .

test: ## Run the tests that need only Go
	$(if $(RACE),CGO_ENABLED=1) go test $(RACE) -vet=off -timeout 30m ./...

lint: ## Run the linters, and check that go.mod and generated files are current
	go vet -tags $(TAGS) ./...
	$(call tool,golangci-lint) run ./...
	go vet -C test/tools/image ./...
	cd test/tools/image; $(call tool,golangci-lint) run ./...
	go vet -C test/e2e/admission/v1types ./...
	cd test/e2e/admission/v1types; $(call tool,golangci-lint) run ./...
	$(call tool,shellcheck) .ci/run example/render example/argocd/install/generate test/tools/get test/upstream/get
	$(call tool,actionlint) .github/workflows/*.yaml
	go mod tidy -diff
	go mod tidy -C test/tools/image -diff
	go mod tidy -C test/e2e/admission/v1types -diff
	rm -rf $(OUT)/input
	$(call input_crd,$(OUT)/input)
	diff -ru package/input $(OUT)/input || { echo 'package/input is out of date: run make generate' >&2; exit 1; }

fmt: ## Format the Go code
	$(call tool,golangci-lint) fmt ./...

generate: ## Generate the input CRD from the policy's Go types
	$(call input_crd,package/input)

verify: upstream lint test render xpkg e2e ## Run everything that CI runs

render-crossplane: ## Render the Composition in EXAMPLE without Docker
	@example/render $(or $(EXAMPLE),example/crossplane) $(FLAGS)

render-kratix: ## Run the Promise in EXAMPLE on its sample request, without Kratix
	@example/render $(or $(EXAMPLE),example/kratix) $(FLAGS)

render: ## Run the examples through Crossplane, kustomize and Helm, and compare with expected.yaml
	@$(GET) crossplane crossplane-core function-environment-configs function-go-templating kustomize helm helm3 yq >/dev/null
	go test -tags render -count=1 -timeout 15m ./test/render $(ARGS)

render-update: ## Rewrite each example's expected.yaml
	$(MAKE) render ARGS=-update

xpkg: $(ARCHES:%=xpkg-%) ## Build a Crossplane package for each of ARCHES in _output/xpkg, without Docker

xpkg-%:
	GOOS=linux GOARCH=$* $(BUILD) -o $(OUT)/linux_$*/$(NAME) .
	go run -C test/tools/image . -arch $* -binary $(abspath $(OUT))/linux_$*/$(NAME) -version $(VERSION) -o $(abspath $(OUT))/linux_$*/image.tar
	mkdir -p $(OUT)/xpkg
	$(call tool,crossplane) xpkg build --package-root package --embed-runtime-image-tarball $(OUT)/linux_$*/image.tar --package-file $(OUT)/xpkg/$(NAME)-$*.xpkg

push: xpkg ## Push the packages as one multi-arch image, REPOSITORY:VERSION
	$(call tool,crossplane) xpkg push $(ARCHES:%=--package-files $(OUT)/xpkg/$(NAME)-%.xpkg) $(REPOSITORY):$(VERSION)

examples: ## Name the image REPOSITORY:VERSION in the examples
	grep -rlE '$(example_image)' example | IMAGE='$(REPOSITORY):$(VERSION)' xargs perl -pi -e 's{$(example_image)}{$$ENV{IMAGE}}'

ifneq ($(filter push examples,$(MAKECMDGOALS)),)
ifeq ($(REPOSITORY),)
$(error name your image, as in: make push REPOSITORY=registry.example.com/platform/$(NAME))
endif
endif

dist: ## Build the command line for Linux and macOS in _output/dist, with checksums
	rm -rf $(OUT)/dist
	for os in linux darwin; do for arch in $(ARCHES); do \
		GOOS=$$os GOARCH=$$arch $(BUILD) -o $(OUT)/dist/$(NAME)_$${os}_$$arch .; \
	done; done
	cd $(OUT)/dist; shasum -a 256 $(NAME)_* >SHA256SUMS

sbom: dist ## Add an SPDX bill of materials for each binary in _output/dist, and its checksum
	syft=$$($(GET) syft); cd $(OUT)/dist; for binary in $(NAME)_*; do \
		SYFT_CHECK_FOR_APP_UPDATE=false "$$syft" scan --quiet --source-name $(NAME) --source-version $(VERSION) --output "spdx-json=$$binary.spdx.json" "file:$$binary"; \
	done
	cd $(OUT)/dist; shasum -a 256 $(NAME)_* >SHA256SUMS

upstream: ## Download the CRDs and samples of other projects that the tests read
	[ -d ../shared/upstream ] || test/upstream/get

e2e: upstream build ## Test against a real node, control plane, Crossplane, Karpenter and Prometheus
	@$(GET) busybox etcd kubelet containerd containerd-shim-runc-v2 crane crossplane crossplane-core crossplane-crds function-go-templating karpenter prometheus promtool provider-kubernetes provider-kubernetes-crds yq >/dev/null
	@# The tests run without a network, so every module must be here first.
	go mod download
	go mod graph >/dev/null
	go mod download -C test/tools/image
	@# A package's tests mostly wait, so many run at once. Packages take turns, or they starve each other into timeouts.
	PRODUCT_BINARY=$${PRODUCT_BINARY:-$(abspath $(OUT))/bin/$(NAME)} go test -tags e2e -vet=off -count=1 -p 1 -parallel 16 -timeout 45m $(E2E) $(ARGS)

bench: build ## Measure against a do-nothing function, function-go-templating and yq, and print ratios
	@$(GET) function-go-templating yq >/dev/null
	PRODUCT_BINARY=$(abspath $(OUT))/bin/$(NAME) go test -C test/bench -tags bench -run '^$$' -bench 'Targets/$(PART)' -benchtime 1x -timeout 60m $(ARGS)

fuzz: ## Run each fuzz test for FUZZTIME
	@grep -rEo --include='*_test.go' '^func Fuzz[A-Za-z0-9_]*' . | while IFS=: read -r file match; do \
		go test -run '^$$' -fuzz "^$${match#func }\$$" -fuzztime $(FUZZTIME) "$$(dirname "$$file")"; \
	done

clean: ## Remove _output
	rm -rf $(OUT)
