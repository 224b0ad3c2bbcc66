#include "drivers/starrocks/request.h"

#include <stdarg.h>

#include "base/alloc.h"

enum {
    REPLY_MAX_BYTES = 1 << 20
};

void srl_starrocks_request(srl_connection *connection, srl_request request, srl_reply *reply,
                           const char *path_format, ...)
{
    srl_buf path = {0};
    va_list args;
    va_start(args, path_format);
    srl_buf_vprintf(&path, path_format, args);
    va_end(args);
    request.path = srl_buf_text(&path);
    request.own_path_start = "/api/";
    request.reply_max_bytes = SRL_MAX(request.reply_max_bytes, REPLY_MAX_BYTES);
    if (path.failed) {
        *reply = (srl_reply){.problem = srl_error_nomem()};
    } else {
        srl_http_send(srl_web_http(connection), &request, reply);
    }
    srl_buf_free(&path);
}
