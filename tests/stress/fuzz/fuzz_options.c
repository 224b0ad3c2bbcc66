/* Options, as lines of key=value. It opens no sink, so it sends nothing and writes no file. */
#include "api/options.h"
#include "stress/fuzz/destination.h"

static void require_within_limits(const srl_option *option, const char *text)
{
    union {
        int64_t integer;
        double real;
        int choice;
    } value = {0};
    require(srl_option_parse(option, text, &value, ERR) == SRLOAD_OK);
    if (option->type == SRL_OPTION_INTEGER || option->type == SRL_OPTION_SIZE) {
        require(value.integer >= option->min && value.integer <= option->max);
    } else if (option->type == SRL_OPTION_REAL) {
        require(value.real >= (double)option->min && value.real <= (double)option->max);
    } else if (option->type == SRL_OPTION_CHOICE) {
        srl_span choices = srl_span_of(option->choices);
        while (value.choice-- > 0) {
            take_until(&choices, '|');
        }
        require(srl_span_is_nocase(srl_span_trim(srl_span_of(text)),
                                   text_of(take_until(&choices, '|'))));
    }
}

static void require_one_option(const srl_setting *setting)
{
    size_t match_count = 0;
    const srl_option_table *table;
    for (size_t i = 0; (table = srl_option_table_at(i)) != NULL; i++) {
        for (size_t j = 0; j < table->count; j++) {
            if (srl_option_matches(&table->options[j], setting->key)) {
                require_within_limits(&table->options[j], setting->value);
                match_count++;
            }
        }
    }
    require(match_count == 1);
}

/* libcurl must take the address for the host and port that were checked, or for nothing. */
static void require_whole_address(const srl_address *address)
{
    require(strcmp(address->scheme, "http") == 0 || strcmp(address->scheme, "https") == 0);
    require(address->port >= 1 && address->port <= 65535);
    require(address->host[0] != '\0' && strpbrk(address->host, "/@?#\\ %") == NULL);

    srl_address again;
    srl_address_text shown = srl_address_show(address);
    if (strlen(shown.text) < sizeof again.host) {
        require(srl_address_parse(srl_span_of(shown.text), &again));
        require_same(srl_span_of(srl_address_show(&again).text), srl_span_of(shown.text));
    }
}

static bool is_allowed(const srl_routes *routes, const srl_address *address)
{
    bool is_listed = routes->allowed.count == 0 || srl_routes_has_endpoint(routes, address);
    for (size_t i = 0; i < routes->allowed.count; i++) {
        is_listed |= srl_address_matches(address, &routes->allowed.items[i]);
    }
    return is_listed;
}

/* Wherever the map leads, the credentials go only where the options let them. */
static void try_redirects(const srl_routes *routes)
{
    for (size_t i = 0; i < routes->endpoints.count; i++) {
        const srl_address *from = &routes->endpoints.items[i];
        srl_address to = {"http", "be1", 8040};
        require_whole_address(from);
        if (is_accepted(srl_routes_admit(routes, from, i % 2, &to, ERR), SRLOAD_ERR_CONNECT)) {
            require_whole_address(&to);
            require(is_allowed(routes, &to));
            require(srl_address_is_secure(&to) || !srl_address_is_secure(from) ||
                    routes->options.allow_insecure_redirect);
        }
    }
}

static void try_settings(fuzz_table *table)
{
    for (size_t i = 0; i < table->config.count; i++) {
        require_one_option(&table->config.settings[i]);
    }
    srl_starrocks *starrocks = destination_open(&table->config);
    if (starrocks == NULL) {
        return;
    }
    require(starrocks->web.routes.endpoints.count > 0);
    try_redirects(&starrocks->web.routes);
    if (table_read_options(table) && table->layout.options.schema != NULL && table_build(table)) {
        require_whole_headers(starrocks, table);
    }
    destination_close(starrocks);
}

void fuzz(srl_span input)
{
    fuzz_table table = {0};
    srl_span required = srl_span_of("url=fe1\ndatabase=d\ntable=t");
    require(table_take_options(&table, &required));
    if (memchr(input.data, '=', input.size) == NULL) { /* Only a key, and probably unknown. */
        if (is_accepted(srload_config_set(&table.config, text_of(input), "1", ERR),
                        SRLOAD_ERR_USAGE)) {
            try_settings(&table);
        }
    } else if (table_take_options(&table, &input)) {
        try_settings(&table);
    }
    table_free(&table);
}
