export PATH := $(CURDIR)/.tools/bin:$(PATH)
export CGO_ENABLED := 0

checkers := internal/dsh/probe/node_modules/.bin

.PHONY: demo unit test record lint build generate bench soak

demo: build ## Test examples/hello-plugin on the real host
	scripts/setup.sh engine
	bin/dsh-test examples/hello-plugin

# The race detector needs cgo. The product is built without it.
unit: ## Run the tests that need no container
	scripts/setup.sh tools
	CGO_ENABLED=1 go test -race ./...
	scripts/coverage.sh
	node --test 'internal/dsh/probe/test/*.test.js'

# Packages run one after another, since those with containers would only slow each other down.
# No result is cached, since Go cannot see what the tests that build the binary depend on.
test: unit ## Run every test, those with real containers included
	scripts/setup.sh engine tools browser
	go test -tags e2e -count=1 -p 1 -timeout 75m ./...

# Each name in CASES is a regular expression that must match a case's whole name.
record: ## Run the cases, or those in CASES, and store their facts for the judges' tests
	scripts/setup.sh engine
	go test -tags e2e -count=1 -timeout 75m ./internal/dev/e2e -record -run '^TestCases$$/^($(subst $() ,|,$(or $(strip $(CASES)),.*)))$$'

lint: ## Run the linters and the type checker
	scripts/setup.sh tools
	golangci-lint run
	go vet -tags e2e,soak ./...
	GOOS=darwin go vet ./cmd/...
	GOOS=windows go vet ./cmd/...
	go mod tidy -diff
	shellcheck .ci/run $$(git ls-files '*.sh')
	actionlint .github/workflows/*.yml examples/workflows/*.yml
	$(checkers)/oxlint --deny-warnings $$(git ls-files '*.js' '*.mjs' '*.cjs')
	$(checkers)/tsc --project internal/dsh/probe
	$(checkers)/tsc --project internal/dsh/page

build: ## Build bin/dsh-test
	@scripts/setup.sh
	go build -trimpath -o bin/dsh-test ./cmd/dsh-test

generate: ## Rewrite the schemas, the generated docs and the seccomp profile
	UPDATE=1 go test ./internal/caller/cli ./internal/caller/render ./internal/caller/runner/docker

bench: build ## Time the product beside its two references
	scripts/setup.sh engine tools
	go run ./internal/dev/bench bin/dsh-test

soak: ## Run the long tests and the fuzz targets
	scripts/setup.sh engine
	go test -tags e2e,soak -count=1 -run Soak -timeout 120m -v ./internal/dev/e2e
	scripts/fuzz.sh
