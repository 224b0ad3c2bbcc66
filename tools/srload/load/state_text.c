#include "load/state_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/message.h"
#include "load/checksum.h"

#define MAGIC "srload-state "
#define FIRST_LINE MAGIC "1\n"
#define SUM_FORMAT "sum %016" PRIx64 "\n"

enum {
    SUM_LINE_BYTES = sizeof "sum 0123456789abcdef\n" - 1
};

/* Each line is described once, by a function that writes it if there is `out`, and else reads it.
 */
typedef struct codec {
    FILE *out;
    const char *at;
} codec;

/* Begins a line. In reading, it returns whether the next line is of this kind. */
static bool line(codec *self, const char *word)
{
    size_t size = strlen(word);
    if (self->out != NULL) {
        fprintf(self->out, "\n%s", word);
        return true;
    }
    bool is_next =
        *self->at == '\n' && strncmp(self->at + 1, word, size) == 0 && self->at[1 + size] == ' ';
    self->at += is_next ? 1 + size : 0;
    return is_next;
}

static uint64_t take_number(codec *self, char before)
{
    char *end;
    if (*self->at != before || !is_digit(self->at[1])) {
        return 0;
    }
    uint64_t value = strtoull(self->at + 1, &end, 10);
    self->at = end;
    return value;
}

static void number(codec *self, uint64_t *value)
{
    if (self->out != NULL) {
        fprintf(self->out, " %" PRIu64, *value);
    } else {
        *value = take_number(self, ' ');
    }
}

static void text(codec *self, char **value)
{
    if (self->out != NULL) {
        fputc(' ', self->out);
        for (const char *at = *value; at != NULL && *at != '\0'; at++) {
            if ((unsigned char)*at <= ' ' || *at == '%') {
                fprintf(self->out, "%%%02X", (unsigned)*at);
            } else {
                fputc_unlocked(*at, self->out);
            }
        }
        return;
    }
    self->at += *self->at == ' ';
    const char *end = self->at + strcspn(self->at, " \n");
    char *to = *value =
        end > self->at ? check_alloc(calloc((size_t)(end - self->at) + 1, 1)) : NULL;
    while (self->at < end) {
        bool is_escape = *self->at == '%' && end - self->at >= 3;
        *to++ = (char)(is_escape ? strtol((char[]){self->at[1], self->at[2], '\0'}, NULL, 16)
                                 : *self->at);
        self->at += is_escape ? 3 : 1;
    }
}

static void row(codec *self, char before, row_id *value)
{
    if (self->out != NULL) {
        fprintf(self->out, "%c%zu:%" PRIu64, before, row_file(*value), row_index(*value));
    } else {
        size_t file = take_number(self, before);
        *value = row_id_of(file, take_number(self, ':'));
    }
}

static void rows(codec *self, row_set *set)
{
    for (size_t i = 0;
         self->out != NULL ? i < set->count : *self->at == ' ' && is_digit(self->at[1]); i++) {
        row_range range = self->out != NULL ? set->ranges[i] : (row_range){0};
        row(self, ' ', &range.first);
        row(self, '-', &range.end);
        if (self->out == NULL) {
            row_set_add(set, range);
        }
    }
}

/* Returns false if a file has no path. */
static bool code_setup(codec *self, state_setup *setup)
{
    line(self, "target");
    number(self, &setup->table);
    number(self, &setup->address);
    line(self, "flags");
    text(self, &setup->layout_flags);
    text(self, &setup->value_flags);
    number(self, &setup->skip_end);
    for (size_t i = 0; (self->out == NULL || i < setup->file_count) && line(self, "file"); i++) {
        known_file *file = self->out != NULL ? &setup->files[i] : state_add_file(setup);
        number(self, &file->size);
        number(self, &file->modified_ns);
        number(self, &file->identity);
        text(self, &file->path);
        if (file->path == NULL) {
            return false;
        }
    }
    return true;
}

static void code_loads(codec *self, state_progress *progress)
{
    for (size_t i = 0; (self->out == NULL || i < progress->load_count) && line(self, "load"); i++) {
        open_load load = self->out != NULL ? progress->loads[i] : (open_load){0};
        text(self, &load.label);
        text(self, &load.ticket);
        rows(self, &load.rows);
        if (self->out == NULL) {
            state_open_load(progress, load.label != NULL ? load.label : "",
                            load.ticket != NULL ? load.ticket : "", load.rows);
            free(load.label);
            free(load.ticket);
        }
    }
}

static void code_progress(codec *self, state_progress *progress)
{
    line(self, "progress");
    number(self, &progress->loaded_count);
    number(self, &progress->bad_count);
    text(self, &progress->table_stamp);
    rows(self, &progress->done);
    code_loads(self, progress);

    line(self, "stop");
    row(self, ' ', &progress->stop);
    number(self, &progress->stop_checksum);

    rejects_mark *rejects = &progress->rejects;
    line(self, "rejects");
    text(self, &progress->rejects_path);
    number(self, &rejects->part);
    number(self, &rejects->layout);
    number(self, &rejects->row_count);
    number(self, &rejects->size);
    number(self, &rejects->checked_size);
    number(self, &rejects->checksum);

    line(self, "letters");
    text(self, &progress->letters_path);
    number(self, &progress->has_own_letters);
    number(self, &progress->letters_offset);
    text(self, &progress->letters_text);

    failed_letters *failed = &progress->failed;
    line(self, "failed");
    number(self, &failed->offset);
    number(self, &failed->size);
    number(self, &failed->first_size);
    number(self, &failed->first_checksum);
    number(self, &failed->changed_ns);
    rows(self, &failed->rows);
}

char *state_text_write(const state *from, bool has_setup, size_t *size)
{
    char *record = NULL;
    codec self = {check_alloc(open_memstream(&record, size)), ""};
    state shallow = *from;
    fputs(MAGIC "1", self.out);
    if (has_setup) {
        code_setup(&self, &shallow.setup);
    }
    code_progress(&self, &shallow.progress);
    fputc('\n', self.out);
    fflush(self.out);
    fprintf(self.out, SUM_FORMAT, checksum_add(CHECKSUM_START, (span){record, *size}));
    bool is_whole = !ferror(self.out);
    return check_alloc(fclose(self.out) == 0 && is_whole ? record : NULL);
}

/* Returns the end of the record at the start of `text`, or NULL if that is not whole. */
static const char *find_end(span text)
{
    const char *end = text.data + text.size;
    const char *sum = memmem(text.data, text.size, "\nsum ", strlen("\nsum "));
    if (sum == NULL || end - ++sum < SUM_LINE_BYTES) {
        return NULL;
    }
    char expected[SUM_LINE_BYTES + 1];
    sprintf(expected, SUM_FORMAT, checksum_add(CHECKSUM_START, span_between(text.data, sum)));
    return memcmp(sum, expected, SUM_LINE_BYTES) == 0 ? sum + SUM_LINE_BYTES : NULL;
}

static bool read_record(span record, state *into)
{
    codec self = {.at = record.data + strlen(FIRST_LINE) - 1};
    codec ahead = self;
    state_clear_progress(&into->progress);
    if (line(&ahead, "target")) {
        state_clear(into);
        if (!code_setup(&self, &into->setup)) {
            return false;
        }
    }
    code_progress(&self, &into->progress);
    return self.at + 1 + SUM_LINE_BYTES == record.data + record.size;
}

static bool is_within_files(const row_set *set, const state *self)
{
    return row_set_find(set, row_id_of(self->setup.file_count, 0)) == NULL;
}

static bool is_sound(const state *self)
{
    const state_progress *progress = &self->progress;
    bool is_sound = is_within_files(&progress->done, self) &&
                    is_within_files(&progress->failed.rows, self) &&
                    (progress->letters_path != NULL ||
                     (progress->letters_text == NULL && progress->failed.rows.count == 0));
    for (size_t i = 0; i < progress->load_count; i++) {
        is_sound &= is_within_files(&progress->loads[i].rows, self);
    }
    return is_sound;
}

/* A write that was cut short leaves the start of a record, or zeros; never a record's last line. */
static bool is_torn(span rest)
{
    const char *sum = memmem(rest.data, rest.size, "\nsum ", strlen("\nsum "));
    return sum == NULL || rest.data + rest.size - sum <= SUM_LINE_BYTES;
}

state_reading state_text_read(span text, state *into, size_t *whole_size)
{
    size_t start_size = strlen(text.data);
    if (strncmp(text.data, MAGIC, start_size < strlen(MAGIC) ? start_size : strlen(MAGIC)) != 0) {
        return STATE_FOREIGN;
    }
    span rest = text;
    for (const char *end; (end = find_end(rest)) != NULL;) {
        if (strncmp(rest.data, FIRST_LINE, strlen(FIRST_LINE)) != 0) {
            return STATE_LATER;
        }
        if (!read_record(span_between(rest.data, end), into)) {
            return STATE_DAMAGED;
        }
        rest = span_between(end, text.data + text.size);
    }
    *whole_size = text.size - rest.size;
    if (*whole_size == 0 && start_size < text.size) {
        for (size_t i = start_size; i < text.size; i++) {
            if (text.data[i] != '\0') {
                return STATE_FOREIGN;
            }
        }
    }
    return is_torn(rest) && is_sound(into) ? STATE_READ : STATE_DAMAGED;
}
