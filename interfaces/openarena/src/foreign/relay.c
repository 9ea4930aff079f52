/* A module that decides nothing. It passes the wrapper's calls and requests between the server and the program that started
 * it, over the standard input and output. The server waits meanwhile, so a match is the same however slowly that thinks. */

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "wrapper.h"

#define EXPORTED __attribute__((visibility("default")))

/* This kind of request ends the questions about a call. Its data is the actions. */
enum { RESUME = -1, CONSOLE_COMMAND = 9 };

/* The server has nothing to save, so when the other end has gone it only ends. */
static void transfer(int file, void *bytes, size_t length) {
    for (char *next = bytes; length > 0;) {
        ssize_t done = file == STDIN_FILENO ? read(file, next, length) : write(file, next, length);
        if (done < 0 && errno == EINTR) continue;
        if (done <= 0) _exit(0);
        next += done;
        length -= (size_t)done;
    }
}

int32_t tercel_notify(int32_t command, int32_t argument, char *actions, int32_t room) {
    if (command == CONSOLE_COMMAND) return -1;
    int32_t notice[2] = {command, argument};
    transfer(STDOUT_FILENO, notice, sizeof notice);
    for (;;) {
        struct request request;
        transfer(STDIN_FILENO, &request, sizeof request);
        if (request.kind == RESUME) {
            if (request.length > room) _exit(1);
            transfer(STDIN_FILENO, actions, (size_t)request.length);
            return request.length;
        }
        /* An answer is its result, its length and its data. */
        int32_t *answer = calloc(1, 2 * sizeof *answer + (size_t)request.length + (size_t)request.room);
        if (!answer) _exit(1);
        transfer(STDIN_FILENO, answer + 2, (size_t)request.length);
        answer[0] = tercel_answer(&request, (char *)(answer + 2), answer + 1);
        transfer(STDOUT_FILENO, answer, 2 * sizeof *answer + (size_t)answer[1]);
        free(answer);
    }
}

EXPORTED void dllEntry(system_call server) {
    /* The server has made its input one that does not wait. Its console looks before it reads, so that needs no such thing. */
    fcntl(STDIN_FILENO, F_SETFL, fcntl(STDIN_FILENO, F_GETFL) & ~O_NONBLOCK);
    tercel_enter(server);
}

EXPORTED intptr_t vmMain(int command, int first, int second, int third) {
    return tercel_main(command, (const int[]){first, second, third});
}
