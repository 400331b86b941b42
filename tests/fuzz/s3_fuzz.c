/*
 * A server's XML, an endpoint, an MC_HOST_* value, mc's config.json and a generator's tally.
 * Nothing is connected to.
 */
#include <fcntl.h>
#include <unistd.h>

#include "core/file.h"
#include "s3/client/credentials.h"
#include "s3/client/endpoint.h"
#include "s3/client/xml.h"
#include "s3/load/tally.h"
#include "tests/fuzz/fuzz.h"

static void visit(void *visits, const char *key, const char *id)
{
    REQUIRE(strlen(key) < S3_TOKEN_BYTES && strlen(id) < S3_TOKEN_BYTES);
    ++*(uint64_t *)visits;
}

static void try_xml(const uint8_t *data, size_t size)
{
    uint64_t visits = 0;
    struct s3_answer answer = {0};
    if (s3_xml_parse((const char *)data, size, &(struct s3_visitor){visit, &visits}, &answer))
        REQUIRE(visits <= answer.entries && strlen(answer.message) < sizeof answer.message);
}

static char folder[] = "/tmp/hwceil-fuzz.XXXXXX", config[sizeof folder + sizeof "/config.json"];

static void remove_config(void)
{
    unlink(config);
    rmdir(folder);
}

static void try_config(const uint8_t *data, size_t size)
{
    if (!*config) {
        REQUIRE(mkdtemp(folder) && clearenv() == 0 && setenv("MC_CONFIG_DIR", folder, 1) == 0);
        snprintf(config, sizeof config, "%s/config.json", folder);
        atexit(remove_config);
    }
    AUTO_CLOSE int fd = open(config, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    REQUIRE(file_write_all(fd, data, size) == 0 && ftruncate(fd, (off_t)size) == 0);
    /* With an endpoint given, the alias's own cannot be a list in a file that the fuzzer names. */
    struct s3_options options = {.alias = "lab", .endpoint = "127.0.0.1:9000"};
    struct error err = {0};
    if (s3_credentials_find(&options, &err) < 0)
        REQUIRE(err.text[0] && !strstr(err.text, "never-shown"));
}

static void try_tally(const char *text)
{
    json_auto_t *wire = json_loads(text, 0, NULL);
    AUTO_S3_TALLY struct s3_tally *own = s3_tally_new(2, 0), *sum = s3_tally_new(2, 0);
    struct s3_packed_tally packed = {0};
    struct error err;
    if (s3_packed_tally_from_json(wire, &packed, &err) == 0 && s3_tally_unpack(own, &packed)) {
        s3_tally_merge(sum, own);
        REQUIRE(series_rates(&sum->ops[S3_PUT].bytes).bytes_per_second.count <= SERIES_BINS);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    try_xml(data, size);
    AUTO_FREE char *text = fuzz_string(data, size);
    s3_credentials_from_url(text, &(struct s3_credentials){0});
    struct s3_endpoint endpoint;
    struct error err;
    if (s3_endpoint_parse(text, size % 2, &endpoint, &err) == 0)
        REQUIRE(!strpbrk(endpoint.authority, "\r\n /@"));
    try_tally(text);
    if (strchr(text, '{'))
        try_config(data, size);
    arena_reset();
    return 0;
}
