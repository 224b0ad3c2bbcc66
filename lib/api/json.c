/* The public calls with which a host cuts JSON text into rows, by the reader that appends use. */
#include "base/text/json.h"

srload_status srload_json_measure(const char *text, size_t size, size_t *end, srload_error **err)
{
    if (text == NULL || end == NULL) {
        return srl_bad_argument(err, "the text or the place for its end is NULL");
    }
    srl_json_reader reader = srl_json_read((srl_span){text, size});
    reader.takes_non_finite = true;
    bool is_whole = srl_json_skip_row(&reader);
    *end = (size_t)(reader.at - text);
    return is_whole ? SRLOAD_OK : srl_json_finish(&reader, err);
}

size_t srload_json_unquote(const char *string, size_t size, char *out)
{
    char *end = out;
    bool is_valid = string != NULL && out != NULL && size > 0 && string[0] == '"' &&
                    srl_json_unescape(string + 1, string + size, &end) == string + size;
    return is_valid ? (size_t)(end - out) : SIZE_MAX;
}
