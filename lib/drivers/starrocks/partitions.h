/*
 * Guesses which rows have no partition, from what SHOW CREATE TABLE says. It makes no requests.
 *
 * A guess only decides which rows are sent together, so a wrong one costs loads and never a row.
 */
#ifndef SRL_STARROCKS_PARTITIONS_H
#define SRL_STARROCKS_PARTITIONS_H

#include "delivery/load.h"
#include "format/decoder.h"

typedef enum srl_placement {
    SRL_OUTSIDE_PARTITIONS,
    SRL_PLACEMENT_UNKNOWN,
    SRL_INSIDE_PARTITIONS,
} srl_placement;

typedef struct srl_partitions {
    const srl_whole_load *load;
    srl_decoder decoder;

    /* The fields of a row that its partition depends on. */
    struct srl_partition_field *fields;
    size_t field_count;

    /* If those fields are the partition columns themselves, these list the partitions in order. */
    bool has_ranges;
    bool is_list;
    struct srl_partition_range *ranges;
    size_t range_count;
    srl_buf bounds;
} srl_partitions;

/*
 * `chosen` is the value of header.partitions, or NULL. The definition must outlast the result.
 * Returns false without memory. Free the result either way.
 */
bool srl_partitions_init(srl_partitions *partitions, const srl_whole_load *load,
                         const char *definition, const char *chosen);
void srl_partitions_free(srl_partitions *partitions);

/*
 * Adds a row's sort key: one byte for its srl_placement, and then its values of those fields.
 * Sorted by it, the rows of one partition, or of one gap between two, lie together.
 */
void srl_partitions_put_key(srl_partitions *partitions, srl_span row, srl_buf *out);

int srl_partition_key_compare(srl_span a, srl_span b);

#endif
