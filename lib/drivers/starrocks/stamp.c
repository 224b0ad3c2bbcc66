#include "drivers/starrocks/stamp.h"

#include <stdio.h>

#include "drivers/starrocks/sql.h"

enum {
    END_COUNT = 2 /* A stamp has so many partitions from each end of the list. */
};

static srload_status list_partitions(srl_connection *connection, json_t **rows, srload_error **err)
{
    const srl_target_options *target = &srl_starrocks_of(connection)->target;
    srl_buf statement = {0};
    srl_buf_printf(&statement, "SHOW PARTITIONS FROM `%s`.`%s` ORDER BY PartitionId DESC",
                   target->database, target->table);
    const char *text = srl_buf_text(&statement);
    srload_status status =
        statement.failed ? srl_fail_nomem(err) : srl_starrocks_show(connection, text, rows, err);
    srl_buf_free(&statement);
    return status;
}

static bool has_word(const char *list, const char *word)
{
    for (const char *found = list; (found = strstr(found, word)) != NULL; found++) {
        if (found == list || found[-1] == ',') {
            return true;
        }
    }
    return false;
}

srload_status srl_starrocks_stamp(srl_connection *connection, const char *earlier, srl_buf *stamp,
                                  srload_error **err)
{
    json_t *rows = NULL;
    SRL_TRY(list_partitions(connection, &rows, err));
    if (rows == NULL) {
        srl_buf_put_text(stamp, earlier);
        return SRLOAD_OK;
    }
    size_t count = json_array_size(rows);
    bool is_same = earlier[0] == '\0' || (count > 0 && strcmp(earlier, SRLOAD_NO_PARTITIONS) == 0);
    bool is_unused = true;
    srl_buf_put_text(stamp, count == 0 ? SRLOAD_NO_PARTITIONS : "");
    for (size_t i = 0; i < count; i++) {
        /* Ids count up alike in every cluster, and the epoch holds the time of the creation. */
        const json_t *row = json_array_get(rows, i);
        char word[64];
        snprintf(word, sizeof word, "%.24s:%.24s,", srl_json_member(row, "PartitionId"),
                 srl_json_member(row, "VersionEpoch"));
        is_same |= has_word(earlier, word);
        is_unused &= strcmp(srl_json_member(row, "VisibleVersion"), "1") == 0;
        if (i < END_COUNT || count - i <= END_COUNT) {
            srl_buf_put_text(stamp, word);
        }
    }
    json_decref(rows);
    if (is_same) {
        return SRLOAD_OK;
    }
    return is_unused
               ? srl_fail(err, SRLOAD_ERR_USAGE, "table_emptied",
                          "the table has been emptied, or dropped and made again")
               : srl_fail(err, SRLOAD_ERR_USAGE, "table_replaced",
                          "the table has been emptied or replaced, and has had other loads since");
}
