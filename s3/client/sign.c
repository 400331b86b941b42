#include "s3/client/sign.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <stdlib.h>
#include <string.h>

#define UNRESERVED "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~"

static void add_escaped(struct text *out, const char *text, const char *plain)
{
    while (*text) {
        size_t length = strspn(text, plain);
        text_add_bytes(out, text, length);
        text += length;
        if (*text)
            text_printf(out, "%%%02X", (unsigned char)*text++);
    }
}

void s3_request_start(struct s3_request *request, const char *method)
{
    request->method = method;
    text_drop(&request->path, request->path.length);
    text_drop(&request->query, request->query.length);
    text_drop(&request->headers, request->headers.length);
    request->header_count = 0;
}

void s3_request_path(struct s3_request *request, const char *name)
{
    text_add(&request->path, "/");
    add_escaped(&request->path, name, UNRESERVED "/");
}

void s3_request_query(struct s3_request *request, const char *name, const char *value)
{
    text_printf(&request->query, "%s%s=", request->query.length ? "&" : "", name);
    add_escaped(&request->query, value, UNRESERVED);
}

void s3_request_header(struct s3_request *request, const char *name, const char *value)
{
    if (request->header_count == S3_MOST_HEADERS)
        abort(); /* the callers' headers are fixed, and fewer */
    request->header_at[request->header_count++] = request->headers.length;
    text_printf(&request->headers, "%s:%s", name, value);
    text_add_bytes(&request->headers, "", 1);
}

void s3_request_free(struct s3_request *request)
{
    text_free(&request->path);
    text_free(&request->query);
    text_free(&request->headers);
}

void s3_hex_digest(const unsigned char digest[32], char *out)
{
    for (size_t i = 0; i < 32; i++) {
        *out++ = "0123456789abcdef"[digest[i] >> 4];
        *out++ = "0123456789abcdef"[digest[i] & 15];
    }
    *out = '\0';
}

static void authenticate(const void *key, size_t key_bytes, const char *text, unsigned char *out)
{
    unsigned char mac[32] = {0};
    HMAC(EVP_sha256(), key, (int)key_bytes, (const unsigned char *)text, strlen(text), mac, NULL);
    memcpy(out, mac, sizeof mac);
}

static void derive_key(struct s3_signer *signer, const char *stamp)
{
    char scope[sizeof signer->scope];
    snprintf(scope, sizeof scope, "%.8s/%s/s3/aws4_request", stamp, signer->region);
    if (strcmp(scope, signer->scope) == 0)
        return;
    memcpy(signer->scope, scope, sizeof scope);
    scope[8] = '\0';
    AUTO_FREE char *secret = xasprintf("AWS4%s", signer->secret_key);
    authenticate(secret, strlen(secret), scope, signer->key);
    authenticate(signer->key, sizeof signer->key, signer->region, signer->key);
    authenticate(signer->key, sizeof signer->key, "s3", signer->key);
    authenticate(signer->key, sizeof signer->key, "aws4_request", signer->key);
}

/* By name alone: a name sorts before the longer ones that it begins, though ':' is above '-'. */
static int compare_headers(const void *left, const void *right)
{
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    for (; *a == *b && *a != ':'; a++)
        b++;
    return (*a == ':' ? 0 : *a) - (*b == ':' ? 0 : *b);
}

static void hash_canonical(struct s3_signer *signer, const struct s3_request *request,
                           const char *payload_sha256, char *hex)
{
    const char *lines[S3_MOST_HEADERS];
    for (size_t i = 0; i < request->header_count; i++)
        lines[i] = request->headers.data + request->header_at[i];
    qsort(lines, request->header_count, sizeof *lines, compare_headers);

    struct text *out = &signer->scratch, *names = &signer->names;
    text_drop(out, out->length);
    text_drop(names, names->length);
    text_printf(out, "%s\n%s\n%s\n", request->method, text_string(&request->path),
                text_string(&request->query));
    for (size_t i = 0; i < request->header_count; i++) {
        text_add(out, lines[i]);
        text_add(out, "\n");
        text_add(names, i ? ";" : "");
        text_add_bytes(names, lines[i], strcspn(lines[i], ":"));
    }
    text_printf(out, "\n%s\n%s", text_string(names), payload_sha256);
    unsigned char digest[32] = {0};
    EVP_Digest(out->data, out->length, digest, NULL, EVP_sha256(), NULL);
    s3_hex_digest(digest, hex);
}

void s3_sign(struct s3_signer *signer, struct s3_request *request, const char *payload_sha256,
             time_t now)
{
    struct tm utc;
    char stamp[20], hex[65], statement[256];
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &utc));
    s3_request_header(request, "x-amz-content-sha256", payload_sha256);
    s3_request_header(request, "x-amz-date", stamp);
    derive_key(signer, stamp);
    hash_canonical(signer, request, payload_sha256, hex);

    unsigned char signature[32];
    snprintf(statement, sizeof statement, "AWS4-HMAC-SHA256\n%s\n%s\n%s", stamp, signer->scope,
             hex);
    authenticate(signer->key, sizeof signer->key, statement, signature);
    s3_hex_digest(signature, hex);
    text_drop(&signer->scratch, signer->scratch.length);
    text_printf(&signer->scratch, "AWS4-HMAC-SHA256 Credential=%s/%s,SignedHeaders=%s,Signature=%s",
                signer->access_key, signer->scope, text_string(&signer->names), hex);
    s3_request_header(request, "authorization", text_string(&signer->scratch));
}

void s3_signer_free(struct s3_signer *signer)
{
    text_free(&signer->scratch);
    text_free(&signer->names);
}
