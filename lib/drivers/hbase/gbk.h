/*
 * Converts text to GBK by the tables of the C library. An srl_gbk belongs to one thread at a time.
 */
#ifndef SRL_HBASE_GBK_H
#define SRL_HBASE_GBK_H

#include <iconv.h>

#include "base/error.h"

typedef struct srl_gbk {
    iconv_t to, from;
    srl_buf read_back;
} srl_gbk;

/* The converter starts zeroed, and must be closed even after a failure. */
srload_status srl_gbk_open(srl_gbk *gbk, srload_error **err);
void srl_gbk_close(srl_gbk *gbk);

/* Adds UTF-8 text as GBK, and refuses it unless it would read back the same. */
srload_status srl_gbk_put(srl_gbk *gbk, srl_span text, srl_buf *out, srload_error **err);

#endif
