#include "stress/sim/table.h"

#include <stdio.h>

table_definition table;

static row *last_changes[KEY_COUNT];

static void empty_table(void)
{
    for (int key = 0; key < KEY_COUNT; key++) {
        last_changes[key] = NULL;
    }
    for (int i = 0; i < row_count; i++) {
        rows[i].is_in_present_table = false;
    }
}

void create_table(void)
{
    table = (table_definition){.has_keys = plan.has_keys, .value_column = 'v', .value_length = 20};
    empty_table();
}

/* Returns the tally of the change, or NULL where the lot fell on one that cannot be made. */
static const char *make_change(void)
{
    int lot = between(0, 99);
    bool is_text = table.value_column != 0 && !table.is_value_integer;
    if (lot < 20 && table.value_column == 'v') {
        table.value_column = 'w';
        return "table: column renamed";
    }
    if (lot >= 20 && lot < 30 && table.value_column != 0) {
        table.value_column = 0;
        return "table: column dropped";
    }
    if (lot >= 30 && lot < 50 && is_text) {
        table.is_value_integer = true;
        return "table: column retyped";
    }
    if (lot >= 50 && lot < 58 && is_text) {
        table.value_length += 10;
        return "table: column widened";
    }
    if (lot >= 58 && lot < 66 && !table.has_added_column) {
        table.has_added_column = true;
        return "table: column added";
    }

    /* A sink for deletes is rightly refused at open for a table without keys. */
    bool will_open = row_count == 0 || plan.has_spool || plan.is_transactional;
    if (lot >= 66 && table.id == 0 && !(table.has_keys && will_open)) {
        table.id++;
        table.has_keys = !table.has_keys;
        empty_table();
        return table.has_keys ? "table: swapped, gains keys" : "table: swapped, loses keys";
    }
    return NULL;
}

void change_table(void)
{
    const char *change = table.version < plan.change_count ? make_change() : NULL;
    if (change != NULL) {
        table.version++;
        tally(change);
    }
}

void describe_table(char *out, size_t size)
{
    char value[128] = "";
    if (table.value_column != 0) {
        snprintf(value, sizeof value,
                 ",{\"name\":\"%c\",\"type\":{\"name\":\"%s\",\"columnSize\":%d},"
                 "\"isAllowNull\":true}",
                 table.value_column, table.is_value_integer ? "INT" : "VARCHAR",
                 table.is_value_integer ? 10 : table.value_length);
    }
    snprintf(out, size,
             "{\"result\":{\"id\":%d,\"keysType\":\"%s\",\"columns\":["
             "{\"name\":\"k\",\"type\":{\"name\":\"INT\"},\"isKey\":true,\"isAllowNull\":false},"
             "{\"name\":\"id\",\"type\":{\"name\":\"INT\"},\"isAllowNull\":true}%s%s]}}",
             table.id + 1, table.has_keys ? "PRIMARY_KEYS" : "DUP_KEYS", value,
             table.has_added_column
                 ? ",{\"name\":\"x\",\"type\":{\"name\":\"INT\"},\"isAllowNull\":true}"
                 : "");
}

void list_columns(char *out, size_t size)
{
#define COLUMN(definition) "\\n  " definition " NULL COMMENT \\\"\\\""
    char value[96] = "";
    if (table.value_column != 0) {
        snprintf(value, sizeof value, "," COLUMN("`%c` %s(%d)"), table.value_column,
                 table.is_value_integer ? "int" : "varchar",
                 table.is_value_integer ? 11 : table.value_length);
    }
    snprintf(out, size, COLUMN("`k` int(11) NOT") "," COLUMN("`id` int(11)") "%s%s", value,
             table.has_added_column ? "," COLUMN("`x` int(11)") : "");
#undef COLUMN
}

/*
 * The server reports success for each of these: it discards a field that is no column, cuts the
 * fraction off a number for an INT, and stores a delete as a row where there is no primary key.
 */
bool fits_table(const row *self)
{
    if (self->is_delete) {
        return table.has_keys;
    }
    return self->value == NO_VALUE || (self->value_column == table.value_column &&
                                       !(table.is_value_integer && self->value == FRACTION));
}

/* The user gives the order up by asking for more than one load at a time. */
bool must_keep_order(void)
{
    return table.has_keys && plan.max_in_flight <= 1;
}

void store_row(row *self, int table_id)
{
    int number = number_of(self);
    promise(self->outcome != FAILED, "row %d was reported failed, and is stored", number);
    promise(!self->is_stored || plan.store == RECEIVER, "row %d is stored twice", number);
    self->is_stored_twice = self->is_stored;
    self->is_stored = true;
    if (table_id != table.id) {
        return;
    }
    self->is_in_present_table = true;
    const row *last = last_changes[self->key];
    last_changes[self->key] = self;

    /* A repeat or a swap can explain it, and then judge_history() sees what the host was told. */
    promise(!must_keep_order() || last == NULL || last <= self || self->is_stored_twice ||
                plan.store == RECEIVER || table.id > 0,
            "row %d overwrites a later change to its key", number);
}

const row *last_change_to(int key)
{
    return last_changes[key];
}
