/*
 * Looks in a directory for signs that its table is not a plain text table, since one text file
 * there would be ignored, or would break every query. The directories that have passed are
 * remembered in srl_hive.
 */
#ifndef SRL_HIVE_FOREIGN_H
#define SRL_HIVE_FOREIGN_H

#include "drivers/hive/hive.h"

/*
 * Returns false if the directory could not be looked at or, with SRL_VERDICT_REFUSED, if it holds
 * something else. One that does not exist passes. With `descends`, one partition is looked at too.
 */
bool srl_hive_holds_only_text(srl_connection *connection, srl_hive_place directory, bool descends,
                              srl_verdict *verdict);

#endif
