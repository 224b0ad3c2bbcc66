#include "schema/infer.h"

#include <errno.h>

#include "cli/message.h"
#include "readers/detect.h"

typedef struct walk {
    srload_sink *sink;
    reading_rules rules;
    uint64_t allowed_bad_rows;
} walk;

/* Nothing is under way that a signal should wait for, so one ends the process as usual. */
static bool never_stops(void)
{
    return false;
}

static exit_code add_row(walk *self, reader *from)
{
    srload_status status = from->append(from);
    if (status == SRLOAD_OK) {
        return EXIT_OK;
    }
    /* Passing over a name would leave the table without a column that the file has. */
    bool is_bad_name = status == SRLOAD_ERR_ROW && strcmp(from->cause, "bad_name") == 0;
    if (status == SRLOAD_ERR_ROW && !is_bad_name && self->allowed_bad_rows > 0) {
        self->allowed_bad_rows--;
        return EXIT_OK;
    }
    print_message_at(from->in->name, from->line, "%s%s", from->reason,
                     is_bad_name ? "; give it another with --rename" : "");
    exit_code damage = from->in->bytes.error_code;
    return damage != EXIT_OK ? damage : exit_code_of(status);
}

static exit_code add_rows(walk *self, reader *from)
{
    while (from->next(from)) {
        TRY(add_row(self, from));
        if (from->append_batch != NULL) {
            /* The row at which a batch stops comes again alone. */
            srload_error *error = NULL;
            from->append_batch(from, &(size_t){0}, &error);
            srload_error_free(error);
        }
    }
    const input *in = from->in;
    if (in->bytes.error_code != EXIT_OK) {
        print_message_at(in->name, in->line, "%s", in->bytes.error_message);
    }
    return in->bytes.error_code;
}

static exit_code add_file(walk *self, const source *file)
{
    input *in = input_open(file, self->rules.encoding, never_stops);
    if (in == NULL) {
        return fail(EXIT_FILE, "cannot open %s: %s", file->name, strerror(errno));
    }
    reader *from = reader_open(in, self->sink, &self->rules);
    exit_code code = add_rows(self, from);
    from->close(from);
    input_close(in);
    return code;
}

exit_code infer_table(const inference_plan *plan, const settings *options, srload_sink **out)
{
    settings inferring = settings_copy(options);
    settings_set(&inferring, "schema", "infer");
    exit_code code = settings_open_sink(&inferring, out);
    settings_clear(&inferring);
    TRY(code);

    walk self = {*out, *plan->rules, plan->max_bad_rows};
    self.rules.infers = true;
    self.rules.adds_columns = srload_sink_column_count(*out) == 0;
    for (size_t i = 0; i < plan->sources->count; i++) {
        TRY(add_file(&self, &plan->sources->items[i]));
    }
    return srload_sink_column_count(*out) > 0
               ? EXIT_OK
               : fail(EXIT_BAD_INPUT, "found no header and no row, so there are no columns");
}
