/* The contenders that give libsrload values or objects. Their time includes open and close. */
#include <err.h>
#include <pthread.h>
#include <stdlib.h>

#include "contenders.h"
#include "process.h"
#include "row_text.h"
#include "sink.h"

enum {
    THREAD_COUNT = 2,
    ROWS_PER_CALL = 256,
};

typedef struct share {
    srload_sink *sink;
    const workload *load;
    uint64_t first, end;
} share;

static void *append_share(void *argument)
{
    const share own = *(share *)argument;
    srload_value row[COLUMNS_MAX];
    for (uint64_t i = own.first; i < own.end; i++) {
        workload_row(own.load, i, row);
        must(srload_sink_append_row(own.sink, row, own.load->column_count, &last_error));
    }
    return NULL;
}

void append_typed_rows(const job *work)
{
    share all = {open_sink(work), work->who->load, 0, work->rows};
    append_share(&all);
    close_sink(all.sink);
}

void append_from_two_threads(const job *work)
{
    srload_sink *sink = open_sink(work);
    share shares[THREAD_COUNT];
    pthread_t threads[THREAD_COUNT];
    for (uint64_t i = 0; i < THREAD_COUNT; i++) {
        shares[i] = (share){sink, work->who->load, work->rows * i / THREAD_COUNT,
                            work->rows * (i + 1) / THREAD_COUNT};
        if (pthread_create(&threads[i], NULL, append_share, &shares[i]) != 0) {
            errx(EXIT_FAILURE, "cannot start a thread");
        }
    }
    for (int i = 0; i < THREAD_COUNT; i++) {
        pthread_join(threads[i], NULL);
    }
    close_sink(sink);
}

void append_many_rows(const job *work)
{
    static srload_value rows[ROWS_PER_CALL * COLUMNS_MAX];
    const workload *load = work->who->load;
    srload_sink *sink = open_sink(work);
    for (uint64_t next = 0; next < work->rows;) {
        size_t count = 0;
        while (count < ROWS_PER_CALL && next < work->rows) {
            workload_row(load, next++, rows + count++ * load->column_count);
        }
        must(srload_sink_append_rows(sink, rows, load->column_count, count, NULL, &last_error));
    }
    close_sink(sink);
}

/* The objects lie end to end. */
static char *objects;
static size_t *starts;

void prepare_json_rows(const job *work)
{
    const workload *load = work->who->load;
    objects = lasting_memory(load->distinct_rows * ROW_MAX_BYTES);
    starts = lasting_memory((load->distinct_rows + 1) * sizeof *starts);
    for (size_t i = 0; i < load->distinct_rows; i++) {
        starts[i + 1] = starts[i] + write_json_row(objects + starts[i], load, i);
    }
}

void append_json_rows(const job *work)
{
    size_t mask = work->who->load->distinct_rows - 1;
    srload_sink *sink = open_sink(work);
    for (uint64_t i = 0; i < work->rows; i++) {
        const size_t *start = &starts[i & mask];
        must(srload_sink_append_json(sink, objects + start[0], start[1] - start[0], &last_error));
    }
    close_sink(sink);
}
