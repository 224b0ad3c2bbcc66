/* The flags that shape a new table, which `schema` and `load` both put in their tables of flags. */
#ifndef SCHEMA_FLAGS_H
#define SCHEMA_FLAGS_H

#define PRIMARY_KEY_FLAG                                                                           \
    {                                                                                              \
        "primary-key", "NAME,...",                                                                 \
            "Give the new table this primary key. The last row of each key wins.",                 \
            .option = "primary_key"                                                                \
    }

#define PARTITION_BY_FLAG                                                                          \
    {                                                                                              \
        "partition-by", "COLUMN",                                                                  \
            "Partition the new table by COLUMN, or by its hour(COLUMN), day(COLUMN), "             \
            "month(COLUMN) or "                                                                    \
            "year(COLUMN).",                                                                       \
            .option = "table_partition"                                                            \
    }

#define REPLICAS_FLAG                                                                              \
    {                                                                                              \
        "replicas", "N", "Keep N copies of the new table. A cluster with one BE needs 1.",         \
            .option = "table_property.replication_num"                                             \
    }

#endif
