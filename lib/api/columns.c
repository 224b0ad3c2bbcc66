/* A sink's columns, as they were at open. */
#include "api/sink.h"

size_t srload_sink_column_count(const srload_sink *sink)
{
    return sink != NULL ? sink->first_shape->layout.count : 0;
}

const char *srload_sink_column_name(const srload_sink *sink, size_t index)
{
    return index < srload_sink_column_count(sink)
               ? sink->first_shape->layout.fields[index].name.data
               : NULL;
}

const char *srload_sink_column_type(const srload_sink *sink, size_t index)
{
    return index < srload_sink_column_count(sink) ? sink->first_shape->layout.fields[index].type_sql
                                                  : NULL;
}
