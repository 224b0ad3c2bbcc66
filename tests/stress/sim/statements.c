/* The model server's SQL over HTTP. Some histories play a server that has none. */
#include <string.h>

#include "stress/sim/calls.h"
#include "stress/sim/table.h"

/* A row is bad by lot and not by its key, so these bounds mislead a sink that believes them. */
static const char partitions[] = "\\nPARTITION BY RANGE(`k`)\\n"
                                 "(PARTITION p VALUES [(\\\"0\\\"), (\\\"2\\\")))";

static void show_create_table(exchange *request)
{
    char columns[256];
    list_columns(columns, sizeof columns);
    answer(request, "{\"data\":[{\"Create Table\":\"CREATE TABLE `t` (%s\\n) ENGINE=OLAP%s\"}]}",
           columns, partitions);
}

void serve_statement(exchange *request, const char *label)
{
    (void)label;
    const char *text = request->text;
    trace("  statement %s", text);
    if (strstr(text, "SHOW CREATE TABLE") != NULL) {
        show_create_table(request);
    } else if (strstr(text, "'time_zone'") != NULL) {
        answer(request, "{\"data\":[{\"Value\":\"UTC\"}]}");
    } else if (strstr(text, "'version_comment'") != NULL) {
        answer(request, "{\"data\":[{\"Value\":\"3.5.0\"}]}");
    } else if (strstr(text, "SHOW FRONTENDS") != NULL) {
        answer(request, "{\"data\":[{\"ClusterId\":\"7\",\"Name\":\"fe_9010_1700000000000\"}]}");
    } else if (strstr(text, "SHOW PROCESSLIST") != NULL) {
        answer(request, "{\"data\":[{\"ServerName\":\"fe_9010_1700000000000\"}]}");
    } else {
        promise(strstr(text, "SHOW PARTITIONS") != NULL, "the model does not know %s", text);
        answer(request, "{\"data\":[{\"PartitionId\":\"%d\",\"VersionEpoch\":\"9\"}]}", table.id);
    }
}
