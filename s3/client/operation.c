#include "s3/client/operation.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "core/clock.h"
#include "core/random.h"

#define JOINING_RATE 10e6 /* bytes a second: a tenth of what one disk copies */

void s3_operation_init(struct s3_operation *operation, struct s3_dataset *dataset,
                       size_t buffer_bytes)
{
    *operation = (struct s3_operation){.dataset = dataset};
    s3_call_init(&operation->call, dataset->config, buffer_bytes);
}

void s3_operation_free(struct s3_operation *operation)
{
    s3_call_free(&operation->call);
    text_free(&operation->document);
    text_free(&operation->upload_id);
}

static struct s3_lane *lane_of(const struct s3_operation *operation)
{
    return &operation->dataset->lanes[operation->outcome.object.lane];
}

/* A stretch of the operation's object. */
static struct s3_span span_of(const struct s3_operation *operation, uint64_t offset,
                              uint64_t length)
{
    return (struct s3_span){s3_dataset_identity(operation->dataset, operation->outcome.object),
                            offset, length};
}

static struct s3_request *address(struct s3_operation *operation, const char *method)
{
    s3_call_begin(&operation->call, operation->outcome.endpoint, method,
                  s3_dataset_key(operation->dataset, operation->outcome.object).text);
    return &operation->call.request;
}

static void add_customer_key(struct s3_request *request, const struct s3_config *config)
{
    if (!config->options.encrypt)
        return;
    s3_request_header(request, "x-amz-server-side-encryption-customer-algorithm", "AES256");
    s3_request_header(request, "x-amz-server-side-encryption-customer-key", config->sse_key);
    s3_request_header(request, "x-amz-server-side-encryption-customer-key-md5",
                      config->sse_key_md5);
}

static void begin_put(struct s3_operation *operation)
{
    const struct s3_config *config = operation->dataset->config;
    bool in_parts = operation->outcome.bytes > config->part_bytes;
    struct s3_request *request = address(operation, in_parts ? "POST" : "PUT");
    add_customer_key(request, config);
    if (config->options.sse_s3_encrypt)
        s3_request_header(request, "x-amz-server-side-encryption", "AES256");
    if (config->options.storage_class)
        s3_request_header(request, "x-amz-storage-class", config->options.storage_class);
    if (in_parts) {
        operation->stage = S3_INITIATE;
        s3_request_query(request, "uploads", "");
    } else {
        s3_call_send_span(&operation->call, span_of(operation, 0, operation->outcome.bytes));
    }
}

/* The next part, or the request that completes the upload. */
static void continue_upload(struct s3_operation *operation)
{
    const struct s3_config *config = operation->dataset->config;
    uint64_t offset = operation->requests * config->part_bytes;
    bool whole = offset >= operation->outcome.bytes;
    operation->stage = whole ? S3_COMPLETE : S3_PART;
    struct s3_request *request = address(operation, whole ? "POST" : "PUT");
    if (!whole) {
        char number[24];
        snprintf(number, sizeof number, "%" PRIu64, ++operation->requests);
        s3_request_query(request, "partNumber", number);
        uint64_t length = MIN(operation->outcome.bytes - offset, config->part_bytes);
        s3_call_send_span(&operation->call, span_of(operation, offset, length));
    } else {
        text_add(&operation->document, "</CompleteMultipartUpload>");
        s3_call_send_xml(&operation->call, &operation->document);
    }
    s3_request_query(request, "uploadId", text_string(&operation->upload_id));
    add_customer_key(request, config);
    s3_call_arm(&operation->call);
    /* While it joins the parts, a server rightly sends only a space now and then. */
    if (whole)
        operation->call.now.lap_ns += clock_ns((double)operation->outcome.bytes / JOINING_RATE);
}

static void begin_get(struct s3_operation *operation, uint64_t *random)
{
    const struct s3_config *config = operation->dataset->config;
    struct s3_request *request = address(operation, "GET");
    uint64_t size = operation->outcome.bytes, asked = config->options.range_size, offset = 0;
    if (random && (asked || config->options.range) && size > asked) {
        operation->outcome.bytes = asked ? asked : 1 + random_below(random, size);
        offset = random_below(random, size - operation->outcome.bytes + 1);
        char range[64];
        snprintf(range, sizeof range, "bytes=%" PRIu64 "-%" PRIu64, offset,
                 offset + operation->outcome.bytes - 1);
        s3_request_header(request, "range", range);
    }
    add_customer_key(request, config);
    s3_call_expect(&operation->call, span_of(operation, offset, operation->outcome.bytes));
}

static void begin_page(struct s3_operation *operation, const char *token)
{
    struct s3_request *request = &operation->call.request;
    char keys[24];
    snprintf(keys, sizeof keys, "%" PRIu64, operation->dataset->config->options.max_keys);
    s3_call_begin(&operation->call, operation->outcome.endpoint, "GET", NULL);
    if (token)
        s3_request_query(request, "continuation-token", token);
    s3_request_query(request, "list-type", "2");
    s3_request_query(request, "max-keys", keys);
    s3_request_query(
        request, "prefix",
        s3_dataset_lane_folder(operation->dataset, operation->outcome.object.lane).text);
}

static void allow_bypass(struct s3_call *call)
{
    if (call->config->locked)
        s3_request_header(&call->request, "x-amz-bypass-governance-retention", "true");
}

void s3_arm_deletions(struct s3_call *call, size_t endpoint, struct text *document)
{
    AUTO_FREE char *items = text_take(document);
    text_printf(document, "<Delete" S3_XML_NAMESPACE "><Quiet>true</Quiet>%s</Delete>", items);
    s3_call_begin(call, endpoint, "POST", NULL);
    s3_request_query(&call->request, "delete", "");
    allow_bypass(call);
    s3_call_send_xml(call, document);
    s3_call_arm(call);
}

/* The objects leave the lane at once: after a failure nobody knows whether they are there. */
static void arm_delete(struct s3_operation *operation)
{
    struct s3_lane *lane = lane_of(operation);
    uint64_t batch = operation->dataset->config->options.batch;
    operation->outcome.objects = MIN(s3_lane_count(lane), batch);
    for (uint64_t i = 0; i < operation->outcome.objects; i++) {
        operation->outcome.object.number = lane->first++;
        lane->bytes -= s3_dataset_size(operation->dataset, operation->outcome.object);
        if (batch > 1)
            s3_xml_add_deletion(&operation->document,
                                s3_dataset_key(operation->dataset, operation->outcome.object).text,
                                "");
    }
    if (batch > 1) {
        s3_arm_deletions(&operation->call, operation->outcome.endpoint, &operation->document);
    } else {
        address(operation, "DELETE");
        s3_call_arm(&operation->call);
    }
}

static void begin_retention(struct s3_operation *operation)
{
    time_t server_now = time(NULL) + operation->dataset->config->clock_offset_seconds;
    text_printf(&operation->document,
                "<Retention" S3_XML_NAMESPACE "><Mode>GOVERNANCE</Mode>"
                "<RetainUntilDate>%s</RetainUntilDate></Retention>",
                clock_format_date(server_now + S3_RETENTION_SECONDS).text);
    s3_request_query(address(operation, "PUT"), "retention", "");
    allow_bypass(&operation->call);
    s3_call_send_xml(&operation->call, &operation->document);
}

void s3_operation_begin(struct s3_operation *operation, enum s3_op op, size_t endpoint,
                        struct s3_object object, uint64_t *random)
{
    const struct s3_dataset *dataset = operation->dataset;
    if (op == S3_PUT)
        object.number = dataset->lanes[object.lane].next;
    operation->outcome = (struct s3_outcome){.op = op,
                                             .endpoint = endpoint,
                                             .object = object,
                                             .objects = op != S3_LIST,
                                             .start_ns = clock_now_ns()};
    if (op == S3_PUT || op == S3_GET)
        operation->outcome.bytes = s3_dataset_size(dataset, object);
    operation->requests = 0;
    operation->stage = S3_SINGLE;
    text_drop(&operation->document, operation->document.length);

    if (op == S3_DELETE) {
        arm_delete(operation);
        return;
    }
    if (op == S3_PUT)
        begin_put(operation);
    else if (op == S3_GET)
        begin_get(operation, random);
    else if (op == S3_STAT)
        add_customer_key(address(operation, "HEAD"), dataset->config);
    else if (op == S3_LIST)
        begin_page(operation, NULL);
    else
        begin_retention(operation);
    s3_call_arm(&operation->call);
}

/* Each of these takes a request that succeeded, and may fail it or arm another. */

static bool advance_put(struct s3_operation *operation)
{
    struct s3_call *call = &operation->call;
    if (operation->stage == S3_INITIATE) {
        if (!s3_call_answered(call, "InitiateMultipartUploadResult"))
            return false;
        text_drop(&operation->upload_id, operation->upload_id.length);
        text_add(&operation->upload_id, call->answer.upload_id);
        text_add(&operation->document, "<CompleteMultipartUpload" S3_XML_NAMESPACE ">");
    } else if (operation->stage == S3_PART) {
        text_printf(&operation->document, "<Part><PartNumber>%" PRIu64 "</PartNumber>",
                    operation->requests);
        s3_xml_add(&operation->document, "ETag", call->now.etag);
        text_add(&operation->document, "</Part>");
    } else {
        if (operation->stage == S3_COMPLETE &&
            !s3_call_answered(call, "CompleteMultipartUploadResult"))
            return false;
        lane_of(operation)->next++;
        lane_of(operation)->bytes += operation->outcome.bytes;
        return false;
    }
    continue_upload(operation);
    return true;
}

static bool advance_list(struct s3_operation *operation)
{
    struct s3_call *call = &operation->call;
    uint64_t expected = s3_lane_count(lane_of(operation));
    if (!s3_call_answered(call, "ListBucketResult"))
        return false;
    operation->outcome.objects += call->answer.entries;
    /* A page may be empty, but a listing must end. */
    if (call->answer.truncated &&
        (!*call->answer.next_token || ++operation->requests > expected + 16))
        return s3_call_fail(call, "the listing's pages do not come to an end");
    if (call->answer.truncated && operation->outcome.objects <= expected) {
        begin_page(operation, call->answer.next_token);
        s3_call_arm(call);
        return true;
    }
    if (operation->outcome.objects != expected)
        s3_call_fail(call, "the listing has %" PRIu64 " objects in place of %" PRIu64,
                     operation->outcome.objects, expected);
    return false;
}

static bool advance(struct s3_operation *operation)
{
    struct s3_call *call = &operation->call;
    if (operation->outcome.op == S3_PUT)
        return advance_put(operation);
    if (operation->outcome.op == S3_LIST)
        return advance_list(operation);
    if (operation->outcome.op == S3_DELETE && call->now.document)
        s3_call_answered(call, "DeleteResult");
    if (operation->outcome.op == S3_STAT) {
        uint64_t size = s3_dataset_size(operation->dataset, operation->outcome.object);
        call->now.corrupt = call->now.content_length != size;
        if (call->now.corrupt)
            s3_call_fail(call, "the size is %" PRIu64 " in place of %" PRIu64,
                         call->now.content_length, size);
    }
    return false;
}

bool s3_operation_abandon(struct s3_operation *operation)
{
    if (operation->stage != S3_PART && operation->stage != S3_COMPLETE)
        return false;
    operation->stage = S3_ABORT;
    s3_request_query(address(operation, "DELETE"), "uploadId", text_string(&operation->upload_id));
    s3_call_arm(&operation->call);
    return true;
}

bool s3_operation_advance(struct s3_operation *operation, CURLcode result)
{
    struct s3_call *call = &operation->call;
    if (operation->stage == S3_ABORT)
        return false;
    if (s3_call_redial(call, result))
        return true;
    if (!operation->outcome.first_byte_ns)
        operation->outcome.first_byte_ns = call->now.first_byte_ns;
    if (s3_call_end(call, result) && advance(operation))
        return true;
    if (!*call->now.failure)
        return false;
    memcpy(operation->outcome.failure, call->now.failure, sizeof operation->outcome.failure);
    operation->outcome.corrupt = call->now.corrupt;
    /* A server that has gone silent would keep the abort waiting too; the purge sees to it. */
    return result != CURLE_OPERATION_TIMEDOUT && s3_operation_abandon(operation);
}
