/* The conversation with an agent. However the bytes are cut up, the messages are the same. */
#include "cluster/wire.h"
#include "result/hist.h"
#include "tests/fuzz/fuzz.h"

static json_t *messages_in(const uint8_t *data, size_t size, size_t piece)
{
    json_t *messages = json_array();
    struct wire_reader reader = {0};
    struct error err;
    int rc = 0;
    for (size_t at = 0; at < size && rc == 0; at += piece) {
        wire_feed(&reader, data + at, size - at < piece ? size - at : piece);
        for (json_t *message; (rc = wire_next_message(&reader, &message, &err)) > 0;)
            json_array_append_new(messages, message);
    }
    text_free(&reader.buffer);
    return messages;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_auto_t *whole = messages_in(data, size, size);
    json_auto_t *pieces = messages_in(data, size, 1 + size % 13);
    REQUIRE(json_equal(whole, pieces));
    DOC_EACH(message, whole) {
        REQUIRE(doc_str(message, "type", NULL));
        AUTO_TEXT struct text line = {0};
        wire_encode(&line, doc_str(message, "type", ""), json_incref(doc_get(message, "body")));
        REQUIRE(strchr(line.data, '\n') == line.data + line.length - 1);

        struct hist latency = {0};
        if (hist_merge_packed(&latency, doc_get(message, "body")))
            hist_latency(&latency);
    }
    return 0;
}
