/* Writes the CREATE TABLE statement, and refuses what the FE would refuse. */
#include "base/alloc.h"
#include "base/text/text.h"
#include "drivers/starrocks/create_table/create_table.h"
#include "schema/sql.h"

#define OPTION(member, type) SRL_OPTION(srl_create_options, member, type)

static const srl_option options[] = {
    {OPTION(create_table, BOOL), .fallback = "false",
     .help = "With `schema=infer`: `close` [creates the table](create-table.md#from-c), unless it "
             "exists. Other sinks ignore the rest of this section."},
    {OPTION(table_partition, TEXT),
     .help = "A column, or `hour(COLUMN)`, `day(COLUMN)`, `month(COLUMN)` or `year(COLUMN)`."},
    {.key = SRL_TABLE_PROPERTY_PREFIX,
     .type = SRL_OPTION_FAMILY,
     .help = "A property of the table, such as `table_property.replication_num`."},
    {OPTION(mysql_port, INTEGER), .fallback = "9030", .min = 1, .max = 65535,
     .help = "The FEs' `query_port`, on the hosts of `url`."},
};

const srl_option_table srl_create_option_table = {"Creating a table", options, SRL_COUNT(options)};

enum {
    KEY_MAX_BYTES = 128, /* This is the BE's primary_key_limit_size. */
    PARTITIONS_WANTED_MAX = 400,
};

typedef struct table {
    const srload_config *config;
    const srl_inference *found;
    const srl_names *keys; /* These are the primary key, if there is one. */
    /* A table without that is sorted by this column. It is NULL if no column can be a key. */
    const srl_inferred_column *sort_key;
    const srl_inferred_column *partition_column;
    const char *partition_unit; /* If it is NULL, each value has a partition. */
} table;

static srload_status find_column(const table *self, const char *option, srl_span name,
                                 const srl_inferred_column **out, srload_error **err)
{
    size_t index;
    if (!srl_index_find(&self->found->index, name, &index)) {
        return srl_bad_option(err, "%s names `%s`, but the rows have no such column", option,
                              srl_excerpt_of(name).text);
    }
    *out = &self->found->columns[index];
    return SRLOAD_OK;
}

/* Returns the most that a value takes of a primary key, or 0 if its type cannot be in one. */
static size_t key_bytes(const srl_inferred_column *column)
{
    static const size_t sizes[SRL_TYPE_KIND_COUNT] = {[SRL_BOOLEAN] = 1,
                                                      [SRL_BIGINT] = 8,
                                                      [SRL_LARGEINT] = 16,
                                                      [SRL_DATE] = 4,
                                                      [SRL_DATETIME] = 8};
    const size_t ending_bytes = 2;
    return column->type.kind == SRL_VARCHAR ? column->profile.max_bytes + ending_bytes
                                            : sizes[column->type.kind];
}

static bool is_primary(const table *self, const srl_inferred_column *column)
{
    for (size_t i = 0; i < self->keys->count; i++) {
        if (srl_text_is_nocase(self->keys->items[i], column->name)) {
            return true;
        }
    }
    return false;
}

static srload_status check_primary_key(const table *self, srload_error **err)
{
    size_t size = 0;
    const srl_inferred_column *key = NULL;
    for (size_t i = 0; i < self->keys->count; i++) {
        SRL_TRY(find_column(self, "primary_key", srl_span_of(self->keys->items[i]), &key, err));
        for (size_t j = 0; j < i; j++) {
            if (srl_text_is_nocase(self->keys->items[j], key->name)) {
                return srl_bad_option(err, "primary_key names `%s` twice", key->name);
            }
        }
        if (key_bytes(key) == 0) {
            return srl_bad_option(err, "primary_key: `%s` is %s, which cannot be in a primary key",
                                  key->name, key->type_sql);
        }
        if (key->value_count < self->found->row_count) {
            return srl_bad_option(err, "primary_key: some rows have no value for `%s`", key->name);
        }
        size += key_bytes(key);
    }
    size -= key != NULL && key->type.kind == SRL_VARCHAR ? 2 : 0; /* The last needs no ending. */
    return size <= KEY_MAX_BYTES
               ? SRLOAD_OK
               : srl_bad_option(err,
                                "primary_key: its values take up to %zu bytes, and a key has %d",
                                size, KEY_MAX_BYTES);
}

static const srl_inferred_column *first_sortable(const srl_inference *found)
{
    for (size_t i = 0; i < found->count; i++) {
        if (key_bytes(&found->columns[i]) > 0 || found->columns[i].type.kind == SRL_DECIMAL) {
            return &found->columns[i];
        }
    }
    return NULL;
}

/* Splits month(day) into its unit and its column. A name alone has no unit. */
static const char *take_unit(srl_span *text)
{
    static const char *const units[] = {"hour", "day", "month", "year"};
    for (size_t i = 0; i < SRL_COUNT(units); i++) {
        size_t size = strlen(units[i]);
        if (text->size > size + 2 && srl_span_is_nocase((srl_span){text->data, size}, units[i]) &&
            text->data[size] == '(' && text->data[text->size - 1] == ')') {
            *text = srl_span_trim((srl_span){text->data + size + 1, text->size - size - 2});
            return units[i];
        }
    }
    return NULL;
}

/* Chooses the finest unit that gives these rows a few hundred partitions at most. */
static const char *fit_unit(const srl_profile *profile)
{
    int64_t days = (profile->last_micros - profile->first_micros) / SRL_MICROS_PER_DAY;
    return days < PARTITIONS_WANTED_MAX        ? "day"
           : days / 30 < PARTITIONS_WANTED_MAX ? "month"
                                               : "year";
}

static srload_status plan_partitions(table *self, const char *option, srload_error **err)
{
    srl_span name = srl_span_trim(srl_span_of(option));
    const char *unit = take_unit(&name);
    if (name.size > 2 && name.data[0] == '`' && name.data[name.size - 1] == '`') {
        name = (srl_span){name.data + 1, name.size - 2};
    }
    const srl_inferred_column *column;
    SRL_TRY(find_column(self, "table_partition", name, &column, err));
    srl_type_kind kind = column->type.kind;
    bool is_time = kind == SRL_DATE || kind == SRL_DATETIME;
    if (key_bytes(column) == 0 || (unit != NULL && !is_time) ||
        (unit != NULL && kind == SRL_DATE && strcmp(unit, "hour") == 0)) {
        return srl_bad_option(err, "table_partition: `%s` is %s, which cannot be partitioned%s%s",
                              column->name, column->type_sql, unit != NULL ? " by " : "",
                              unit != NULL ? unit : "");
    }
    if (self->keys->count > 0 && !is_primary(self, column)) {
        return srl_bad_option(err, "table_partition: `%s` must also be in primary_key",
                              column->name);
    }
    self->partition_column = column;
    self->partition_unit = unit == NULL && is_time ? fit_unit(&column->profile) : unit;
    return SRLOAD_OK;
}

static const char *remark_on(const srl_inferred_column *column)
{
    const srl_profile *profile = &column->profile;
    bool has_only_times = (profile->forms & ~(unsigned)(SRL_FORM_DATE | SRL_FORM_TIME)) == 0;
    if (profile->forms == 0) {
        return " -- No row has a value.";
    }
    if (has_only_times && profile->needs_zone) {
        return " -- Times with a zone are DATETIME only with the option timezone.";
    }
    if (has_only_times && profile->needs_rounding) {
        return " -- Times finer than a microsecond are DATETIME only with rounding=true.";
    }
    return column->type.kind == SRL_VARCHAR && profile->refuses_json
               ? " -- The type JSON would change a number, or drop a repeated key."
               : "";
}

static void put_column(const table *self, const srl_inferred_column *column, size_t *left_count,
                       srl_buf *out)
{
    srl_buf_printf(out, "  `%s` %s%s%s%s\n", column->name, column->type_sql,
                   is_primary(self, column) ? " NOT NULL" : "", --*left_count > 0 ? "," : "",
                   remark_on(column));
}

/* The keys must come first. */
static void put_columns(const table *self, srl_buf *out)
{
    const srl_inference *found = self->found;
    size_t left_count = found->count, index;
    for (size_t i = 0; i < self->keys->count; i++) {
        srl_index_find(&found->index, srl_span_of(self->keys->items[i]), &index);
        put_column(self, &found->columns[index], &left_count, out);
    }
    if (self->sort_key != NULL) {
        put_column(self, self->sort_key, &left_count, out);
    }
    for (const srl_inferred_column *each = found->columns; left_count > 0; each++) {
        if (each != self->sort_key && !is_primary(self, each)) {
            put_column(self, each, &left_count, out);
        }
    }
}

static void put_keys(const table *self, const char *clause, srl_buf *out)
{
    for (size_t i = 0, index; i < self->keys->count; i++) {
        srl_index_find(&self->found->index, srl_span_of(self->keys->items[i]), &index);
        srl_buf_printf(out, "%s`%s`", i == 0 ? clause : ", ", self->found->columns[index].name);
    }
    srl_buf_put_char(out, ')');
}

/* Names a column that the rows do not have, for a table none of whose own can be its key. */
static void put_spare_name(const table *self, srl_buf *out)
{
    srl_buf name = {0};
    srl_buf_put_text(&name, "sort_key");
    while (!name.failed && srl_index_find(&self->found->index, srl_buf_span(&name), &(size_t){0})) {
        srl_buf_put_char(&name, '_');
    }
    srl_buf_printf(out, "`%s`", srl_buf_text(&name));
    out->failed |= name.failed;
    srl_buf_free(&name);
}

static void put_properties(const table *self, bool has_one_backend, srl_buf *out)
{
    const char *lead = "\nPROPERTIES (";
    if (has_one_backend &&
        srl_config_get(self->config, SRL_TABLE_PROPERTY_PREFIX "replication_num") == NULL) {
        srl_buf_printf(out, "%s'replication_num' = '1'", lead);
        lead = ", ";
    }
    srl_setting setting;
    for (size_t i = 0; srl_config_next(self->config, SRL_TABLE_PROPERTY_PREFIX, &i, &setting);) {
        srl_buf_put_text(out, lead);
        srl_sql_put_string(out, setting.key);
        srl_buf_put_text(out, " = ");
        srl_sql_put_string(out, setting.value);
        lead = ", ";
    }
    srl_buf_put_text(out, lead[0] == ',' ? ")" : "");
}

static void put_statement(const table *self, bool has_one_backend, srl_buf *out)
{
    const char *database = srl_config_get(self->config, "database");
    srl_buf_put_text(out, "CREATE TABLE IF NOT EXISTS ");
    if (database != NULL) {
        srl_buf_printf(out, "`%s`.", database);
    }
    srl_buf_printf(out, "`%s` (\n", srl_config_get(self->config, "table"));
    bool needs_spare = self->keys->count == 0 && self->sort_key == NULL;
    if (needs_spare) {
        srl_buf_put_text(out, "  ");
        put_spare_name(self, out);
        srl_buf_put_text(out, " TINYINT, -- It stays NULL. No other column can be a sort key.\n");
    }
    put_columns(self, out);
    if (self->keys->count > 0) {
        put_keys(self, ")\nPRIMARY KEY (", out);
    } else if (self->sort_key == NULL) {
        srl_buf_put_text(out, ")\nDUPLICATE KEY (");
        put_spare_name(self, out);
        srl_buf_put_char(out, ')');
    } else {
        srl_buf_printf(out, ")\nDUPLICATE KEY (`%s`)", self->sort_key->name);
    }
    if (self->partition_unit != NULL) {
        srl_buf_printf(out, "\nPARTITION BY date_trunc('%s', `%s`)", self->partition_unit,
                       self->partition_column->name);
    } else if (self->partition_column != NULL) {
        srl_buf_printf(out, "\nPARTITION BY (`%s`)", self->partition_column->name);
    }
    if (self->keys->count > 0) {
        put_keys(self, "\nDISTRIBUTED BY HASH (", out);
    } else {
        srl_buf_put_text(out, "\nDISTRIBUTED BY RANDOM");
    }
    put_properties(self, has_one_backend, out);
}

srload_status srl_starrocks_put_create(const srload_config *config, const srl_inference *found,
                                       bool has_one_backend, srl_buf *out, srload_error **err)
{
    table self = {config, found, .keys = &found->layout.keys};
    SRL_TRY(srl_starrocks_check_cases(found, err));
    SRL_TRY(check_primary_key(&self, err));
    if (self.keys->count == 0 && found->layout.options.enable_upsert_delete) {
        return srl_bad_option(err, "a table for deletes needs the option primary_key");
    }
    self.sort_key = self.keys->count == 0 ? first_sortable(found) : NULL;
    const char *table_partition = srl_config_get(config, "table_partition");
    if (table_partition != NULL) {
        SRL_TRY(plan_partitions(&self, table_partition, err));
    }
    put_statement(&self, has_one_backend, out);
    return out->failed ? srl_fail_nomem(err) : SRLOAD_OK;
}
