#include "base/label.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text/text.h"

srload_status srl_labels_init(srl_labels *labels, const char *prefix, srload_error **err)
{
    prefix = prefix != NULL ? prefix : "";
    if (strlen(prefix) > SRL_LABEL_PREFIX_MAX_BYTES || !srl_text_is_made_of(prefix, "_-")) {
        return srl_bad_option(err, "label_prefix takes up to %d ASCII letters, digits, '_' and '-'",
                              SRL_LABEL_PREFIX_MAX_BYTES);
    }
    uint64_t random[2];
    if (getentropy(random, sizeof random) != 0) {
        return srl_fail(err, SRLOAD_ERR_IO, "io", "no random bytes for labels: %s",
                        srl_describe_errno(errno).text);
    }

    snprintf(labels->stem, sizeof labels->stem, "%s%016" PRIx64 "%016" PRIx64, prefix, random[0],
             random[1]);
    return SRLOAD_OK;
}

srl_label srl_label_of(const char *stem, uint64_t number)
{
    srl_label label;
    snprintf(label.text, sizeof label.text, "%s_%" PRIu64, stem, number);
    return label;
}
