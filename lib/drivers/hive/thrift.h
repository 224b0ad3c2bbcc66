/*
 * Thrift's values as trees, and the interface of the module that carries them to a server and back.
 * A tree needs no IDL: its reader picks fields by number, and passes the others on as they are.
 */
#ifndef SRL_HIVE_THRIFT_H
#define SRL_HIVE_THRIFT_H

#include <stdint.h>

#include "base/error.h"

enum {
    SRL_THRIFT_FIELDS_MAX = 64, /* No struct of a reply has more fields. */

    /* These are Thrift's own numbers for the types that the sink reads or writes. */
    SRL_THRIFT_BOOL = 2,
    SRL_THRIFT_I32 = 8,
    SRL_THRIFT_STRING = 11,
    SRL_THRIFT_STRUCT = 12,
    SRL_THRIFT_MAP = 13,
    SRL_THRIFT_LIST = 15,
};

/* The members that a value's type does not use are zero. */
typedef struct srl_thrift {
    int16_t id; /* A struct's field has this number. */
    uint8_t type, key_type, item_type;
    int64_t number;
    srl_span text;            /* A NUL follows it. */
    struct srl_thrift *items; /* A map has its keys and values in turn. */
    size_t count;
} srl_thrift;

/* These build a call's arguments on the stack. The items of a list or a map have the id 0. */
#define SRL_THRIFT_NUMBER_AT(at, kind, value)                                                      \
    ((srl_thrift){.id = (at), .type = (kind), .number = (value)})
#define SRL_THRIFT_TEXT_AT(at, value)                                                              \
    ((srl_thrift){.id = (at), .type = SRL_THRIFT_STRING, .text = srl_span_of(value)})
#define SRL_THRIFT_ITEMS(...)                                                                      \
    .items = (srl_thrift[]){__VA_ARGS__},                                                          \
    .count = sizeof((srl_thrift[]){__VA_ARGS__}) / sizeof(srl_thrift)
#define SRL_THRIFT_STRUCT_AT(at, ...)                                                              \
    ((srl_thrift){.id = (at), .type = SRL_THRIFT_STRUCT, SRL_THRIFT_ITEMS(__VA_ARGS__)})
#define SRL_THRIFT_LIST_AT(at, kind, ...)                                                          \
    ((srl_thrift){                                                                                 \
        .id = (at), .type = SRL_THRIFT_LIST, .item_type = (kind), SRL_THRIFT_ITEMS(__VA_ARGS__)})

/* Returns a struct's field, or else a value that is all zero. */
const srl_thrift *srl_thrift_field(const srl_thrift *value, int id);

/* Returns the text of a struct's field, or else "". */
const char *srl_thrift_text(const srl_thrift *value, int id);

/* Returns the string that a map has under this key, or NULL. */
srl_thrift *srl_thrift_find(const srl_thrift *map, const char *key);

/* A reply owns the memory of its tree, so the tree may be changed freely. It starts zeroed. */
typedef struct srl_thrift_reply {
    srl_thrift body; /* The field 0 is the result, and any other is an exception of the method. */
    bool is_refusal; /* The server would not run the method, and the field 1 says why. */
    void **blocks;
    size_t block_count;
} srl_thrift_reply;

void srl_thrift_reply_free(srl_thrift_reply *reply);

/* The library keeps the connection, and so all waiting. These are the calls of net/stream.h. */
struct srl_stream;
typedef struct srl_thrift_wire {
    struct srl_stream *stream;
    srload_status (*send)(struct srl_stream *stream, srl_span request, srload_error **err);
    srload_status (*receive)(struct srl_stream *stream, char *out, size_t size, srload_error **err);
} srl_thrift_wire;

typedef struct srl_thrift_client {
    /* Makes one call in the binary protocol. Free the reply even after a failure. */
    srload_status (*call)(const srl_thrift_wire *wire, const char *method,
                          const srl_thrift *arguments, srl_thrift_reply *reply, srload_error **err);
} srl_thrift_client;

#endif
