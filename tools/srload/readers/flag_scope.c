#include "readers/flag_scope.h"

#include "cli/command.h"
#include "cli/message.h"

enum {
    CSV = 1 << FORMAT_CSV,
    JSON = 1 << FORMAT_JSON,
    DEAD_LETTERS = 1 << FORMAT_DEAD_LETTERS,
    PARQUET = 1 << FORMAT_PARQUET,
};

/* A flag that is not listed applies to every format. */
static const struct {
    const char *name;
    unsigned formats;
} scopes[] = {
    {"rename", CSV | JSON | PARQUET},
    {"encoding", CSV | JSON | DEAD_LETTERS},
    {"separator", CSV},
    {"no-quotes", CSV},
    {"backslash-escapes", CSV},
    {"no-backslash-escapes", CSV},
    {"quoting", CSV},
    {"short-rows", CSV},
    {"binary", CSV},
    {"header", CSV},
    {"empty", CSV | JSON},
    {"null", CSV | JSON},
    {"date-order", CSV | JSON},
    {"century", CSV | JSON},
    {"epoch", CSV | JSON},
    {"decimal-mark", CSV | JSON},
};

void note_unused_flags(const reader *from, file_format format)
{
    static const char *const names[] = {[FORMAT_CSV] = "CSV",
                                        [FORMAT_JSON] = "JSON",
                                        [FORMAT_DEAD_LETTERS] = "dead letters",
                                        [FORMAT_PARQUET] = "Parquet"};
    static unsigned noted_formats;
    unsigned bit = 1U << format;
    for (size_t i = 0; i < COUNT(scopes) && (noted_formats & bit) == 0; i++) {
        if ((scopes[i].formats & bit) == 0 &&
            flag_value(from->rules->call, scopes[i].name) != NULL) {
            print_message("%s: --%s does not apply to %s, and is ignored there", from->in->name,
                          scopes[i].name, names[format]);
        }
    }
    noted_formats |= bit;
}
