#include "append/arrow.h"

#include <errno.h>

#include "append/stage_arrow.h"
#include "base/text/text.h"

srload_status srl_append_arrow(srl_appender *appender, const struct ArrowSchema *schema,
                               const struct ArrowArray *batch, size_t *taken, srload_error **err)
{
    srl_arrow_input input = {.schema = schema, .batch = batch};
    size_t count;
    srload_status status = srl_appender_append(appender, srl_stage_arrow, &input, &count, err);
    srl_arrow_input_free(&input);
    *taken += count;
    return status;
}

static srload_status check_stream(struct ArrowArrayStream *stream, int code, srload_error **err)
{
    if (code == 0) {
        return SRLOAD_OK;
    }
    const char *reason = stream->get_last_error(stream);
    char shown[400];
    srl_printable(shown, sizeof shown, srl_span_of(reason != NULL ? reason : "it gives no reason"));
    return srl_fail(err, code == ENOMEM ? SRLOAD_ERR_NOMEM : SRLOAD_ERR_IO, "stream_failed",
                    "the Arrow stream failed with errno %d: %s", code, shown);
}

static srload_status append_batches(srl_appender *appender, struct ArrowArrayStream *stream,
                                    const struct ArrowSchema *schema, size_t *taken,
                                    srload_error **err)
{
    for (;;) {
        struct ArrowArray batch = {0};
        SRL_TRY(check_stream(stream, stream->get_next(stream, &batch), err));
        if (batch.release == NULL) {
            return SRLOAD_OK;
        }
        srload_status status = srl_append_arrow(appender, schema, &batch, taken, err);
        batch.release(&batch);
        SRL_TRY(status);
    }
}

srload_status srl_append_arrow_stream(srl_appender *appender, struct ArrowArrayStream *stream,
                                      size_t *taken, srload_error **err)
{
    if (stream == NULL || stream->release == NULL) {
        return srl_bad_argument(err, "the Arrow stream is NULL, or has been released");
    }
    struct ArrowSchema schema = {0};
    SRL_TRY(check_stream(stream, stream->get_schema(stream, &schema), err));
    srload_status status = append_batches(appender, stream, &schema, taken, err);
    if (schema.release != NULL) {
        schema.release(&schema);
    }
    return status;
}
