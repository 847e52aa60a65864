export CGO_ENABLED := 0

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PREFIX ?= /usr/local
PLATFORMS ?= linux/amd64 linux/arm64 darwin/arm64 darwin/amd64 windows/amd64
BROKERS ?= 1
# A count, since Go 1.26 now and then fails a target just because its time is up.
FUZZTIME ?= 5000x
KILLS ?= 100
SOAK ?= 30m

# Go's test cache cannot see the binary or the servers, hence -count=1. make lint does the vetting.
# Integration tests mostly wait, so more of them run at once than there are cores.
GO_TEST = go test -count=1 -vet=off -parallel=8 -timeout=1h

SCRIPTS = .ci/run $(shell git ls-files '*.sh')

# $(call need,PROGRAM,ADVICE) stops with the advice if the program is missing.
need = @command -v $(1) >/dev/null || { echo "$(1) is not on the PATH. $(2)" >&2; exit 1; }

.PHONY: build demo test test-unit fuzz soak planted soak-real soak-run bench lint docs install dist check-deploy servers clean

# Without -trimpath, which dist has, it shares Go's build cache with the tests and the linter.
build:
	$(call need,go,Install Go: https://go.dev/dl)
	go build -ldflags '-s -w -X main.version=$(VERSION)' -o bin/topicsync ./cmd/topicsync

demo:
	@integration/setup.sh demo
	@$(MAKE) --no-print-directory build
	bin/topicsync demo

test:
	@integration/setup.sh test
	$(GO_TEST) $(TESTFLAGS) ./...

test-unit:
	@integration/setup.sh unit
	go test -vet=off $(TESTFLAGS) $$(go list ./... | grep -v ^topicsync/integration)
	go test -vet=off $(TESTFLAGS) ./integration/sim -schedules=100

# Go fuzzes one target at a time.
fuzz:
	@grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z0-9_]*' . | while IFS=': ' read -r file _ target; do \
		echo "$$target"; \
		go test -run='^$$' -fuzz="^$$target\$$" -fuzztime=$(FUZZTIME) -fuzzminimizetime=100x "$$(dirname "$$file")" || exit; \
	done

soak:
	go test -count=1 -timeout=3h -v -run='^TestPromises' ./integration/sim -schedules=100000

planted:
	go test -count=1 -timeout=1h -v -run='^TestPlanted' ./integration/sim -plant

soak-real:
	@integration/setup.sh servers
	go test -count=1 -timeout=2h -v -run='^TestKilledWhileApplying$$' ./integration -kills=$(KILLS) -kill-seed=0 $(TESTFLAGS)

soak-run:
	@integration/setup.sh servers
	go test -count=1 -timeout=0 -v -run='^TestRunStaysFlat$$' ./integration -soak=$(SOAK) $(TESTFLAGS)

bench: build
	@integration/setup.sh servers
	go build -o bin/ ./integration/bench ./integration/bench/floor
	bin/bench $(BENCHFLAGS)

lint:
	$(call need,golangci-lint,Install version 2: https://golangci-lint.run)
	$(call need,shellcheck,Install it: apt install shellcheck or brew install shellcheck)
	$(call need,tsc,Install it: npm install --global typescript)
	golangci-lint run ./...
	tsc --noEmit --allowJs --checkJs --strict --target es2022 --lib es2022,dom,dom.iterable $(shell git ls-files '*.js')
	shellcheck $(SCRIPTS)

docs:
	go test -count=1 -run='^TestReferenceIsCurrent$$' ./cmd/topicsync/internal/schema -update

# Not every shell expands the ~ in PREFIX=~/.local.
install: root = $(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))
install: build
	mkdir -p '$(root)/bin' '$(root)/share/bash-completion/completions' '$(root)/share/zsh/site-functions' '$(root)/share/fish/vendor_completions.d'
	install -m 755 bin/topicsync '$(root)/bin/topicsync'
	bin/topicsync completion bash >'$(root)/share/bash-completion/completions/topicsync'
	bin/topicsync completion zsh >'$(root)/share/zsh/site-functions/_topicsync'
	bin/topicsync completion fish >'$(root)/share/fish/vendor_completions.d/topicsync.fish'

dist: build
	VERSION='$(VERSION)' deploy/package/dist.sh $(PLATFORMS)

check-deploy:
	deploy/check.sh

servers:
	@integration/setup.sh servers
	@go build -o bin/servers ./integration/cmd/servers
	@exec bin/servers -brokers $(BROKERS)

clean:
	rm -rf bin dist
