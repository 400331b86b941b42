/* The examples are those of AWS's "Signature Calculations for the Authorization Header". */
#include "s3/client/sign.h"
#include "tests/unit/unit.h"

#define MAY_24_2013 1369353600
#define CREDENTIAL                    \
    "authorization:AWS4-HMAC-SHA256 " \
    "Credential=AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/s3/aws4_request,"

static struct s3_request example(const char *method, const char *key)
{
    struct s3_request request = {0};
    s3_request_start(&request, method);
    s3_request_path(&request, key);
    s3_request_header(&request, "host", "examplebucket.s3.amazonaws.com");
    return request;
}

static void expect(struct s3_request *request, const char *payload, const char *authorization)
{
    struct s3_signer signer = {.access_key = "AKIAIOSFODNN7EXAMPLE",
                               .secret_key = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
                               .region = "us-east-1"};
    /* Yesterday's key must not be used again. */
    struct s3_request earlier = example("GET", "");
    s3_sign(&signer, &earlier, payload, MAY_24_2013 - 1);
    s3_sign(&signer, request, payload, MAY_24_2013);
    ASSERT_TEXT(request->headers.data + request->header_at[request->header_count - 1],
                authorization);
    s3_request_free(&earlier);
    s3_request_free(request);
    s3_signer_free(&signer);
}

static void get_object(void)
{
    struct s3_request request = example("GET", "test.txt");
    s3_request_header(&request, "range", "bytes=0-9");
    expect(&request, S3_EMPTY_SHA256,
           CREDENTIAL "SignedHeaders=host;range;x-amz-content-sha256;x-amz-date,Signature="
                      "f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41");
}

static void put_object(void)
{
    struct s3_request request = example("PUT", "test$file.text");
    s3_request_header(&request, "x-amz-storage-class", "REDUCED_REDUNDANCY");
    s3_request_header(&request, "date", "Fri, 24 May 2013 00:00:00 GMT");
    expect(&request, "44ce7dd67c959e0d3524ffac1771dfbba87d2b6b4b4e99e42034a8b803f8b072",
           CREDENTIAL "SignedHeaders=date;host;x-amz-content-sha256;x-amz-date;x-amz-storage-class,"
                      "Signature=98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd");
}

static void get_lifecycle(void)
{
    struct s3_request request = example("GET", "");
    s3_request_query(&request, "lifecycle", "");
    expect(&request, S3_EMPTY_SHA256,
           CREDENTIAL "SignedHeaders=host;x-amz-content-sha256;x-amz-date,Signature="
                      "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543");
}

static void list_objects(void)
{
    struct s3_request request = example("GET", "");
    s3_request_query(&request, "max-keys", "2");
    s3_request_query(&request, "prefix", "J");
    expect(&request, S3_EMPTY_SHA256,
           CREDENTIAL "SignedHeaders=host;x-amz-content-sha256;x-amz-date,Signature="
                      "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7");
}

static void escaping(void)
{
    struct s3_request request = example("GET", "a b+c/é~_-.%*");
    s3_request_query(&request, "prefix", "a/b &=");
    ASSERT_TEXT(request.path.data, "/a%20b%2Bc/%C3%A9~_-.%25%2A");
    ASSERT_TEXT(request.query.data, "prefix=a%2Fb%20%26%3D");
    s3_request_free(&request);
}

UNIT_MAIN(CASE(get_object), CASE(put_object), CASE(get_lifecycle), CASE(list_objects),
          CASE(escaping))
