/* Stands between OpenArena's server and its game, and does for Rust whatever needs their memory or their variadic calls.
 *
 * Rust speaks to it in requests, which `server.rs` writes. A question is answered at once and never enters the game. An
 * action does enter it, and the game may leave by `longjmp`, so actions are carried out only when Rust has returned. */

#ifndef TERCEL_WRAPPER_H
#define TERCEL_WRAPPER_H

#include <stdint.h>

typedef intptr_t (*system_call)(intptr_t number, ...);

/* `length` bytes of data follow it, padded to a multiple of four. */
struct request {
    int32_t kind;
    int32_t number;
    /* A bit for each argument that is an offset into the data, and stands for a pointer. */
    int32_t pointers;
    int32_t arguments[3];
    int32_t length;
    /* How much data an answer may have. */
    int32_t room;
};

/* What the server calls the library's own two entries with. */
void tercel_enter(system_call server);
intptr_t tercel_main(int command, const int arguments[3]);

/* Answers a question. `data` holds its data, has its room, and is left holding `*length` bytes of the answer. */
int32_t tercel_answer(const struct request *question, char *data, int32_t *length);

/* Whoever links the wrapper defines this. It is told of a call from the server, with its first argument, and writes at most
 * `room` bytes of actions. It returns their length, or -1 if the call is none of its business. */
int32_t tercel_notify(int32_t command, int32_t argument, char *actions, int32_t room);

#endif
