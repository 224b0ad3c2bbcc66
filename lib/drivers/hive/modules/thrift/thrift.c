/*
 * Writes and reads trees of values with Thrift's binary protocol.
 *
 * GLib aborts when it has no memory, and Thrift's sockets cannot be interrupted. So the protocol is
 * made once, over a transport of our own, and a call uses only functions that allocate nothing:
 * strings are read into our memory, and no GError is asked for.
 */
#include <pthread.h>
#include <thrift/c_glib/protocol/thrift_binary_protocol.h>

#include "base/alloc.h"
#include "base/os/module.h"
#include "drivers/hive/thrift.h"

enum {
    REPLY_MAX_BYTES = 16 << 20, /* This limits the memory of a reply's tree. */
    BLOCK_OVERHEAD_BYTES = 32,
    DEPTH_MAX = 16,
    SEQUENCE_NUMBER = 1,
};

/* This is the call that a thread is making. */
typedef struct exchange {
    const srl_thrift_wire *wire;
    srl_buf request;
    srl_thrift_reply *reply;
    size_t room_bytes;    /* The reply's tree may take this much more. */
    srload_status status; /* It stays SRLOAD_OK if only the reply's form is wrong. */
    srload_error **err;
} exchange;

static ThriftProtocol *protocol; /* It has no state, so all threads share it. */
static pthread_key_t current_exchange;

/* ---- The transport ---- */

static gboolean write_bytes(ThriftTransport *transport, gpointer bytes, guint32 size, GError **none)
{
    (void)transport;
    (void)none;
    exchange *self = pthread_getspecific(current_exchange);
    srl_buf_put(&self->request, bytes, size);
    return TRUE;
}

static gint32 read_bytes(ThriftTransport *transport, gpointer out, guint32 size, GError **none)
{
    (void)transport;
    (void)none;
    exchange *self = pthread_getspecific(current_exchange);
    self->status = self->wire->receive(self->wire->stream, out, size, self->err);
    return self->status == SRLOAD_OK ? (gint32)size : -1;
}

/* allocate() keeps the limit, where Thrift would keep one for all threads together. */
static gboolean allow_size(ThriftTransport *transport, glong size, GError **none)
{
    (void)transport;
    (void)size;
    (void)none;
    return TRUE;
}

static void fill_transport_class(gpointer class, gpointer unused)
{
    (void)unused;
    ThriftTransportClass *calls = class;
    calls->write = write_bytes;
    calls->read = calls->read_all = read_bytes;
    calls->checkReadBytesAvailable = allow_size;
}

/* The type's name has an address in it, since a process may hold two copies of this module. */
static void make_protocol(void)
{
    char name[64];
    g_snprintf(name, sizeof name, "SrloadTransport%p", (void *)&protocol);
    if (pthread_key_create(&current_exchange, NULL) == 0) {
        GType type =
            g_type_register_static_simple(THRIFT_TYPE_TRANSPORT, name, sizeof(ThriftTransportClass),
                                          fill_transport_class, sizeof(ThriftTransport), NULL, 0);
        protocol =
            g_object_new(THRIFT_TYPE_BINARY_PROTOCOL, "transport", g_object_new(type, NULL), NULL);
    }
}

/* ---- Writing. Only the buffer can fail, and it remembers that. ---- */

static void write_value(const srl_thrift *value);

static void write_items(const srl_thrift *value)
{
    for (const srl_thrift *item = value->items; item != NULL && item < value->items + value->count;
         item++) {
        if (value->type == T_STRUCT) {
            thrift_protocol_write_field_begin(protocol, "", item->type, item->id, NULL);
        }
        write_value(item);
    }
}

static void write_value(const srl_thrift *value)
{
    guint32 count = (guint32)value->count;
    switch (value->type) {
    case T_BOOL:
    case T_BYTE:
        thrift_protocol_write_byte(protocol, (gint8)value->number, NULL);
        break;
    case T_I16:
        thrift_protocol_write_i16(protocol, (gint16)value->number, NULL);
        break;
    case T_I32:
        thrift_protocol_write_i32(protocol, (gint32)value->number, NULL);
        break;
    case T_STRING:
        thrift_protocol_write_binary(protocol, (gpointer)value->text.data,
                                     (guint32)value->text.size, NULL);
        break;
    case T_STRUCT:
        write_items(value);
        thrift_protocol_write_field_stop(protocol, NULL);
        break;
    case T_MAP:
        thrift_protocol_write_map_begin(protocol, value->key_type, value->item_type, count / 2,
                                        NULL);
        write_items(value);
        break;
    case T_SET:
    case T_LIST:
        thrift_protocol_write_list_begin(protocol, value->item_type, count, NULL);
        write_items(value);
        break;
    default: /* A double is kept as its 64 bits. */
        thrift_protocol_write_i64(protocol, value->number, NULL);
    }
}

/* ---- Reading ---- */

static void *allocate(exchange *self, size_t count, size_t size)
{
    if (self->room_bytes < BLOCK_OVERHEAD_BYTES ||
        count > (self->room_bytes - BLOCK_OVERHEAD_BYTES) / size) {
        self->status = srl_fail(self->err, SRLOAD_ERR_CONNECT, "reply_too_large",
                                "the reply is larger than the limit of %d bytes", REPLY_MAX_BYTES);
        return NULL;
    }
    self->room_bytes -= BLOCK_OVERHEAD_BYTES + count * size;
    void **block = srl_push(&self->reply->blocks, &self->reply->block_count, sizeof *block);
    if (block == NULL || (*block = srl_alloc(SRL_MAX(count, 1), size)) == NULL) {
        self->status = srl_fail_nomem(self->err);
        return NULL;
    }
    return *block;
}

static bool read_value(exchange *self, srl_thrift *value, int depth);

static bool read_text(exchange *self, srl_span *text)
{
    gint32 size;
    if (thrift_protocol_read_i32(protocol, &size, NULL) < 0 || size < 0) {
        return false;
    }
    char *bytes = allocate(self, (size_t)size + 1, 1);
    *text = (srl_span){bytes, (size_t)size};
    return bytes != NULL && read_bytes(NULL, bytes, (guint32)size, NULL) >= 0;
}

static bool read_struct(exchange *self, srl_thrift *value, int depth)
{
    srl_thrift fields[SRL_THRIFT_FIELDS_MAX];
    size_t count = 0;
    for (;; count++) {
        ThriftType type;
        gint16 id;
        if (thrift_protocol_read_field_begin(protocol, NULL, &type, &id, NULL) < 0) {
            return false;
        }
        if (type == T_STOP) {
            break;
        }
        if (count == SRL_THRIFT_FIELDS_MAX) {
            return false;
        }
        fields[count] = (srl_thrift){.id = id, .type = (uint8_t)type};
        if (!read_value(self, &fields[count], depth + 1)) {
            return false;
        }
    }
    if ((value->items = allocate(self, count, sizeof *fields)) == NULL) {
        return false;
    }
    memcpy(value->items, fields, count * sizeof *fields);
    value->count = count;
    return true;
}

static bool read_container(exchange *self, srl_thrift *value, int depth)
{
    bool is_map = value->type == T_MAP;
    ThriftType key_type = T_STOP;
    ThriftType item_type;
    guint32 size;
    if ((is_map ? thrift_protocol_read_map_begin(protocol, &key_type, &item_type, &size, NULL)
                : thrift_protocol_read_list_begin(protocol, &item_type, &size, NULL)) < 0) {
        return false;
    }
    size_t count = is_map ? 2 * (size_t)size : size;
    value->key_type = (uint8_t)key_type;
    value->item_type = (uint8_t)item_type;
    bool is_whole = (value->items = allocate(self, count, sizeof *value->items)) != NULL;
    for (; is_whole && value->count < count; value->count++) {
        srl_thrift *item = &value->items[value->count];
        item->type = is_map && value->count % 2 == 0 ? value->key_type : value->item_type;
        is_whole = read_value(self, item, depth + 1);
    }
    return is_whole;
}

static bool read_number(srl_thrift *value)
{
    gint8 byte = 0;
    gint16 small = 0;
    gint32 medium = 0;
    gint64 large = 0;
    gint32 size = value->type == T_BOOL || value->type == T_BYTE
                      ? thrift_protocol_read_byte(protocol, &byte, NULL)
                  : value->type == T_I16 ? thrift_protocol_read_i16(protocol, &small, NULL)
                  : value->type == T_I32 ? thrift_protocol_read_i32(protocol, &medium, NULL)
                  : value->type == T_I64 || value->type == T_DOUBLE
                      ? thrift_protocol_read_i64(protocol, &large, NULL)
                      : -1;
    value->number = byte + small + medium + large;
    return size >= 0;
}

static bool read_value(exchange *self, srl_thrift *value, int depth)
{
    switch (value->type) {
    case T_STRING:
        return read_text(self, &value->text);
    case T_STRUCT:
        return depth < DEPTH_MAX && read_struct(self, value, depth);
    case T_MAP:
    case T_SET:
    case T_LIST:
        return depth < DEPTH_MAX && read_container(self, value, depth);
    default:
        return read_number(value);
    }
}

/* Thrift's function for a message's start would allocate whatever size the server names. */
static bool read_reply(exchange *self, const char *method)
{
    gint32 word;
    srl_span name;
    if (thrift_protocol_read_i32(protocol, &word, NULL) < 0) {
        return false;
    }
    self->reply->is_refusal = (guint32)word == (THRIFT_BINARY_PROTOCOL_VERSION_1 | T_EXCEPTION);
    self->reply->body.type = T_STRUCT;
    return (self->reply->is_refusal ||
            (guint32)word == (THRIFT_BINARY_PROTOCOL_VERSION_1 | T_REPLY)) &&
           read_text(self, &name) && strcmp(name.data, method) == 0 &&
           thrift_protocol_read_i32(protocol, &word, NULL) >= 0 && word == SEQUENCE_NUMBER &&
           read_value(self, &self->reply->body, 0);
}

static srload_status call(const srl_thrift_wire *wire, const char *method,
                          const srl_thrift *arguments, srl_thrift_reply *reply, srload_error **err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_protocol);
    exchange self = {.wire = wire, .reply = reply, .room_bytes = REPLY_MAX_BYTES, .err = err};
    if (protocol == NULL || pthread_setspecific(current_exchange, &self) != 0) {
        return srl_fail_nomem(err);
    }
    thrift_protocol_write_message_begin(protocol, method, T_CALL, SEQUENCE_NUMBER, NULL);
    write_value(arguments);
    self.status = self.request.failed ? srl_fail_nomem(err)
                                      : wire->send(wire->stream, srl_buf_span(&self.request), err);
    srl_buf_free(&self.request);
    if (self.status == SRLOAD_OK && !read_reply(&self, method) && self.status == SRLOAD_OK) {
        self.status = srl_fail(err, SRLOAD_ERR_CONNECT, "bad_reply",
                               "the answer is not in Thrift's plain binary protocol");
    }
    pthread_setspecific(current_exchange, NULL);
    return self.status;
}

static const srl_thrift_client client = {call};

SRL_MODULE(client);
