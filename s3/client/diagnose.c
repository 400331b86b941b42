#include "s3/client/diagnose.h"

#include <math.h>
#include <string.h>

#include "core/units.h"

#define ALLOWED_SKEW_SECONDS 840 /* S3 allows 15 minutes */

const char *s3_diagnose_region(const struct s3_call *call)
{
    const char *code = call->answer.code;
    const char *region = *call->answer.region ? call->answer.region : call->now.region;
    bool misdirected = text_equal(code, "AuthorizationHeaderMalformed") ||
                       text_equal(code, "InvalidRegion") || text_equal(code, "PermanentRedirect");
    return misdirected && *region && !text_equal(region, call->config->region) ? region : NULL;
}

static const char *transport_advice(const struct s3_call *call, bool tls)
{
    switch (call->now.result) {
    case CURLE_COULDNT_RESOLVE_HOST:
        return "check the name in --endpoint";
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
        return "check the address and port, that the server is up, and the firewall";
    case CURLE_PEER_FAILED_VERIFICATION:
        return "the certificate is not trusted for this name: give its CA with --ca-file, or use "
               "--insecure";
    case CURLE_SSL_CACERT_BADFILE:
        return "the CA certificates cannot be read: give a sound PEM file with --ca-file";
    case CURLE_SSL_CONNECT_ERROR:
        return "the server does not seem to speak TLS: drop --tls, or use http://";
    case CURLE_GOT_NOTHING:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_WEIRD_SERVER_REPLY:
        return tls ? "check the server's log" : "if the server speaks HTTPS, add --tls";
    default:
        return NULL;
    }
}

static const char *refusal_advice(const struct s3_call *call, bool tls)
{
    static const char *const advice[][2] = {
        {"InvalidAccessKeyId", "check the access key"},
        {"SignatureDoesNotMatch", "check the secret key"},
        {"ExpiredToken InvalidToken InvalidTokenId", "renew the session token, or unset it"},
        {"AuthorizationHeaderMalformed InvalidRegion", "check --region"},
        {"AccessDenied AllAccessDisabled",
         "these keys need to list, write, read and delete in the bucket; check --bucket and their "
         "policy"},
        {"InvalidBucketName BucketAlreadyExists", "choose another --bucket"},
        {"InvalidStorageClass", "check --storage-class"},
        {"XMinioServerNotInitialized", "wait until the server is ready"},
    };
    bool denied = text_equal(call->answer.code, "AccessDenied");
    if (call->answer.locked)
        return "wait until the locks end, or use keys with s3:BypassGovernanceRetention";
    if (denied && call->config->locked && call->answer.failures)
        return "the bucket locks objects: these keys need s3:DeleteObjectVersion and "
               "s3:BypassGovernanceRetention";
    if (denied && call->config->versioned && call->answer.failures)
        return "these keys need s3:DeleteObject and s3:DeleteObjectVersion";
    if (denied && strstr(text_string(&call->request.query), "versions="))
        return "these keys need s3:ListBucketVersions";
    for (size_t i = 0; i < COUNT_OF(advice); i++) {
        AUTO_STRLIST struct strlist codes = {0};
        strlist_split(&codes, advice[i][0], " ");
        if (strlist_has(&codes, call->answer.code))
            return advice[i][1];
    }
    long status = call->now.status;
    if (status == S3_THROTTLED)
        return "wait until it is less busy, raise its limit on requests, or raise --timeout";
    /* AWS asks for it where a new object gets a retention period. */
    if (status == 400 && !call->config->options.md5 &&
        (text_equal(call->answer.code, "MissingContentMD5") ||
         strcasestr(call->answer.message, "Content-MD5")))
        return "the bucket wants a checksum with each upload: add --md5";
    if (!tls && status == 400 && strstr(text_string(&call->body), "HTTPS"))
        return "the server speaks HTTPS: add --tls, or use https://";
    if (status / 100 == 3)
        return "redirects are not followed: give the server's own scheme and address in --endpoint";
    if (text_equal(call->answer.root, "ListAllMyBucketsResult"))
        return "the server does not take bucket names in the host name: use --lookup path";
    if (status == 501 && call->config->options.sse_s3_encrypt)
        return "set up a KMS on the server, or drop --sse-s3-encrypt";
    if (status && !*call->answer.code && !call->now.corrupt)
        return "check that this is the port of the S3 API";
    return "check the server's log";
}

static char *advise(const struct s3_call *call, bool tls)
{
    const struct s3_exchange *now = &call->now;
    double ahead = now->server_time ? difftime(now->server_time, time(NULL)) : 0;
    if (now->status == 403 && fabs(ahead) > ALLOWED_SKEW_SECONDS)
        return xasprintf("this host's clock is %s %s the server's: set both by NTP",
                         units_duration(fabs(ahead)).text, ahead > 0 ? "behind" : "ahead of");
    if (text_equal(call->answer.code, "RequestTimeTooSkewed"))
        return xstrdup("this host's clock and the server's differ: set both by NTP");
    if (s3_diagnose_region(call))
        return xasprintf("the server's region is %s, not %s: correct --region",
                         s3_diagnose_region(call), call->config->region);
    if (now->status / 100 == 2 && now->result == CURLE_OPERATION_TIMEDOUT)
        return xstrdup("check the server and any proxy before it, or raise --timeout");
    const char *advice = now->status ? NULL : transport_advice(call, tls);
    return xstrdup(advice ? advice : refusal_advice(call, tls));
}

int s3_diagnose(const struct s3_call *call, const char *doing, struct error *err)
{
    const struct s3_endpoint *endpoint = &call->config->endpoints[call->now.endpoint];
    AUTO_FREE char *advice = advise(call, endpoint->tls);
    const char *why = call->now.failure;
    int length = (int)strlen(why) - text_ends(why, ".");
    text_make_printable(advice);
    int errnum = call->now.status >= 500 ? EREMOTEIO : EIO;
    if (!call->now.status)
        errnum = EHOSTUNREACH;
    return error_set(err, errnum, "%s: %s failed: %.*s; %s", endpoint->url, doing, length, why,
                     advice);
}
