#define _GNU_SOURCE
#include "wrapper.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The server's calls to the game. */
enum { INIT, SHUTDOWN, CONNECT, BEGIN, CLIENT_COMMAND = 6, RUN_FRAME = 8, CONSOLE_COMMAND };
/* The game's calls to the server. */
enum {
    PRINT, FAIL, MILLISECONDS, VARIABLE = 7, LOCATE_GAME_DATA = 15, GET_USERINFO = 20, FREE_CLIENT = 35,
    SNAPSHOT_ENTITY = 209, USER_COMMAND = 211,
};
/* The kinds of request. */
enum { CALL, PLAYERS, SNAPSHOT, JOIN, THINK };

enum { MAX_CLIENTS = 64, MAX_ACTIONS = 1 << 16, MAX_TEXT = 1024, SYSTEM_ARGUMENTS = 15 };
/* The sizes of what a client is sent of its own player and of an entity, and where an entity has the server's flags. */
enum { PLAYER_STATE = 468, ENTITY_STATE = 208, SERVER_FLAGS = 424, BOT_FLAG = 8 };

static system_call server;
static void *library;
static intptr_t (*game)(int command, int, int, int, int, int, int, int, int, int, int, int, int);
static char *entities, *clients;
static int entity_size, client_size;
/* Which slots have Tercel's bots. */
static char is_ours[MAX_CLIENTS];
/* The game's time in its last frame, the length of that frame, and what the server's clock last told the game. */
static int game_time, frame_length, clock_at_frame;
/* Whether a bot's command is being carried out. */
static int is_thinking;

/* The game's calls go through this, which learns from one of them where the game keeps its entities and clients. */
static intptr_t hook(intptr_t number, ...) {
    intptr_t a[SYSTEM_ARGUMENTS];
    va_list list;
    va_start(list, number);
    for (int place = 0; place < SYSTEM_ARGUMENTS; place++) a[place] = va_arg(list, intptr_t);
    va_end(list);
    if ((int)number == LOCATE_GAME_DATA) {
        entities = (char *)a[0];
        entity_size = (int)a[2];
        clients = (char *)a[3];
        client_size = (int)a[4];
    }
    /* The game judges a shot by how long after the last frame its command came. A bot's comes a frame after, however fast
     * the server is running. */
    if ((int)number == MILLISECONDS && is_thinking) return clock_at_frame + frame_length;
    if ((int)number == MILLISECONDS) return clock_at_frame = (int)server(number);
    return server(number, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13], a[14]);
}

static intptr_t call(intptr_t number, intptr_t first, intptr_t second, intptr_t third) {
    return server(number, first, second, third);
}

static intptr_t call_game(int command, int first, int second, int third) {
    return game(command, first, second, third, 0, 0, 0, 0, 0, 0, 0, 0, 0);
}

static void variable(const char *name, char value[MAX_TEXT]) {
    call(VARIABLE, (intptr_t)name, (intptr_t)value, MAX_TEXT);
}

/* Loads the game's own library afresh: the one that `tercel_module` names, or the one of this library's name in `baseoa`. */
static void load(void) {
    char path[3 * MAX_TEXT], text[5 * MAX_TEXT];
    Dl_info own;
    variable("tercel_module", path);
    if (!*path && dladdr(&library, &own)) {
        const char *slash = strrchr(own.dli_fname, '/');
        variable("fs_basepath", text);
        snprintf(path, sizeof path, "%.*s/baseoa/%.*s", MAX_TEXT, text, MAX_TEXT, slash ? slash + 1 : own.dli_fname);
    }
    if (library) dlclose(library);
    library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const char *fault = !library ? dlerror() : dlsym(library, "TERCEL_MODULE") ? "that is Tercel's module too" : NULL;
    void (*enter)(system_call) = NULL;
    if (!fault) {
        *(void **)&enter = dlsym(library, "dllEntry");
        *(void **)&game = dlsym(library, "vmMain");
    }
    if (!enter || !game) {
        game = NULL;
        snprintf(text, sizeof text, "tercel: cannot load %s: %s; set tercel_module to the path of the game's own module", path,
                 fault ? fault : "it is no game module");
        call(FAIL, (intptr_t)text, 0, 0);
        return;
    }
    enter(hook);
}

/* The server sends no packets to a client that has this flag. But the game puts off such a client's commands until the
 * others have moved, and keeps it out of places that a person can go to, so it is off while one is carried out. */
static void flag_as_bot(int slot, int is_bot) {
    int *flags = (int *)(void *)(entities + (size_t)slot * entity_size + SERVER_FLAGS);
    *flags = is_bot ? *flags | BOT_FLAG : *flags & ~BOT_FLAG;
}

static int32_t pass_on(const struct request *request, char *data) {
    intptr_t a[3];
    for (int place = 0; place < 3; place++) {
        a[place] = request->arguments[place] + (request->pointers >> place & 1 ? (intptr_t)data : 0);
    }
    return (int32_t)call(request->number, a[0], a[1], a[2]);
}

int32_t tercel_answer(const struct request *question, char *data, int32_t *length) {
    *length = 0;
    if (question->kind == PLAYERS) {
        for (int slot = 0; clients && *length + PLAYER_STATE <= question->room; slot++, *length += PLAYER_STATE) {
            memcpy(data + *length, clients + (size_t)slot * client_size, PLAYER_STATE);
        }
    } else if (question->kind == SNAPSHOT) {
        for (int place = 0; entities && *length + ENTITY_STATE <= question->room; place++, *length += ENTITY_STATE) {
            int number = (int)call(SNAPSHOT_ENTITY, question->arguments[0], place, 0);
            if (number < 0) break;
            memcpy(data + *length, entities + (size_t)number * entity_size, ENTITY_STATE);
        }
    } else {
        *length = question->room;
        return pass_on(question, data);
    }
    return 0;
}

static void join(int slot) {
    const char *refusal = (const char *)call_game(CONNECT, slot, 1, 0);
    is_ours[slot] = !refusal;
    if (refusal) {
        char text[MAX_TEXT];
        snprintf(text, sizeof text, "tercel: the game has refused a bot: %s\n", refusal);
        call(PRINT, (intptr_t)text, 0, 0);
        call(FREE_CLIENT, slot, 0, 0);
        return;
    }
    call_game(BEGIN, slot, 0, 0);
    flag_as_bot(slot, 1);
}

/* Tells Rust of a call, and carries out its actions. Returns whether the call was its business. */
static int notify(int command, int argument) {
    /* An action can lead to a client's command. That has no actions of its own, so it leaves these as they are. */
    static _Alignas(struct request) char actions[MAX_ACTIONS];
    int32_t length = tercel_notify(command, argument, actions, command == CLIENT_COMMAND ? 0 : MAX_ACTIONS);
    for (int32_t done = 0; done < length;) {
        const struct request *action = (const struct request *)(void *)(actions + done);
        char *data = actions + done + sizeof *action;
        int slot = action->arguments[0];
        if (action->kind == JOIN) {
            join(slot);
        } else if (action->kind == THINK) {
            flag_as_bot(slot, 0);
            is_thinking = 1;
            call(USER_COMMAND, slot, (intptr_t)data, 0);
            is_thinking = 0;
            flag_as_bot(slot, is_ours[slot]);
        } else {
            pass_on(action, data);
        }
        done += (int32_t)sizeof *action + action->length;
    }
    return length >= 0;
}

void tercel_enter(system_call given) {
    server = given;
}

intptr_t tercel_main(int command, const int arguments[3]) {
    int first = arguments[0], second = arguments[1], third = arguments[2];
    char text[MAX_TEXT];
    if (command == INIT) {
        entities = clients = NULL;
        is_thinking = 0;
        memset(is_ours, 0, sizeof is_ours);
        load();
        variable("tercel_seed", text);
        second = *text ? atoi(text) : second;
    }
    if (!game) return 0;
    if (command == CONNECT) {
        /* After a change of map the server offers our bots as the game's own, which would find no character for them. */
        call(GET_USERINFO, first, (intptr_t)text, sizeof text);
        is_ours[first] = third && strstr(text, "\\tercel\\1");
        third = third && !is_ours[first];
    }
    if (command == CONSOLE_COMMAND && notify(command, first)) return 1;
    if (command == RUN_FRAME) {
        frame_length = first - game_time;
        game_time = first;
    }
    if (command == RUN_FRAME || command == SHUTDOWN) notify(command, first);
    intptr_t result = call_game(command, first, second, third);
    if (command == BEGIN && is_ours[first]) flag_as_bot(first, 1);
    if (command == INIT || command == CLIENT_COMMAND) notify(command, first);
    return result;
}
