.PHONY: check-threads check-pitfalls

# The tests with many threads, under ThreadSanitizer. The first report fails its test.
check-threads:
	@TSAN_OPTIONS=halt_on_error=1 $(MAKE) SANITIZE=thread run/integration/test_races \
	    run/integration/test_threads run/integration/test_staging \
	    run/integration/test_many_rows run/unit/test_parallel

# Each row of the page's tables must name a test, and each test that it names must exist.
check-pitfalls:
	@! grep '^| ' docs/pitfalls.md | grep -v '^| Fault |' | grep -v '| `\w*`[^|]*|$$' || \
	    { echo "that row of docs/pitfalls.md names no test"; exit 1; }
	@for name in $$(sed -n 's/^|.*|\(.*\)|$$/\1/p' docs/pitfalls.md | grep -o '`\w*`' | \
	    tr -d '`'); do grep -rq --include='test_*.c' "^START_TEST($$name)" tests || \
	    { echo "docs/pitfalls.md names $$name, which is no test"; exit 1; }; done

check-docs: check-pitfalls
