/* Reads the columns' types that Canal sends in `mysqlType`, and gives each field its encoding. */
#ifndef SRL_CDC_MYSQL_TYPES_H
#define SRL_CDC_MYSQL_TYPES_H

#include "input/cdc/encoding.h"

/* It starts zeroed. It is kept, since the next message mostly has the same types. */
typedef struct srl_cdc_mysql_types {
    srl_buf text;
    srl_buf unescaped;           /* The encodings' labels point into this, or into `text`. */
    srl_cdc_encoding *encodings; /* There is one for each field. */
} srl_cdc_mysql_types;

/* `text` must be valid JSON. Anything in it that is not a type is ignored. */
srload_status srl_cdc_mysql_types_read(srl_cdc_mysql_types *types, const srl_layout *layout,
                                       srl_span text, srload_error **err);
void srl_cdc_mysql_types_free(srl_cdc_mysql_types *types);

#endif
