/* Lets --columns name the cells of a file without a header, even those that have no column. */
#ifndef LOAD_SPARE_NAMES_H
#define LOAD_SPARE_NAMES_H

#include "cli/settings.h"
#include "readers/reader.h"

/*
 * With --ignore-unknown, takes the names that the table lacks out of the option columns, and marks
 * their places in `rules`. Any other trouble is left for the opening of the sink to report.
 */
exit_code spare_names_drop(settings *options, reading_rules *rules);

#endif
