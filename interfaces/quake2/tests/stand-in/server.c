/* Stands in for a Quake II server: two rooms with a gap between them, a console on the standard input, and no network.
 * It aborts where a real one would write to a client that is not there.
 *
 * Besides `set`, `map`, `gamemap`, `sv` and `quit`, it takes `wait FRAMES`, `join NAME SKIN`, `part SLOT` and `as SLOT COMMAND`. */

#include <dlfcn.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "abi.h"

static const vector SOLIDS[][2] = {
    {{-999, -999, -64}, {999, 999, 0}},    {{-999, -999, 192}, {999, 999, 256}}, {{-999, -999, 0}, {-400, 999, 192}},
    {{400, -999, 0}, {999, 999, 192}},     {{-999, -999, 0}, {999, -272, 192}},  {{-999, 272, 0}, {999, 999, 192}},
    {{-16, -272, 0}, {16, 112, 192}},
};

static const char *path;
static void *library;
static exports *game;
static jmp_buf console;
static int is_connected[SLOTS + 1], written, word_total, variable_total, name_total;
static char *said[16], rest[256], names[64][64], settings[32][2][256];
static variable variables[32];

#define PRINT(format)                \
    va_list arguments;               \
    va_start(arguments, format);     \
    vprintf(format, arguments);      \
    va_end(arguments)

static void reach(const edict *client) {
    int slot = (int)(client - game->edicts);
    if (!is_connected[slot]) abort();
    printf("to %d: ", slot);
}

static void unload(void) {
    if (!game) return;
    game->shut_down();
    dlclose(library);
    game = NULL;
    memset(is_connected, 0, sizeof is_connected);
}

static void print_to_all(int level, const char *format, ...) { PRINT(format); }
static void print_to_console(const char *format, ...) { PRINT(format); }
static void print_to_one(edict *to, int level, const char *format, ...) { reach(to); PRINT(format); }
static void print_centred(edict *to, const char *format, ...) { reach(to); PRINT(format); }
static void error(const char *format, ...) { PRINT(format); unload(); longjmp(console, 1); }
static void sound(edict *from, int channel, int number, float volume, float fading, float delay) {}
static void configure(int index, const char *text) {}
static void write_integer(int number) { written++; }
static void multicast(const float *origin, int extent) { if (written != 3) abort(); written = 0; }
static void unicast(edict *to, int is_reliable) { reach(to); printf("a message of %d parts\n", written); written = 0; }
static int contents(const float *point) { return 0; }
static int word_count(void) { return word_total; }
static char *word(int place) { return place < word_total ? said[place] : ""; }
static char *words(void) { return rest; }

static int index_of(const char *name) {
    int index = 0;
    while (index < name_total && strcmp(names[index], name) != 0) index++;
    if (index == name_total) snprintf(names[name_total++], sizeof *names, "%s", name);
    return index + 1;
}

static void set_model(edict *of, const char *name) { of->models[0] = index_of(name); }

static variable *find_variable(const char *name, const char *first, int flags) {
    int place = 0;
    while (place < variable_total && strcmp(variables[place].name, name) != 0) place++;
    if (place == variable_total) {
        snprintf(settings[place][0], 256, "%s", name);
        snprintf(settings[place][1], 256, "%s", first);
        variables[variable_total++] = (variable){settings[place][0], settings[place][1]};
    }
    return &variables[place];
}

static trace sweep(const float *from, const float *mins, const float *maxs, const float *to, edict *passing, int mask) {
    trace found = {.fraction = 1, .met = game->edicts};
    for (size_t solid = 0; solid < sizeof SOLIDS / sizeof *SOLIDS; solid++) {
        float enter = -1, leave = 2;
        vector normal = {0};
        for (int axis = 0; axis < 3; axis++) {
            float low = SOLIDS[solid][0][axis] - maxs[axis] - from[axis], way = to[axis] - from[axis];
            float high = SOLIDS[solid][1][axis] - mins[axis] - from[axis];
            if (way == 0) {
                leave = low < 0 && high > 0 ? leave : -2;
                continue;
            }
            float near = (way > 0 ? low - 0.03f : high + 0.03f) / way, far = (way > 0 ? high : low) / way;
            if (near > enter) {
                enter = near;
                memset(normal, 0, sizeof normal);
                normal[axis] = way > 0 ? -1 : 1;
            }
            leave = far < leave ? far : leave;
        }
        if (enter < leave && leave > 0 && enter < found.fraction) {
            found.fraction = enter > 0 ? enter : 0;
            memcpy(found.normal, normal, sizeof normal);
        }
    }
    for (int axis = 0; axis < 3; axis++) found.end[axis] = from[axis] + found.fraction * (to[axis] - from[axis]);
    return found;
}

static void load(void) {
    imports table = {
        print_to_all, print_to_console, print_to_one, print_centred, sound, .configure = configure, error, index_of,
        index_of, .set_model = set_model, sweep, contents, .multicast = multicast, unicast, write_integer, write_integer,
        write_integer, .variable = find_variable, .word_count = word_count, word, words,
    };
    unload();
    if (!(library = dlopen(path, RTLD_NOW))) abort();
    game = ((exports * (*)(imports *)) dlsym(library, "GetGameAPI"))(&table);
    if (!game) error("failed to load the game\n");
    game->init();
}

static void start_map(void) {
    name_total = 0;
    game->spawn_entities(word(1), "{\"classname\" \"worldspawn\"}", "");
    game->run_frame();
    game->run_frame();
}

static void join(void) {
    char userinfo[512];
    int slot = 1;
    while (slot < SLOTS && is_connected[slot]) slot++;
    snprintf(userinfo, sizeof userinfo, "\\name\\%s\\skin\\%s", word(1), word(2));
    is_connected[slot] = game->client_connect(game->edicts + slot, userinfo);
    game->client_begin(game->edicts + slot);
}

static void split(char *line) {
    snprintf(rest, sizeof rest, "%s", strchr(line, ' ') ? strchr(line, ' ') + 1 : "");
    word_total = 0;
    for (char *next = strtok(line, " "); next && word_total < 16; next = strtok(NULL, " ")) said[word_total++] = next;
}

static int is(const char *name) { return strcmp(word(0), name) == 0; }

int main(int count, char **arguments) {
    static char line[256], inner[256];
    path = arguments[count - 1];
    setjmp(console);
    while (fgets(line, sizeof line, stdin)) {
        line[strcspn(line, "\n")] = 0;
        split(line);
        int number = atoi(word(1));
        if (is("set")) snprintf(find_variable(word(1), "", 0)->string, 256, "%s", word(2));
        if (is("map")) load();
        if (is("quit")) unload();
        if (!game) continue;
        if (is("map") || is("gamemap")) start_map();
        if (is("sv")) game->server_command();
        if (is("join")) join();
        if (is("wait")) for (int frame = 0; frame < number; frame++) game->run_frame();
        if (is("part")) game->client_disconnect(game->edicts + number), is_connected[number] = 0;
        if (is("as")) {
            snprintf(inner, sizeof inner, "%s", rest + 2);
            split(inner);
            game->client_command(game->edicts + number);
        }
    }
    return 0;
}
