/*
 * libsrload: writes checked rows to StarRocks by Stream Load.
 * SPDX-License-Identifier: Apache-2.0
 *
 * The option `destination` names other stores; docs/destinations.md has how they differ.
 *
 * Rules that hold for every call:
 *
 * - A fallible call returns srload_status and ends in `srload_error **err`, which may be NULL.
 *   It is set only on failure; the caller then releases it with srload_error_free().
 * - Inputs are copied: no pointer of the caller's outlives a call. Text is UTF-8.
 * - Any thread may make any call on a sink except srload_sink_free(). One thread's rows keep
 *   their order.
 * - A `timeout_ms` of 0 does not wait, and -1 waits without limit.
 * - Every free function accepts NULL. Other calls answer a NULL object or out-parameter with
 *   SRLOAD_ERR_USAGE, or with an empty result where they return no status.
 * - Any fallible call may return SRLOAD_ERR_NOMEM, and then has no effect, but for the rows
 *   that it says it has taken.
 * - In the child of a fork(), an inherited sink answers SRLOAD_ERR_FORKED and sends nothing.
 * - Enums are only ever appended to, so expect numbers that this header does not list.
 */
#ifndef SRLOAD_H
#define SRLOAD_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SRLOAD_VERSION "0.1.0"

#if defined(__GNUC__)
#define SRLOAD_API __attribute__((visibility("default")))
#else
#define SRLOAD_API
#endif

/** The version of the library that is running, as "major.minor.patch". */
SRLOAD_API const char *srload_version(void);

/* ---- Errors -------------------------------------------------------------------------------- */

typedef enum srload_status {
    SRLOAD_OK = 0,
    SRLOAD_ERR_USAGE = 1,    /**< A bad argument, option, or order of calls. */
    SRLOAD_ERR_ROW = 2,      /**< This row was refused; the sink is unharmed. */
    SRLOAD_ERR_FULL = 3,     /**< No room within append_timeout_ms; the row was not taken. */
    SRLOAD_ERR_TIMEOUT = 4,  /**< Rows are still pending; do not append them again. */
    SRLOAD_ERR_LOAD = 5,     /**< Accepted rows failed for good. */
    SRLOAD_ERR_IN_DOUBT = 6, /**< Nobody can tell whether accepted rows were loaded. */
    SRLOAD_ERR_CONNECT = 7,  /**< The cluster could not be reached. */
    SRLOAD_ERR_AUTH = 8,     /**< The cluster refused the account. */
    SRLOAD_ERR_IO = 9,       /**< A local file or an Arrow stream could not be used. */
    SRLOAD_ERR_CLOSED = 10,  /**< The sink has been closed. */
    SRLOAD_ERR_FORKED = 11,  /**< The sink belongs to the parent process. */
    SRLOAD_ERR_NOMEM = 12    /**< Memory, or another resource of the process, ran out. */
} srload_status;

/** Why a call failed. The strings that it lends live as long as it does. */
typedef struct srload_error srload_error;

/** One line for people: valid UTF-8 with no control characters and no secrets. */
SRLOAD_API const char *srload_error_message(const srload_error *error);

/** A stable word for programs, such as "out_of_range". docs/errors.md lists them. */
SRLOAD_API const char *srload_error_cause(const srload_error *error);

/** The column or JSON field at fault, or NULL. */
SRLOAD_API const char *srload_error_column(const srload_error *error);

/**
 * The index of the row at which a call that takes many rows stopped, if the message begins by
 * naming it, as it does for every refused row. Otherwise it is -1.
 *
 * @param[out] reason  May be NULL. The message without that beginning, for a caller that passes
 *                     its rows in slices and so numbers them differently.
 */
SRLOAD_API int64_t srload_error_row(const srload_error *error, const char **reason);

SRLOAD_API void srload_error_free(srload_error *error);

/* ---- Values -------------------------------------------------------------------------------- */

/** What a value holds, and in which member. 0 is invalid, so a forgotten value is refused. */
typedef enum srload_kind {
    SRLOAD_KIND_NULL = 1,
    SRLOAD_KIND_ABSENT = 2,
    SRLOAD_KIND_BOOL = 3,      /**< as.i64: 0 is false, anything else true. */
    SRLOAD_KIND_INT = 4,       /**< as.i64 */
    SRLOAD_KIND_UINT = 5,      /**< as.u64 */
    SRLOAD_KIND_DOUBLE = 6,    /**< as.f64 */
    SRLOAD_KIND_TEXT = 7,      /**< as.ptr and size */
    SRLOAD_KIND_BYTES = 8,     /**< as.ptr and size */
    SRLOAD_KIND_DECIMAL = 9,   /**< as.ptr and size */
    SRLOAD_KIND_DATE = 10,     /**< as.i64 */
    SRLOAD_KIND_DATETIME = 11, /**< as.i64 */
    SRLOAD_KIND_INSTANT = 12,  /**< as.i64 */
    SRLOAD_KIND_JSON = 13      /**< as.ptr and size */
} srload_kind;

/**
 * One value of a row. This layout never changes: 16 bytes, aligned to 8. A value only points at
 * its text or bytes, which must last until the append returns. docs/types.md says which kinds
 * suit which columns.
 */
typedef struct srload_value {
    uint32_t kind; /**< Offset 0: an srload_kind. */
    uint32_t size; /**< Offset 4: bytes at as.ptr. UINT32_MAX means too many, and is refused. */
    union {
        int64_t i64;
        uint64_t u64;
        double f64;
        const void *ptr;
    } as; /**< Offset 8. */
} srload_value;

/** Builds a value of a kind that uses as.i64. Prefer the named constructors below. */
static inline srload_value srload_scalar(srload_kind kind, int64_t number)
{
    srload_value value = {(uint32_t)kind, 0, {number}};
    return value;
}

/** Builds a value of a kind that uses as.ptr. Prefer the named constructors below. */
static inline srload_value srload_span(srload_kind kind, const void *data, size_t size)
{
    srload_value value = {(uint32_t)kind, size < UINT32_MAX ? (uint32_t)size : UINT32_MAX, {0}};
    value.as.ptr = data;
    return value;
}

/** SQL NULL. */
static inline srload_value srload_null(void)
{
    return srload_scalar(SRLOAD_KIND_NULL, 0);
}

/** No value: the column gets what INSERT would give it, or the row is refused. */
static inline srload_value srload_absent(void)
{
    return srload_scalar(SRLOAD_KIND_ABSENT, 0);
}

static inline srload_value srload_bool(int truth)
{
    return srload_scalar(SRLOAD_KIND_BOOL, truth != 0);
}

static inline srload_value srload_int(int64_t number)
{
    return srload_scalar(SRLOAD_KIND_INT, number);
}

static inline srload_value srload_uint(uint64_t number)
{
    srload_value value = srload_scalar(SRLOAD_KIND_UINT, 0);
    value.as.u64 = number;
    return value;
}

/** 3.0 suits an integer column and 3.5 does not. NaN is a value, never NULL. */
static inline srload_value srload_double(double number)
{
    srload_value value = srload_scalar(SRLOAD_KIND_DOUBLE, 0);
    value.as.f64 = number;
    return value;
}

/** UTF-8 text, which may hold NUL. For a column of another type it is parsed strictly. */
static inline srload_value srload_text(const char *text, size_t size)
{
    return srload_span(SRLOAD_KIND_TEXT, text, size);
}

/** Text that ends in NUL. A null pointer is SQL NULL. */
static inline srload_value srload_cstr(const char *text)
{
    return text ? srload_text(text, strlen(text)) : srload_null();
}

static inline srload_value srload_bytes(const void *data, size_t size)
{
    return srload_span(SRLOAD_KIND_BYTES, data, size);
}

/** An exact number as text, such as "-12.50", for DECIMAL and LARGEINT. */
static inline srload_value srload_decimal(const char *digits, size_t size)
{
    return srload_span(SRLOAD_KIND_DECIMAL, digits, size);
}

/** Days since 1970-01-01. */
static inline srload_value srload_date(int64_t days)
{
    return srload_scalar(SRLOAD_KIND_DATE, days);
}

/** A wall-clock time in microseconds since 1970-01-01 00:00:00. No zone applies. */
static inline srload_value srload_datetime(int64_t micros)
{
    return srload_scalar(SRLOAD_KIND_DATETIME, micros);
}

/** A moment in microseconds since the Unix epoch, stored as its wall clock in `timezone`. */
static inline srload_value srload_instant(int64_t micros)
{
    return srload_scalar(SRLOAD_KIND_INSTANT, micros);
}

/** JSON text, for JSON, ARRAY, MAP and STRUCT columns. */
static inline srload_value srload_json(const char *text, size_t size)
{
    return srload_span(SRLOAD_KIND_JSON, text, size);
}

/* ---- Options ------------------------------------------------------------------------------- */

/** The options of a sink, listed in docs/options.md. One thread at a time may change it. */
typedef struct srload_config srload_config;

/** @param[out] out  A config with no option set; release it with srload_config_free(). */
SRLOAD_API srload_status srload_config_new(srload_config **out, srload_error **err);

/**
 * Sets one option, replacing its earlier value.
 *
 * @retval SRLOAD_ERR_USAGE  The key is unknown (the message names the nearest) or the value is
 *                           not of its type. The config is unchanged. Values that depend on the
 *                           table or on each other are judged by srload_sink_open().
 */
SRLOAD_API srload_status srload_config_set(srload_config *config, const char *key,
                                           const char *value, srload_error **err);

/**
 * The value of an option, or NULL if it is unset or empty. A list comes back comma-separated,
 * however it was given. The text lasts until the option is set again or the config is freed.
 */
SRLOAD_API const char *srload_config_get(const srload_config *config, const char *key);

/** Wipes and releases the config. Sinks opened from it have their own copy. */
SRLOAD_API void srload_config_free(srload_config *config);

/** The key of option `index`, or NULL past the last. A key that ends in '.' is a prefix. */
SRLOAD_API const char *srload_option_name(size_t index);

/**
 * Whether this value of an option is a secret or holds one: a password, a token in a header, a URL
 * with a login. Ask before you log a setting or take it from a command line. 0 for an unknown key.
 */
SRLOAD_API int srload_option_is_secret(const char *key, const char *value);

/**
 * Overwrites with '*' whatever `text` shows of those secrets, also escaped, in base64 or cut short,
 * as the library does in its own messages. The long steps of an HTTP URL's path count too, since a
 * webhook has no other secret. Without memory, the whole text is overwritten.
 */
SRLOAD_API void srload_option_redact(const char *key, const char *value, char *text);

/**
 * The destination that a value of the option `url` chooses by its scheme, such as "sql" for
 * postgresql://. NULL if it chooses none, as with http:// and a bare host. The text is constant.
 */
SRLOAD_API const char *srload_url_destination(const char *url);

/* ---- The sink ------------------------------------------------------------------------------ */

/** One table's buffer, labels, retries and connections. */
typedef struct srload_sink srload_sink;

/**
 * Reads the table's schema, checks that a BE can be reached, and starts the sender's threads.
 * It begins no load. With the option `schema` it makes no network call. With the option
 * spool_dir it adopts the rows that dead sinks left for the table; they count as appended.
 *
 * @param[out] out  The sink, or NULL on failure; release it with srload_sink_free().
 *
 * @retval SRLOAD_ERR_USAGE    A bad option, or an unknown database, table or column.
 * @retval SRLOAD_ERR_CONNECT  No FE, or no BE, could be reached.
 * @retval SRLOAD_ERR_AUTH     The password or a privilege was refused.
 * @retval SRLOAD_ERR_IO       A file that an option names cannot be used.
 */
SRLOAD_API srload_status srload_sink_open(const srload_config *config, srload_sink **out,
                                          srload_error **err);

/** How many values a row takes. The columns are fixed at open. */
SRLOAD_API size_t srload_sink_column_count(const srload_sink *sink);

/** The name of column `index`, or NULL past the last. It lives as long as the sink. */
SRLOAD_API const char *srload_sink_column_name(const srload_sink *sink, size_t index);

/** Its type as SQL, such as "VARCHAR(64)"; "ANY" where values go unchecked. */
SRLOAD_API const char *srload_sink_column_type(const srload_sink *sink, size_t index);

/**
 * The kind of value that is natural to column `index`: BOOL, INT for an integer of any width,
 * DOUBLE, DECIMAL, TEXT, BYTES, DATE, DATETIME, or JSON, which is also that of ARRAY, MAP and
 * STRUCT. A column takes other kinds too. It is ABSENT where the type is "ANY", and 0 past the
 * last.
 */
SRLOAD_API srload_kind srload_sink_column_kind(const srload_sink *sink, size_t index);

/**
 * The same for a part of a nested column, or 0 where there is no such part. An ARRAY has one part,
 * a MAP has its key and its value, and a STRUCT has its fields.
 *
 * @param path       `depth` indexes: of a column, of one of its parts, of a part of that, and so
 * on.
 * @param[out] name  May be NULL. The name of the column or STRUCT field, or else NULL. It lives as
 *                   long as the sink.
 */
SRLOAD_API srload_kind srload_sink_part_kind(const srload_sink *sink, const size_t *path,
                                             size_t depth, const char **name);

/**
 * What a retry can do on this server and table; docs/guarantees.md has the conditions. A sink
 * with the option `schema` gives the weaker answer until its first load. Later releases may add
 * words.
 *
 * @return "exactly_once": it stores no row twice. "at_least_once": it may, after a warning with the
 *         cause "may_repeat". "at_most_once": as an option has asked, a row counts as loaded once
 *         it has left, and may be lost. NULL in a forked child. The text lasts for ever.
 */
SRLOAD_API const char *srload_sink_guarantee(srload_sink *sink);

/**
 * 1 if the table, as the sink last read it, has a primary key, so that a row which is loaded again
 * replaces itself. 0 for any other table, and where the sink cannot tell.
 */
SRLOAD_API int srload_sink_has_primary_key(srload_sink *sink);

/**
 * Checks a row and copies it into the buffer. OK means no more than that: the row's outcome
 * comes from srload_sink_flush(), srload_sink_close() or srload_sink_poll(). It blocks only
 * while the buffer is full, or while the table is checked for a field that is to be ignored. On any
 * failure the row was not taken.
 *
 * @param values  One for each column, in the order of the option `columns`.
 *
 * @retval SRLOAD_ERR_ROW       A value would not arrive as given; the error names its column.
 * @retval SRLOAD_ERR_FULL      The buffer or the spool had no room within append_timeout_ms. The
 *                              message says whether undelivered rows hold it. Or a field was to
 *                              be ignored, and the table could not be checked in that time.
 * @retval SRLOAD_ERR_IO        The spool cannot be written.
 * @retval SRLOAD_ERR_LOAD,
 *         SRLOAD_ERR_IN_DOUBT  With on_failure=stop: an earlier failure is not acknowledged.
 * @retval SRLOAD_ERR_CLOSED    srload_sink_close() has been called.
 */
SRLOAD_API srload_status srload_sink_append_row(srload_sink *sink, const srload_value *values,
                                                size_t count, srload_error **err);

/**
 * As srload_sink_append_row(), but deletes the row with these keys. Only the keys' values are
 * read. Without the option enable_upsert_delete it is SRLOAD_ERR_USAGE.
 */
SRLOAD_API srload_status srload_sink_delete_row(srload_sink *sink, const srload_value *values,
                                                size_t count, srload_error **err);

/**
 * As srload_sink_append_row(), from one JSON object. Fields match columns by name, ignoring
 * ASCII case; a missing field is absent, and a field with no column refuses the row. Numbers
 * keep their digits, and VARBINARY is base64. Under enable_upsert_delete, "__op":1 deletes.
 */
SRLOAD_API srload_status srload_sink_append_json(srload_sink *sink, const char *object, size_t size,
                                                 srload_error **err);

/**
 * As srload_sink_append_row(), from `count` values in any order, each with its name. The names
 * match as the fields of srload_sink_append_json() do, "__op" too. A value whose name is ignored
 * is not read.
 */
SRLOAD_API srload_status srload_sink_append_named(srload_sink *sink, const char *const *names,
                                                  const srload_value *values, size_t count,
                                                  srload_error **err);

/**
 * As srload_sink_append_row(), from a row that is already in the wire format, without a row
 * delimiter. For StarRocks that is a JSON object, unless `format=csv` is set. Only its framing is
 * checked, so the server may change its values in silence. A destination whose driver converts the
 * row also refuses one that it cannot convert.
 */
SRLOAD_API srload_status srload_sink_append_raw(srload_sink *sink, const void *row, size_t size,
                                                srload_error **err);

/**
 * Applies one change event, as JSON: Debezium's flattened row or envelope, with or without its
 * schema, or a message of Canal or Maxwell. Each of its rows comes to an upsert, a delete, or both
 * for a changed key; a heartbeat or a tombstone comes to nothing. docs/cdc.md has the rules.
 * Otherwise it is as srload_sink_append_row().
 *
 * @retval SRLOAD_ERR_ROW    Nothing of the event was taken.
 * @retval SRLOAD_ERR_USAGE  The sink lacks the option enable_upsert_delete, or its keys.
 * @retval SRLOAD_ERR_FULL   Give the event again. After this and other failures, its first
 *                           changes may have been taken; to repeat those does no harm.
 */
SRLOAD_API srload_status srload_sink_append_debezium(srload_sink *sink, const char *event,
                                                     size_t size, srload_error **err);

/**
 * The same with the Kafka message's key. A tombstone deletes by that, if it is a JSON object with
 * every key column; otherwise it counts in `tombstones_skipped`. A delete from MongoDB needs the
 * key too; see docs/mongodb.md.
 */
SRLOAD_API srload_status srload_sink_append_debezium_record(srload_sink *sink, const char *key,
                                                            size_t key_size, const char *event,
                                                            size_t size, srload_error **err);

/*
 * The next four take many rows, each as srload_sink_append_row() would. They stop at the first
 * row that fails, whatever the status. `taken` may be NULL; it is always set, to the number of rows
 * before that one, which stay appended. Rows of other threads may come in between, and
 * append_timeout_ms applies to each row.
 *
 * A large call starts threads that read its input and encode rows, up to the option encode_threads.
 * They block all signals and have ended when the call returns. The result is that of one thread,
 * but rows after the one that fails may have been read.
 */

/** @param values  `row_count` rows of `count` values each, row after row. */
SRLOAD_API srload_status srload_sink_append_rows(srload_sink *sink, const srload_value *values,
                                                 size_t count, size_t row_count, size_t *taken,
                                                 srload_error **err);

/** @param objects, sizes  `row_count` JSON objects, each as srload_sink_append_json() takes it. */
SRLOAD_API srload_status srload_sink_append_json_rows(srload_sink *sink, const char *const *objects,
                                                      const size_t *sizes, size_t row_count,
                                                      size_t *taken, srload_error **err);

/* Arrow's C Data and C Stream interfaces define these. */
struct ArrowSchema;
struct ArrowArray;
struct ArrowArrayStream;

/**
 * Appends a record batch: an array of structs. Its columns match by name, as the fields of
 * srload_sink_append_json() do; docs/arrow.md has the types. The batch and its schema are only
 * read, and stay yours to release.
 *
 * @retval SRLOAD_ERR_USAGE  Either has been released, or the array is no struct.
 */
SRLOAD_API srload_status srload_sink_append_arrow(srload_sink *sink,
                                                  const struct ArrowSchema *schema,
                                                  const struct ArrowArray *batch, size_t *taken,
                                                  srload_error **err);

/**
 * Reads a stream to its end on the caller's thread, and appends each batch. The stream stays yours
 * to release. A failure drops the rest of its batch; to go on after one, read the batches yourself.
 *
 * @retval SRLOAD_ERR_IO  Also where the stream fails; the message has its reason. Its ENOMEM is
 *                        SRLOAD_ERR_NOMEM.
 */
SRLOAD_API srload_status srload_sink_append_arrow_stream(srload_sink *sink,
                                                         struct ArrowArrayStream *stream,
                                                         size_t *taken, srload_error **err);

/**
 * Sends every row appended before this call and waits for the outcome. Other threads may keep
 * appending meanwhile. A failure is sticky: every flush and close returns it until
 * srload_sink_acknowledge(). In doubt outranks failed, which outranks a timeout.
 *
 * @retval SRLOAD_OK            Each of those rows is committed, or filtered by your settings.
 *                              With the option transactional, it is only prepared.
 * @retval SRLOAD_ERR_TIMEOUT   Some are pending. The sink keeps trying, so flush again.
 * @retval SRLOAD_ERR_LOAD      Some rows failed for good.
 * @retval SRLOAD_ERR_IN_DOUBT  The outcome of some rows cannot be known.
 * @retval SRLOAD_ERR_CLOSED    The sink was closed before this call, with no failure to report.
 */
SRLOAD_API srload_status srload_sink_flush(srload_sink *sink, int32_t timeout_ms,
                                           srload_error **err);

/**
 * With the option spool_dir: makes every row appended before this call survive a power cut. Rows
 * survive the death of the process without it. It waits for the disk, never for the network.
 *
 * @retval SRLOAD_ERR_IO, SRLOAD_ERR_FULL  Some may not be on the disk. They are still sent.
 * @retval SRLOAD_ERR_USAGE                The sink has no spool.
 */
SRLOAD_API srload_status srload_sink_sync(srload_sink *sink, srload_error **err);

/**
 * Refuses new rows, wakes blocked callers, and sends what is pending. At its deadline it stops
 * sending: pending rows become failed or in doubt, and are handed back, unless they are in a
 * spool. With the option transactional, the rows that are in no checkpoint fail at once.
 * Afterwards stat, poll, acknowledge, commit and rollback still work, and so does close. A spool
 * keeps undelivered rows until they are polled or acknowledged, by this sink or a later one.
 *
 * @retval SRLOAD_OK            Every row is committed or filtered, or its failure acknowledged.
 * @retval SRLOAD_ERR_LOAD      Some rows failed; the message says how many.
 * @retval SRLOAD_ERR_IN_DOUBT  The outcome of some rows cannot be known.
 * @retval SRLOAD_ERR_TIMEOUT   Some stay in the spool for the next sink, or are prepared and await
 *                              their commit, or, with wait_visible, are not yet visible.
 */
SRLOAD_API srload_status srload_sink_close(srload_sink *sink, int32_t timeout_ms,
                                           srload_error **err);

/**
 * Releases the sink without waiting on the network. Without an earlier close, pending rows are
 * abandoned, or left in the spool. No other call on the sink may be running or follow.
 */
SRLOAD_API void srload_sink_free(srload_sink *sink);

/**
 * Clears the failures that flush, close, an append or poll has shown. One that nobody has seen
 * yet stays. With on_failure=stop, the sink resumes once none is left. It gives up their rows:
 * those that you have not collected leave the spool, and leave memory when their room is needed.
 */
SRLOAD_API srload_status srload_sink_acknowledge(srload_sink *sink, srload_error **err);

/**
 * Ties a position of yours, such as a Kafka offset, to the rows appended so far. The counter
 * `mark_settled` is the last position whose rows are all loaded, in the dead-letter file or
 * acknowledged, and 0 until there is one.
 *
 * @retval SRLOAD_ERR_CLOSED  srload_sink_close() has been called.
 */
SRLOAD_API srload_status srload_sink_mark(srload_sink *sink, uint64_t position, srload_error **err);

/**
 * Reads one counter; docs/delivery.md describes them.
 *
 * @retval SRLOAD_ERR_USAGE  There is no counter of that name.
 */
SRLOAD_API srload_status srload_sink_stat(srload_sink *sink, const char *name, uint64_t *out,
                                          srload_error **err);

/** The name of counter `index`, or NULL past the last. */
SRLOAD_API const char *srload_counter_name(size_t index);

/* ---- Cutting JSON into rows ---------------------------------------------------------------- */

/**
 * Finds the end of the JSON value that `text` begins with, after any white space. Anything may
 * follow it. Python's NaN, Infinity and -Infinity count as values here, though an append takes them
 * only as strings.
 *
 * @param[out] end  The offset after the value. On failure, the offset at which reading stopped; if
 *                  the text is only cut short, no line end follows that.
 *
 * @retval SRLOAD_ERR_ROW  The value is malformed or cut short.
 */
SRLOAD_API srload_status srload_json_measure(const char *text, size_t size, size_t *end,
                                             srload_error **err);

/**
 * Writes the characters of a JSON string, which is given with its quotes, as UTF-8 without a NUL.
 *
 * @param[out] out  It must have room for `size` bytes.
 * @return The number of bytes written, or SIZE_MAX if the text is not one valid string.
 */
SRLOAD_API size_t srload_json_unquote(const char *string, size_t size, char *out);

/* ---- Interrupting a wait ------------------------------------------------------------------- */

/** Returns non-zero to end the wait. It must return, and not throw or jump out. */
typedef int srload_interrupt_check(void *context);

/**
 * Lets the calling thread's waits end early, as for Ctrl-C or a cancelled task. While a call on
 * this thread waits, it calls `check` on this thread about every 25 ms, with no lock held. The
 * check may call the library. Other threads and the sending go on undisturbed.
 *
 * Once the check has returned non-zero, this thread's calls end as they would at their timeout,
 * until you set or remove the check. That holds for the appends, poll, commit, rollback, recover
 * and srload_dead_letters_append(). Flush, prepare and close return SRLOAD_ERR_TIMEOUT, show no
 * failure and give no handle, so call them again after that. Open may fail or finish. A wait for
 * the disk, or for a request by a database's client library, is not cut short.
 *
 * The interrupt itself gives no row up. But a close is not undone: the sink takes no more rows, and
 * has stopped sending if it is transactional or the timeout had passed. The next close shows the
 * rows that this has given up.
 *
 * @param check  NULL removes the check, which cannot fail. Do that before `context` or the thread
 *               ends, since the library keeps both pointers until then.
 */
SRLOAD_API srload_status srload_thread_set_interrupt(srload_interrupt_check *check, void *context,
                                                     srload_error **err);

/* ---- Two-phase commit ---------------------------------------------------------------------- */

/*
 * These need the option transactional, and answer SRLOAD_ERR_USAGE without it. docs/transactions.md
 * has the order in which to call them. Those that take a handle make their requests on the caller's
 * thread. Any sink on the same table may make them, in any process, and as often as it likes.
 *
 * To merge checkpoints of one sink, join their handles, oldest first, as "[HANDLE,HANDLE]". That is
 * a handle too, and covers the rows of them all.
 */

/**
 * As srload_sink_flush(), and then gives the handle of a checkpoint: the rows appended before this
 * call that no earlier handle covers. Store it with your position before you commit.
 *
 * @param[out] out  One line of text, or NULL on failure; release it with srload_text_free().
 */
SRLOAD_API srload_status srload_sink_prepare(srload_sink *sink, int32_t timeout_ms, char **out,
                                             srload_error **err);

/**
 * Commits a checkpoint's transactions one by one, in order. That is not atomic.
 *
 * @retval SRLOAD_ERR_TIMEOUT   Some are not committed yet. Call again.
 * @retval SRLOAD_ERR_LOAD      One expired, was rolled back, or can no longer be committed.
 *                              With the cause "aborted" none is committed; with
 *                              "partly_committed" all others are.
 * @retval SRLOAD_ERR_IN_DOUBT  The server has forgotten one, which either committed or expired.
 * @retval SRLOAD_ERR_USAGE     The handle is damaged, or is for another table.
 */
SRLOAD_API srload_status srload_sink_commit(srload_sink *sink, const char *handle,
                                            int32_t timeout_ms, srload_error **err);

/**
 * Aborts a checkpoint's transactions. Their rows count as failed, but that is no sticky failure,
 * and they are not handed back.
 *
 * @retval SRLOAD_ERR_TIMEOUT  Some are not aborted yet. Call again.
 * @retval SRLOAD_ERR_USAGE    Also where its commit has begun, which only a commit can finish.
 */
SRLOAD_API srload_status srload_sink_rollback(srload_sink *sink, const char *handle,
                                              int32_t timeout_ms, srload_error **err);

/**
 * After a crash, with the last handle that was stored: aborts whatever its sink began after it,
 * and then is srload_sink_commit(). That sink must be dead.
 *
 * @retval SRLOAD_ERR_USAGE  Also where a later checkpoint of that sink has been committed.
 */
SRLOAD_API srload_status srload_sink_recover(srload_sink *sink, const char *handle,
                                             int32_t timeout_ms, srload_error **err);

/** Wipes and releases text that the library gave. */
SRLOAD_API void srload_text_free(char *text);

/* ---- A table for some rows ----------------------------------------------------------------- */

/*
 * A sink that is opened with `schema=infer` loads nothing. It finds the columns that would hold all
 * the rows that you append; docs/create-table.md has the rules. It takes values, JSON and Arrow,
 * and each new name adds a column, whose type is "ANY" until the sink is closed. With the option
 * create_table, srload_sink_open() tries the login and srload_sink_close() creates the table,
 * unless it exists. The calls that concern loads answer SRLOAD_ERR_USAGE.
 */

/**
 * Writes the CREATE TABLE statement for the rows so far, without a network call. The sink takes no
 * more rows afterwards. Later releases may choose other types, and word the statement differently.
 *
 * @param[out] out  The statement, or NULL on failure; release it with srload_text_free().
 *
 * @retval SRLOAD_ERR_ROW    No table can hold the rows; the message says why.
 * @retval SRLOAD_ERR_USAGE  The option primary_key or table_partition does not suit them.
 */
SRLOAD_API srload_status srload_sink_table_sql(srload_sink *sink, char **out, srload_error **err);

/* ---- Routine Load -------------------------------------------------------------------------- */

/**
 * Writes the CREATE ROUTINE LOAD statement by which StarRocks itself applies a topic of Debezium
 * events to a primary-key table; docs/cdc.md has the rules. It reads the table's schema from an FE,
 * or with the option `schema` makes no network call. It creates nothing: run the statement in a
 * MySQL client. Later releases may word the statement differently.
 *
 * @param sample    One event of the topic, which tells the events' shape, the fields' names and
 *                  their encodings. Or NULL, with the options job_shape and cdc_hint.NAME.
 * @param[out] out  The statement, or NULL on failure; release it with srload_text_free(). It shows
 *                  any password among the kafka.NAME options.
 *
 * @retval SRLOAD_ERR_USAGE  As for srload_sink_open(); or, with the cause "not_representable", no
 *                           statement would be sound, and the message has the cure.
 * @retval SRLOAD_ERR_ROW    The sample holds no row, or cannot be converted.
 * @retval SRLOAD_ERR_CONNECT, SRLOAD_ERR_AUTH, SRLOAD_ERR_IO  As for srload_sink_open().
 */
SRLOAD_API srload_status srload_routine_load_sql(const srload_config *config, const char *sample,
                                                 size_t sample_size, char **out,
                                                 srload_error **err);

/* ---- Events -------------------------------------------------------------------------------- */

typedef enum srload_event_type {
    SRLOAD_EVENT_LOADED = 1,   /**< A batch is committed. */
    SRLOAD_EVENT_RETRY = 2,    /**< An attempt failed, and the sink will try again. */
    SRLOAD_EVENT_WARNING = 3,  /**< Something that you may want to change. */
    SRLOAD_EVENT_FAILED = 4,   /**< Rows failed for good, and are not in the table. */
    SRLOAD_EVENT_IN_DOUBT = 5, /**< Rows may or may not be in the table. */
    SRLOAD_EVENT_SENDING = 6,  /**< With the option journal: a load waits for its permit. */
    SRLOAD_EVENT_ENDED = 7     /**< With the option journal: a load has stored its rows, or none. */
} srload_event_type;

/** Something that happened. It may outlive its sink; what it lends lives as long as it does. */
typedef struct srload_event srload_event;

/**
 * Takes the oldest event. Undelivered rows wait in their events and take up room, in the buffer or
 * the spool, until you collect them here or give them up with srload_sink_acknowledge().
 *
 * @param[out] out  The event, to be released with srload_event_free(). NULL at the timeout, and
 *                  at once when a closed sink has none left.
 */
SRLOAD_API srload_status srload_sink_poll(srload_sink *sink, int32_t timeout_ms, srload_event **out,
                                          srload_error **err);

SRLOAD_API srload_event_type srload_event_kind(const srload_event *event);

/** As srload_error_message(). */
SRLOAD_API const char *srload_event_message(const srload_event *event);

/** As srload_error_cause(). */
SRLOAD_API const char *srload_event_cause(const srload_event *event);

/** The column or field that it is about, or NULL if there is none or the server does not say. */
SRLOAD_API const char *srload_event_column(const srload_event *event);

/** The label of the load concerned, or "" where there is none. */
SRLOAD_API const char *srload_event_label(const srload_event *event);

/** The option `name` of the sink that it came from. */
SRLOAD_API const char *srload_event_sink_name(const srload_event *event);

/** How many rows the event is about, whether or not it holds them. */
SRLOAD_API uint64_t srload_event_row_count(const srload_event *event);

/**
 * Which row is the first of those that failed or are in doubt: 1 for the first row that this sink
 * took, and so on. Its other rows came later, but need not be the next ones. It is 0 for other
 * events, and for rows that an earlier sink left in the spool.
 */
SRLOAD_API uint64_t srload_event_first_row_number(const srload_event *event);

/**
 * Undelivered row `index`, in the order appended, or NULL past the last that the event holds.
 * It holds none that are in the dead-letter file or were discarded. A NUL follows the row.
 *
 * @param[out] size    May be NULL. The row's size in bytes.
 * @param[out] is_raw  May be NULL. 0 for a JSON object that srload_sink_append_json() accepts;
 *                     1 for a row as it was given to srload_sink_append_raw().
 */
SRLOAD_API const char *srload_event_row(const srload_event *event, size_t index, size_t *size,
                                        int *is_raw);

SRLOAD_API void srload_event_free(srload_event *event);

/* ---- The journal --------------------------------------------------------------------------- */

/*
 * For a host that can read its rows again after a crash, and must not store them twice. With the
 * option journal, each load waits until you have recorded it, wherever you like. So poll while you
 * append, flush or close. docs/resume.md has the steps.
 */

/**
 * For SRLOAD_EVENT_SENDING: one word of ASCII, by which any sink can later learn what became of the
 * load. A retry brings a new ticket for the same label and rows. It is "" for other events.
 */
SRLOAD_API const char *srload_event_ticket(const srload_event *event);

/**
 * With the option journal: range `index` of the rows that a load will send, that it has stored, or
 * that failed or are in doubt. The ranges ascend, and leave out `*end`. Rows are numbered as for
 * srload_event_first_row_number(). Returns 0 past the last range.
 */
SRLOAD_API int srload_event_range(const srload_event *event, size_t index, uint64_t *first,
                                  uint64_t *end);

/** Lets the load with this label go. Call it once its ticket and rows are stored durably. */
SRLOAD_API srload_status srload_sink_permit(srload_sink *sink, const char *label,
                                            srload_error **err);

/**
 * After a crash, for each ticket whose load you did not see end: ends that load, and sees that no
 * request of it can still commit. Its sink must be dead. Any sink on the same table may make this
 * call, as often as it likes. Where the destination cannot be asked, its guarantee decides.
 *
 * @param[out] is_loaded  1 if its rows are stored; 0 if you must append them again.
 *
 * @retval SRLOAD_ERR_IN_DOUBT  Nobody can tell.
 * @retval SRLOAD_ERR_TIMEOUT   Call again.
 * @retval SRLOAD_ERR_USAGE     The ticket is damaged, or is for another table.
 */
SRLOAD_API srload_status srload_sink_resolve(srload_sink *sink, const char *ticket,
                                             int32_t timeout_ms, int *is_loaded,
                                             srload_error **err);

/** The stamp of a table that has no partition yet. Take another once it has rows. */
#define SRLOAD_NO_PARTITIONS "none"

/**
 * Gives one word of ASCII that tells the table from a later one of its name. It is "" where the
 * destination does not say.
 *
 * @param earlier   A stamp of the table into which you have loaded rows, or NULL.
 * @param[out] out  The stamp, or NULL on failure; release it with srload_text_free().
 *
 * @retval SRLOAD_ERR_USAGE  The table has been dropped, truncated, overwritten or swapped since
 *                           `earlier`. The cause is "table_emptied" if it has had no load since,
 *                           and otherwise "table_replaced".
 * @retval SRLOAD_ERR_CONNECT, SRLOAD_ERR_AUTH  As for srload_sink_open().
 */
SRLOAD_API srload_status srload_sink_stamp_table(srload_sink *sink, const char *earlier,
                                                 int32_t timeout_ms, char **out,
                                                 srload_error **err);

/* ---- Dead letters -------------------------------------------------------------------------- */

/*
 * With the option dead_letter_path a sink writes its own dead letters. These two calls are for a
 * host that chooses which to write, adds to them, or keeps input that was refused.
 */

/**
 * Formats dead letters as docs/delivery.md describes them: a line for each row that `event` holds,
 * or one line without a row for `refusal`, the error of an append. One of the two must be NULL.
 *
 * @param names     Of `count` members to add to each line, such as the input and where it came
 *                  from. Each is of ASCII letters, digits and '_', and none of the format's own.
 * @param values    Each is null, an int, text or bytes. What is not UTF-8 is written in hex, and
 *                  its name gains "_hex".
 * @param[out] out  The lines, or NULL on failure; release them with srload_text_free().
 */
SRLOAD_API srload_status srload_sink_format_dead_letters(const srload_sink *sink,
                                                         const srload_event *event,
                                                         const srload_error *refusal,
                                                         const char *const *names,
                                                         const srload_value *values, size_t count,
                                                         char **out, srload_error **err);

/**
 * Appends whole lines to a dead-letter file, which it creates if need be, and syncs it. Sinks and
 * processes may share the file, and it waits up to 30 s for their lock. With "" it tests the file.
 *
 * @retval SRLOAD_ERR_IO  None of the lines is in the file, unless the message says otherwise.
 */
SRLOAD_API srload_status srload_dead_letters_append(const char *path, const char *lines,
                                                    srload_error **err);

#ifdef __cplusplus
}
#endif

#endif
