# build, demo and test need only Go and a C compiler. The other targets install
# their pinned tools into .tools/.

GOLANGCI_LINT_VERSION := v2.12.2
SNOWFLAKE_JDBC_VERSION := 4.4.1

PREFIX  ?= $(HOME)/.local
ARCHIVE  = firn-$(shell git describe --tags --always)-$(shell go env GOOS)-$(shell go env GOARCH)

TOOLS  := $(CURDIR)/.tools
PYTHON ?= python3
# A golangci-lint on PATH saves compiling one.
GOLANGCI_LINT ?= $(or $(shell command -v golangci-lint),$(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint)
# The clients that need more than the e2e environment.
CLIENTS := $(TOOLS)/clients/installed $(TOOLS)/dbt/installed $(TOOLS)/jdbc/snowflake-jdbc-$(SNOWFLAKE_JDBC_VERSION).jar e2e/clients/node/node_modules

# Snowflake's drivers and AWS's SDKs probe cloud metadata addresses unless told not to.
export SNOWFLAKE_DISABLE_PLATFORM_DETECTION := true
export AWS_EC2_METADATA_DISABLED := true
export DO_NOT_TRACK := 1

.PHONY: install uninstall dist docs build demo test lint e2e e2e-full bench crash soak fuzz clean help
.DELETE_ON_ERROR:

build: ## Build bin/firn
	go build -o bin/firn ./cmd/firn

install: build ## Install firn into PREFIX/bin, by default ~/.local/bin
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/firn "$(DESTDIR)$(PREFIX)/bin/firn"
	@echo "$$PATH" | tr : '\n' | grep -qxF "$(PREFIX)/bin" || echo 'Add $(PREFIX)/bin to your PATH.'

uninstall: ## Remove what install installed
	rm -f "$(DESTDIR)$(PREFIX)/bin/firn"

dist: ## Pack firn, its manual and its licences into an archive in dist/
	rm -rf dist
	go build -ldflags=-s -o dist/$(ARCHIVE)/firn ./cmd/firn
	git archive HEAD README.md LICENSE docs examples | tar -x -C dist/$(ARCHIVE)
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/firn | sort -u | \
		while read -r module dir; do \
			find "$$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' -o -iname 'copying*' \) \
				-exec printf '\n==== %s ====\n\n' "$$module" \; -exec cat {} \; ; \
		done > dist/$(ARCHIVE)/THIRD_PARTY_LICENSES
	cd dist && tar -czf $(ARCHIVE).tar.gz $(ARCHIVE) && rm -r $(ARCHIVE)

demo: build ## Query an Iceberg table through a Snowflake driver, with no cloud
	bin/firn demo

test: ## Run the Go tests and the SQL logic tests
	go test -timeout 20m ./...

lint: $(GOLANGCI_LINT) $(TOOLS)/lint/installed $(TOOLS)/e2e/installed ## Check the Go and Python code
	$(GOLANGCI_LINT) run
	$(TOOLS)/lint/bin/ruff check .
	$(TOOLS)/lint/bin/ruff format --check .
	$(TOOLS)/lint/bin/mypy --python-executable $(TOOLS)/e2e/bin/python

e2e: build $(TOOLS)/e2e/installed $(CLIENTS) ## Test bin/firn with real clients; needs Python, Node.js, Java 17 and Maven
	$(TOOLS)/e2e/bin/pytest -m 'not slow' $(PYTEST_FLAGS)

e2e-full: build $(TOOLS)/full/installed $(CLIENTS) ## Also run the slow suites
	$(TOOLS)/full/bin/pytest $(PYTEST_FLAGS)

bench: build $(TOOLS)/bench/installed ## Measure Firn beside DuckDB and its peers; BENCH='-scale 0.1 tpch-native' picks flags and cases
	go run ./bench $(BENCH)

crash: ## Kill a server 200 times under mixed writes
	go test ./pkg/internal/endurance -v -timeout 2h -run TestKillLosesNothing -kills 200

SOAK_TIME ?= 10m
soak: ## Run 64 sessions for SOAK_TIME under the race detector
	go test ./pkg/internal/endurance -v -timeout 0 -race -run TestSoak -soak $(SOAK_TIME)

FUZZ_TIME ?= 5m
fuzz: ## Run each fuzz target for FUZZ_TIME
	grep -ro --include='*_test.go' '^func Fuzz[A-Za-z0-9]*' cmd connectors pkg sql | sed 's|/[^/]*:func | |' | \
		while read -r package target; do \
			go test "./$$package" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZ_TIME) -fuzzminimizetime 20x || exit; \
		done

docs: ## Write docs/functions.md from the function registry
	go test ./sql/functions -run TestManualIsCurrent -update

clean: ## Remove the binary and the installed tools
	rm -rf bin dist .tools e2e/clients/node/node_modules

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-9s %s\n", $$1, $$2 }' Makefile

$(TOOLS)/golangci-lint-%/golangci-lint:
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$*

$(TOOLS)/jdbc/snowflake-jdbc-%.jar:
	rm -rf $(@D)
	mvn --quiet --batch-mode dependency:copy -Dartifact=net.snowflake:snowflake-jdbc:$* -DoutputDirectory=$(@D)

e2e/clients/node/node_modules: e2e/clients/node/package-lock.json
	cd $(@D) && npm ci --ignore-scripts --no-audit --no-fund
	touch $@

# fakesnow's start is timed, so its modules are compiled as a user's would be.
PIP_FLAGS = --no-compile
$(TOOLS)/bench/installed: PIP_FLAGS = --compile
$(TOOLS)/full/installed: e2e/requirements/e2e.txt
$(TOOLS)/%/installed: e2e/requirements/%.txt
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check $(PIP_FLAGS) -r $<
	touch $@
