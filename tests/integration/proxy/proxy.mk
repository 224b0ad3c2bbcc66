# Loads through a real nginx, in front of the stand-in. NGINX_PROGRAM names another than Debian's.

.PHONY: check-proxy

$(BUILD)/tests/integration/proxy/test_nginx: %: %.o $(call helpers_in,integration) \
    $(call helpers_in,support) $(BUILD)/libsrload.so
	@$(LINK) $(filter %.o,$^) $(USE_LIBRARY) $(CHECK_LIBS) $(DEPS_LIBS) -o $@

check-proxy: $(BUILD)/tests/integration/proxy/test_nginx
	@$(STANDIN) --sql tests/integration/tables.sql -- $(PYTHON) -m tests.integration.proxy $<
