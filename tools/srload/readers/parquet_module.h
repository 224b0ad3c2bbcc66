/* Finds the module that reads Parquet. The command's run path has the folders where it may lie. */
#ifndef READERS_PARQUET_MODULE_H
#define READERS_PARQUET_MODULE_H

#include "parquet/module.h"
#include "readers/input_bytes.h"

/* Loads the module for good. If it is missing, this returns NULL, and `bytes` has the error. */
const parquet_calls *parquet_module_load(input_bytes *bytes);

#endif
