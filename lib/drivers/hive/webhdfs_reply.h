/*
 * Reads the replies of WebHDFS. It keeps no state. A function that returns false has put the reason
 * in the verdict.
 */
#ifndef SRL_WEBHDFS_REPLY_H
#define SRL_WEBHDFS_REPLY_H

#include "base/text/json_tree.h"
#include "drivers/common/web.h"
#include "drivers/hive/filesystem.h"

/* Returns whether the reply is a success. The caller then releases `*answer`, which may be NULL. */
bool srl_webhdfs_judge(const srl_web *web, const srl_reply *reply, json_t **answer,
                       srl_verdict *verdict);

/* Ends the attempt because a successful reply lacks what WebHDFS would have put in it. */
bool srl_webhdfs_stop_at_bad_reply(srl_verdict *verdict);

/* Reads the reply to GETFILESTATUS. */
bool srl_webhdfs_read_entry(const srl_web *web, const srl_reply *reply, srl_hive_entry *entry,
                            srl_verdict *verdict);

/* Shows the visitor each entry in the answer to LISTSTATUS_BATCH. */
bool srl_webhdfs_read_listing(const json_t *answer, srl_hive_visitor *visitor,
                              srl_verdict *verdict);

#endif
