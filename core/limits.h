/* The stated limits. Input past one is refused before any work is done on it. */
#pragma once

#define LIMIT_HOSTS 4096
#define LIMIT_DRIVES_PER_HOST 512
#define LIMIT_DRIVES 65536
#define LIMIT_HOST_NAME_BYTES 255
#define LIMIT_LIST_FILE_BYTES (4U << 20)
#define LIMIT_DOCUMENT_BYTES (1U << 30)
#define LIMIT_MESSAGE_BYTES (32U << 20) /* one message between the controller and an agent */
#define LIMIT_BYTES_PER_SECOND 1e15
#define LIMIT_AMOUNT 1e20 /* any other figure in a document or a reply */
