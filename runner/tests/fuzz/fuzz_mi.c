/* Any parsed MI record serializes as JSON, and any quoted text is one MI string on one line. */
#include "service/parse/mi.h"
#include "service/shared/allocation.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct mi_record record;

    if (mi_parse_record((const char *)data, size, &record)) {
        AUTO_FREE char *serialized = json_dumps(record.data, JSON_ENCODE_ANY);
        REQUIRE(serialized && strlen(record.class) < sizeof record.class);
        json_decref(record.data);
    }

    AUTO_FREE char *quoted = mi_quote_string((const char *)data, size);
    if (quoted) {
        AUTO_FREE char *line = format_string("~%s", quoted);
        REQUIRE(!strpbrk(line, "\r\n") && mi_parse_record(line, strlen(line), &record));
        REQUIRE(json_is_string(record.data));
        json_decref(record.data);
    }
    return 0;
}
