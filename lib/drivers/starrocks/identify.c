#include "drivers/starrocks/identify.h"

#include <stdio.h>

#include "buffer/spool/identity.h"
#include "drivers/starrocks/sql.h"

/* The names that old releases gave have no time in them, and two clusters may have the same. */
static void add_frontend(srl_buf *description, const char *name)
{
    const char *time = strrchr(name, '_');
    if (time != NULL && strspn(time + 1, "0123456789") == strlen("1700000000000")) {
        srl_identity_add(description, SRL_IDENTITY_MEMBER, srl_span_of(name));
    }
}

static void take_frontend(srl_buf *description, const json_t *row)
{
    srl_identity_add(description, SRL_IDENTITY_CLUSTER,
                     srl_span_of(srl_json_member(row, "ClusterId")));
    add_frontend(description, srl_json_member(row, "Name"));
}

static void take_session(srl_buf *description, const json_t *row)
{
    add_frontend(description, srl_json_member(row, "ServerName"));
}

/* Ids count up alike in every cluster, and a partition from an old release has the epoch 0. */
static void take_partition(srl_buf *description, const json_t *row)
{
    const char *epoch = srl_json_member(row, "VersionEpoch");
    char text[64];
    if (epoch[0] >= '1' && epoch[0] <= '9') {
        snprintf(text, sizeof text, "%.24s@%.24s", srl_json_member(row, "PartitionId"), epoch);
        srl_identity_add(description, SRL_IDENTITY_MEMBER, srl_span_of(text));
    }
}

typedef struct identification {
    srl_connection *connection;
    srl_buf *description;
    bool has_answer;
    bool is_unreachable; /* No FE answered, so more queries would only cost time. */
    srload_status status;
    srload_error *problem;
} identification;

static void ask(identification *self, const char *statement,
                void (*take)(srl_buf *, const json_t *))
{
    if (self->is_unreachable) {
        return;
    }
    json_t *rows;
    srl_error_replace(&self->problem, NULL);
    self->status = srl_starrocks_show(self->connection, statement, &rows, &self->problem);
    self->has_answer |= self->status == SRLOAD_OK;
    self->is_unreachable =
        self->status == SRLOAD_ERR_NOMEM ||
        (self->status == SRLOAD_ERR_CONNECT && !srl_error_is(self->problem, SRL_ERROR_BAD_REPLY));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        take(self->description, json_array_get(rows, i));
    }
    json_decref(rows);
}

srload_status srl_starrocks_identify(srl_connection *connection, srl_buf *description,
                                     srload_error **err)
{
    identification self = {.connection = connection, .description = description};
    const srl_target_options *target = &srl_starrocks_of(self.connection)->target;
    srl_buf partitions = {0};
    srl_buf_printf(&partitions, "SHOW PARTITIONS FROM `%s`.`%s` ORDER BY PartitionId DESC LIMIT 4",
                   target->database, target->table);
    const char *statement = srl_buf_text(&partitions);
    if (partitions.failed) {
        srl_buf_free(&partitions);
        return srl_fail_nomem(err);
    }
    ask(&self, "SHOW FRONTENDS", take_frontend);
    if (!self.has_answer) {
        ask(&self, "SHOW PROCESSLIST", take_session);
    }
    ask(&self, statement, take_partition);
    srl_buf_free(&partitions);
    if (self.has_answer && !self.is_unreachable) {
        srload_error_free(self.problem);
        return SRLOAD_OK;
    }
    srl_error_give(err, self.problem);
    return self.status;
}
