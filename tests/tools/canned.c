/*
 * canned PORT FILE: a loopback server that answers every request with what FILE then holds, byte
 * for byte, and prints each request. It stands in for servers that answer wrongly.
 */
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/file.h"

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: canned PORT FILE\n", stderr);
        return 2;
    }
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)strtoul(argv[1], NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) < 0 || listen(listener, 16)) {
        perror("canned");
        return 1;
    }
    signal(SIGPIPE, SIG_IGN);
    for (;;) {
        AUTO_CLOSE int client = accept(listener, NULL, NULL);
        AUTO_TEXT struct text answer = {0};
        struct error err;
        char request[16384];
        ssize_t got = read(client, request, sizeof request);
        if (got > 0 && file_read(argv[2], 1 << 20, &answer, &err) == 0) {
            file_write_all(STDOUT_FILENO, request, (size_t)got);
            file_write_all(client, answer.data, answer.length);
        }
    }
}
