# The broker is that of `make check-cdc`. KILLS=200 TESTS=through_kills is the long proof.
STORES += kafka

check-destination/kafka: build/cdc/jars/installed $(SERVERS)/kafka-tools-installed

$(SERVERS)/kafka-tools-installed:
	scripts/deps kcat openssl
	@mkdir -p $(@D) && touch $@
