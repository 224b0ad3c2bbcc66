/*
 * A driver is all that the library knows about one kind of store. This header has the constant
 * descriptor by which a sink opens one, and delivery/store.h has the calls that it then makes. Both
 * are private to the library, and no ABI.
 *
 * To add a store called NAME, with http/http.c or console/console.c as the example:
 *
 * 1. Make the folder lib/drivers/NAME/, and define `const srl_driver srl_NAME_driver` in it. It
 *    needs at least option_tables, row_format, guarantee, open and close. For rows as JSON, the
 *    row format is in format/standard_json.h.
 * 2. In `open`, fill the srl_store. It needs `destination`, `connections` and `identity`. Set
 *    `by_label` if the store commits a load whole and can say later whether it did, and `by_row`
 *    otherwise. delivery/load.h says what `send` is given, and what it must call before rows leave.
 *    A store on HTTP starts from common/web.h.
 * 3. Add DRIVER(NAME) to the list in registry.h. `make` now builds it, and `make docs` adds it to
 *    the manual's tables.
 * 4. For the conformance suite, describe its server in tests/drivers/stores/NAME.py, and add NAME
 *    to STORES in tests/drivers/drivers.mk.
 *
 * The calls to a client library go in NAME/modules/MODULE/, which is loaded only when it is needed
 * (base/os/module.h). A file named `package` in that folder gives the library's pkg-config name.
 */
#ifndef SRL_DRIVER_H
#define SRL_DRIVER_H

#include "delivery/store.h"
#include "infer/inference.h"

/* The sink's own options, as far as a driver may need them. */
typedef struct srl_driver_settings {
    int64_t load_timeout_ms;
    int64_t batch_max_rows;
    int64_t max_in_flight; /* It is 0 if neither the user nor the driver's defaults set it. */
    bool is_dry_run;
    bool is_transactional;
    bool waits_visible;
    bool fails_whole_batches;
    bool allows_unchecked;
    srl_compression compression;
} srl_driver_settings;

/* How long to wait for the reply to a load, which the server may hold for its whole timeout. */
static inline int64_t srl_reply_timeout_ms(const srl_driver_settings *settings)
{
    return settings->load_timeout_ms + settings->load_timeout_ms / 10 + 1000;
}

/*
 * An option that decides where a row is stored. Sinks that differ in one never share spooled rows,
 * because those could be stored twice or overwrite one another.
 */
typedef struct srl_placement_option {
    const char *key;
    bool is_list; /* The value is a list of names, which is compared in one spelling. */
} srl_placement_option;

/* How a store's table is made for the rows of a sink with `schema=infer`. */
typedef struct srl_table_maker {
    srl_name_rule *check_name;

    /* Finds what would fail whatever the rows are, before the host reads them all. */
    srload_status (*check)(const srload_config *config, srload_error **err);

    srload_status (*write_statement)(const srload_config *config, const srl_inference *found,
                                     srl_buf *out, srload_error **err);

    /* Runs that statement, if the options ask for that. It leaves a table that exists alone. */
    srload_status (*create)(const srload_config *config, const srl_inference *found,
                            srload_error **err);
} srl_table_maker;

typedef struct srl_driver {
    /* The tables of options that it reads besides the sink's own, followed by NULL. */
    const srl_option_table *const *option_tables;

    /*
     * An option that only some stores can honour is refused unless its key is listed here.
     * docs/guarantees.md shows them all. This list and the next two end in NULL, or are NULL.
     */
    const char *const *supported_options;

    /*
     * A url that starts with one of these chooses this driver, so no other may take it. The list
     * ends in NULL, or is NULL.
     */
    const char *const *url_schemes;

    /* Defaults that differ from those in the option tables, as keys and values. */
    const char *const (*defaults)[2];

    /* Directories of the spool are named after these, so the list must never change. */
    const srl_placement_option *placement_options;

    /*
     * How a row is written at append, and read back (format/format.h). A store that takes a JSON
     * object for each row uses srl_standard_json_format.
     */
    const srl_row_format *row_format;

    /* What a retry can do, in Markdown for docs/guarantees.md. */
    const char *guarantee;

    /*
     * Reads the options and fills the store, without a network call. It sets `store->destination`
     * first, because that is closed even after a failure. The config outlasts the store.
     */
    srload_status (*open)(const srload_config *config, const srl_driver_settings *settings,
                          srl_store *store, srload_error **err);
    void (*close)(srl_destination *destination);

    /*
     * Gives the columns of the option `schema` the store's limits, before the layout is built. It
     * may be NULL.
     */
    srload_status (*fit_columns)(srl_destination *destination, srl_layout *layout,
                                 srload_error **err);

    /*
     * Checks the columns that the sink opens with. The driver may keep both pointers for its probe.
     * It may be NULL.
     */
    srload_status (*set_layout)(srl_destination *destination, const srl_layout *layout,
                                const srl_format *format, srload_error **warnings,
                                srload_error **err);

    const srl_table_maker *table_maker; /* It may be NULL. */
} srl_driver;

/* Adds the driver's defaults for the options that the config lacks. `open` expects that. */
srload_status srl_driver_put_defaults(const srl_driver *driver, srload_config *config,
                                      srload_error **err);

bool srl_driver_has_table(const srl_driver *driver, const srl_option_table *table);

/* Whether it honours an option of one of its own tables, or of the sink's. */
bool srl_driver_supports(const srl_driver *driver, const srl_option *option);

#endif
