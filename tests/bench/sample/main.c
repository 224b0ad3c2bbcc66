/* Prints a table's columns or its distinct rows, for the contenders in other languages. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/row_text.h"

static void print_column(const column *own)
{
    printf("%s\t", own->name);
    if (own->scale > 0) {
        printf("DECIMAL(%d,%d)", own->size, own->scale);
    } else if (own->size > 0) {
        printf("%s(%d)", own->type, own->size);
    } else {
        printf("%s", own->type);
    }
    printf("\t%s\n", own->has_nulls ? "null" : "not null");
}

int main(int argc, char **argv)
{
    if (argc != 3 || (strcmp(argv[2], "schema") != 0 && strcmp(argv[2], "rows") != 0)) {
        errx(EXIT_FAILURE, "usage: bench-sample TABLE schema|rows");
    }
    const workload *load = workload_named(argv[1]);
    workload_generate(load);
    if (strcmp(argv[2], "schema") == 0) {
        for (size_t place = 0; place < load->column_count; place++) {
            print_column(&columns[place]);
        }
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < load->distinct_rows; i++) {
        char row[ROW_MAX_BYTES];
        printf("%.*s\n", (int)write_json_row(row, load, i), row);
    }
    return EXIT_SUCCESS;
}
