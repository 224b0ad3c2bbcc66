/* Compresses request bodies, with each codec at its fastest level and in its usual framing. */
#ifndef SRL_COMPRESS_H
#define SRL_COMPRESS_H

#include "base/buf.h"
#include "base/source.h"

#define SRL_COMPRESSION_NAMES "none|lz4|zstd|gzip"

typedef enum srl_compression {
    SRL_COMPRESSION_NONE,
    SRL_COMPRESSION_LZ4,
    SRL_COMPRESSION_ZSTD,
    SRL_COMPRESSION_GZIP,
} srl_compression;

/* Returns whether the codec's library was there when this one was built. */
bool srl_compression_is_built(srl_compression kind);

/* A drain takes the output piece by piece, and stops the work by returning false. */
typedef struct srl_drain {
    bool (*put)(struct srl_drain *drain, srl_span piece);
} srl_drain;

/* Reads the source to its end. Returns false without memory, or if the drain has stopped it. */
bool srl_compress(srl_compression kind, srl_source *source, srl_drain *drain);

#endif
