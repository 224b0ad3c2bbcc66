# The Go binding. It needs Go, so `make check` omits this.

.PHONY: check-go lint-go

# The library as installed, for whatever finds it by pkg-config. A DESTDIR keeps ldconfig away.
STAGE := $(abspath $(BUILD))/staged
STAGED := $(BUILD)/staged/lib/pkgconfig/srload.pc

$(STAGED): $(BUILD)/libsrload.so $(BUILD)/libsrload.a $(HEADERS) $(wildcard pkgconfig/*)
	@$(MAKE) -s install DESTDIR=/ prefix=$(STAGE) libdir=$(STAGE)/lib includedir=$(STAGE)/include

GO = env PKG_CONFIG_PATH=$(STAGE)/lib/pkgconfig CGO_LDFLAGS=-Wl,-rpath,$(STAGE)/lib go

# The packages share one stand-in, which the tests reset.
GO_TEST = -C tests/bindings/go test -vet=off -count=1 -p=1 -timeout=120s libsrload.invalid/srload .
WITH_SHOP = $(STANDIN) --sql examples/quickstart.sql --

check-go: $(STAGED)
	@$(WITH_SHOP) $(GO) $(GO_TEST)
	@$(WITH_SHOP) $(GO) $(GO_TEST) -race
	@GOEXPERIMENT=cgocheck2 $(WITH_SHOP) $(GO) $(GO_TEST)
	@$(WITH_SHOP) tests/bindings/go/outside $(GO)

find_sources = $(shell find * -name build -prune -o -name '$(1)' -print)
GO_FILES = $(call find_sources,*.go)
GO_MODULES = $(dir $(call find_sources,go.mod))
# Programs of one file, which borrow the module tests/bindings/go.
GO_PROGRAMS = $(abspath $(filter-out $(addsuffix %,$(GO_MODULES)),$(GO_FILES)))

lint-go: $(STAGED)
	@! gofmt -l $(GO_FILES) 2>&1 | grep . || { echo "These need gofmt."; exit 1; }
	@! expand -t 4 $(GO_FILES) | LC_ALL=C.UTF-8 grep '.\{101\}' || { echo "Too long."; exit 1; }
	clang-format --dry-run --Werror bindings/go/*.h
	@set -e; for module in $(GO_MODULES); do $(GO) -C $$module vet ./...; done
	@set -e; for program in $(GO_PROGRAMS); do $(GO) -C tests/bindings/go vet $$program; done
