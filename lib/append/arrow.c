#include "append/arrow.h"

#include <errno.h>

#include "append/stage_arrow.h"
#include "base/alloc.h"
#include "base/text/text.h"

static void *copy_input(const void *input)
{
    const srl_arrow_input *given = input;
    srl_arrow_input *copy = srl_alloc(1, sizeof *copy);
    if (copy != NULL) {
        *copy = (srl_arrow_input){.schema = given->schema, .batch = given->batch};
    }
    return copy;
}

static void free_copy(void *copy)
{
    srl_arrow_input_free(copy);
    srl_free(copy);
}

srload_status srl_append_arrow(srl_appender *appender, const struct ArrowSchema *schema,
                               const struct ArrowArray *batch, size_t *taken, srload_error **err)
{
    srl_arrow_input input = {.schema = schema, .batch = batch};
    srl_many_rows rows = {.stage = srl_stage_arrow,
                          .input = &input,
                          .count = batch != NULL ? (size_t)batch->length : 0,
                          .copy_input = copy_input,
                          .free_copy = free_copy};
    size_t count;
    srload_status status = srl_appender_append(appender, &rows, &count, err);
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

static srload_status read_batches(struct ArrowArrayStream *stream, srl_batch_taker *take,
                                  void *context, const struct ArrowSchema *schema, size_t *taken,
                                  srload_error **err)
{
    for (;;) {
        struct ArrowArray batch = {0};
        SRL_TRY(check_stream(stream, stream->get_next(stream, &batch), err));
        if (batch.release == NULL) {
            return SRLOAD_OK;
        }
        srload_status status = take(context, schema, &batch, taken, err);
        batch.release(&batch);
        SRL_TRY(status);
    }
}

srload_status srl_read_arrow_stream(struct ArrowArrayStream *stream, srl_batch_taker *take,
                                    void *context, size_t *taken, srload_error **err)
{
    if (stream == NULL || stream->release == NULL) {
        return srl_bad_argument(err, "the Arrow stream is NULL, or has been released");
    }
    struct ArrowSchema schema = {0};
    SRL_TRY(check_stream(stream, stream->get_schema(stream, &schema), err));
    srload_status status = read_batches(stream, take, context, &schema, taken, err);
    if (schema.release != NULL) {
        schema.release(&schema);
    }
    return status;
}
