/* A name that takes parts from each row, such as logs-${day}. It never changes after open. */
#ifndef SRL_TEMPLATE_H
#define SRL_TEMPLATE_H

#include "drivers/common/rows.h"

typedef struct srl_template {
    srl_span text;
    srl_names fields; /* The fields in the order in which the text names them. */
} srl_template;

/*
 * The text must outlast the template. `sample` gets the name with an x for each field, for the
 * caller to check.
 */
srload_status srl_template_init(srl_template *self, srl_span text, srl_buf *sample,
                                srload_error **err);
void srl_template_free(srl_template *self);

/* Adds the name that this row gives. */
srload_status srl_template_put(const srl_template *self, const srl_load *load,
                               const srl_row_ref *row, srl_buf *out, srload_error **err);

/* Adds srl_row_key_value() as bare text. */
srload_status srl_row_put_key_value(const srl_load *load, const srl_row_ref *row, const char *name,
                                    srl_buf *out, srload_error **err);

/* Fails at open if the option names a field that no row could have. */
srload_status srl_require_fields(const srl_layout *layout, const char *option,
                                 const srl_names *fields, srload_error **err);

#endif
