# The benchmark's Go contenders. Their structs and the peer's loops are generated from the tables,
# and Go's overlay adds that file to the package without a write to the source tree.

BENCH_GO := $(BUILD)/tests/bench/bench-go
BENCH_GO_TABLES := $(BUILD)/tests/bench/go/tables.go

$(BENCH_GO_TABLES): tests/bench/go/generate/main.go $(BUILD)/tests/bench/bench-sample
	@mkdir -p $(@D)
	@go -C tests/bench/go run ./generate $(abspath $(word 2,$^) $@) wiki orders wide logs

$(BENCH_GO): $(BENCH_GO_TABLES) $(wildcard tests/bench/go/*.go bindings/go/*) \
    $(BUILD)/staged/lib/pkgconfig/srload.pc
	@echo '{"Replace": {"tables.go": "$(abspath $<)"}}' >$(<D)/overlay.json
	@$(GO) -C tests/bench/go build -buildvcs=false -overlay $(abspath $(<D))/overlay.json \
	    -o $(abspath $@)

bench check-bench-peers: $(BENCH_GO)
