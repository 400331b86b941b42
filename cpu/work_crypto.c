/* MD5, for an object's ETag, and AES-GCM, for TLS and for encryption at rest. */
#include <openssl/evp.h>
#include <string.h>

#include "cpu/work.h"

/* MinIO seals an object in packages of this size. */
#define PACKAGE_BYTES (64 << 10)

static int begin_md5(struct bench *bench)
{
    bench->state = EVP_MD_CTX_new();
    if (!bench->state || !EVP_DigestInit_ex(bench->state, EVP_md5(), NULL))
        return error_set(&bench->error, ENOTSUP, "OpenSSL refuses MD5, as it does in FIPS mode");
    memset(bench->buffer.data, 1, WORK_STEP_BYTES);
    return 0;
}

static ssize_t hash(struct bench *bench)
{
    if (!EVP_DigestUpdate(bench->state, bench->buffer.data, WORK_STEP_BYTES))
        return error_set(&bench->error, EIO, "OpenSSL could not hash");
    return WORK_STEP_BYTES;
}

static void end_md5(void *state)
{
    EVP_MD_CTX_free(state);
}

const struct work work_md5 = {begin_md5, hash, end_md5};

/* Nothing is kept or sent, so the key and the nonce need not be secret or fresh. */
static const unsigned char zeros[32];

static int begin_aes(struct bench *bench)
{
    bench->state = EVP_CIPHER_CTX_new();
    if (!bench->state || !EVP_EncryptInit_ex(bench->state, EVP_aes_256_gcm(), NULL, zeros, NULL))
        return error_set(&bench->error, ENOTSUP, "OpenSSL refuses AES-256-GCM");
    return 0;
}

static ssize_t seal(struct bench *bench)
{
    for (size_t at = 0; at < WORK_STEP_BYTES; at += PACKAGE_BYTES) {
        unsigned char *package = (unsigned char *)bench->buffer.data + at;
        int length;
        if (!EVP_EncryptInit_ex(bench->state, NULL, NULL, NULL, zeros) ||
            !EVP_EncryptUpdate(bench->state, package, &length, package, PACKAGE_BYTES) ||
            !EVP_EncryptFinal_ex(bench->state, package, &length))
            return error_set(&bench->error, EIO, "OpenSSL could not encrypt");
    }
    return WORK_STEP_BYTES;
}

static void end_aes(void *state)
{
    EVP_CIPHER_CTX_free(state);
}

const struct work work_aes_gcm = {begin_aes, seal, end_aes};
