/* Stands in for Quake II's own game module: players who walk, chat, pick up one railgun and shoot each other. */

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "abi.h"

enum { HEALTH = 1, PICKED_UP = 8, FRAGS = 14, RAILGUN = SLOTS + 1, DEAD = 2 };

static imports server;
static exports table;
static edict edicts[SLOTS + 2];
static player players[SLOTS + 1];
static int lives, must_fail;

static void spawn(edict *who) {
    static const vector STARTS[] = {{-300, -200, 24.1f}, {300, -200, 24.1f}, {-300, 200, 24.1f}, {300, 0, 24.1f}};
    memcpy(who->origin, STARTS[lives++ % 4], sizeof(vector));
    memcpy(who->mins, (vector){-16, -16, -24}, sizeof(vector));
    memcpy(who->maxs, (vector){16, 16, 32}, sizeof(vector));
    short frags = who->client->stats[FRAGS];
    *who->client = (player){.flags = 4, .delta_angles = {0, (short)(9000 * lives), 0}};
    who->client->gun_model = server.model_index("models/weapons/v_blast/tris.md2");
    who->client->stats[HEALTH] = 100;
    who->client->stats[FRAGS] = frags;
    who->has_railgun = who->holds_railgun = 0;
}

static void spawn_entities(const char *map, const char *entities, const char *start) {
    memset(edicts, 0, sizeof edicts);
    memset(players, 0, sizeof players);
    edicts[RAILGUN] = (edict){.is_in_use = 1, .origin = {200, 200, 15}, .mins = {-15, -15, -15}, .maxs = {15, 15, 15}};
    server.set_model(edicts + RAILGUN, "models/weapons/g_rail/tris.md2");
    server.configure(1056 + 1, "Railgun");
    server.configure(1056 + 2, "Slugs");
    table.edict_count = SLOTS + 2;
}

static int client_connect(edict *who, char *userinfo) {
    char skin[48] = "", looks[64];
    sscanf(userinfo, "\\name\\%15[^\\]\\skin\\%47[^\\]", who->name, skin);
    if (strcmp(who->name, "outlaw") == 0) return snprintf(userinfo, 512, "\\rejmsg\\Banned."), 0;
    snprintf(looks, sizeof looks, "%s\\%s", who->name, skin);
    server.configure(1312 + (int)(who - edicts) - 1, looks);
    return 1;
}

static void client_begin(edict *who) {
    who->is_in_use = 1;
    who->client = players + (who - edicts);
    *who->client = (player){0};
    spawn(who);
    server.print_centred(who, "Welcome, %s\n", who->name);
    server.print_to_all(2, "%s entered slot %d\n", who->name, (int)(who - edicts));
}

static void client_disconnect(edict *who) {
    server.print_to_one(who, 2, "Goodbye\n");
    server.print_to_all(2, "%s left slot %d\n", who->name, (int)(who - edicts));
    who->is_in_use = 0;
}

static void client_command(edict *who) {
    const char *name = server.word(0);
    if (strcmp(name, "inven") == 0) {
        server.write_byte(5);
        for (int item = 0; item < 256; item++) server.write_short(who->has_railgun * (item == 1 ? 1 : item == 2 ? 50 : 0));
        server.unicast(who, 1);
    } else if (strcmp(name, "use") == 0 && strcmp(server.words(), "Railgun") == 0 && who->has_railgun) {
        who->holds_railgun = 1;
        who->client->gun_model = server.model_index("models/weapons/v_rail/tris.md2");
    } else if (strcmp(name, "say") == 0 && server.word_count() > 1) {
        for (edict *other = edicts + 1; other <= edicts + SLOTS; other++) {
            if (other->is_in_use) server.print_to_one(other, 3, "%s: %s\n", who->name, server.words());
        }
    }
}

static void fire(edict *who, float east, float north) {
    static const vector POINT;
    who->wait = 5;
    server.write_byte(1), server.write_short((int)(who - edicts)), server.write_byte(0);
    server.multicast(who->origin, 2);
    for (edict *other = edicts + 1; other <= edicts + SLOTS; other++) {
        float x = other->origin[0] - who->origin[0], y = other->origin[1] - who->origin[1];
        if (!other->is_in_use || other->client->kind == DEAD || x * east + y * north <= 0) continue;
        if (fabsf(x * north - y * east) > 20 || server.trace(who->origin, POINT, POINT, other->origin, who, 1).fraction < 1) continue;
        if ((other->client->stats[HEALTH] -= who->holds_railgun ? 100 : 15) > 0) continue;
        other->client->kind = DEAD;
        other->wait = 10;
        who->client->stats[FRAGS]++;
        server.print_to_all(1, "%s was %s by %s\n", other->name, who->holds_railgun ? "railed" : "blasted", who->name);
    }
}

static void client_think(edict *who, user_command *command) {
    player *own = who->client;
    if (must_fail) server.error("the game has failed\n");
    if (own->kind == DEAD) {
        if (command->buttons & 1 && who->wait == 0) spawn(who);
        return;
    }
    for (int axis = 0; axis < 2; axis++) own->view_angles[axis] = (short)(command->angles[axis] + own->delta_angles[axis]) * 360.0f / 65536;
    float east = cosf(own->view_angles[1] / 57.2958f), north = sinf(own->view_angles[1] / 57.2958f);
    float velocity[2] = {0.6f * (command->forward * east + command->right * north), 0.6f * (command->forward * north - command->right * east)};
    for (int axis = 0; axis < 2; axis++) {
        vector to = {who->origin[0], who->origin[1], who->origin[2]};
        to[axis] += velocity[axis] * command->milliseconds / 1000;
        trace moved = server.trace(who->origin, who->mins, who->maxs, to, who, 1);
        who->origin[axis] = moved.end[axis];
        own->velocity[axis] = (short)(8 * velocity[axis] * moved.fraction);
    }
    if (command->buttons & 1 && who->wait == 0) fire(who, east, north);
    if (fabsf(who->origin[0] - 200) < 31 && fabsf(who->origin[1] - 200) < 31 && !who->has_railgun) {
        who->has_railgun = own->stats[PICKED_UP] = 1;
        server.sound(who, 3, server.sound_index("misc/w_pkup.wav"), 1, 1, 0);
    }
}

static void run_frame(void) {
    for (int slot = 1; slot <= SLOTS; slot++) edicts[slot].wait -= edicts[slot].wait > 0;
}

static void server_command(void) {
    must_fail = strcmp(server.word(1), "fail") == 0;
    server.print_to_console("the game has `%s`\n", server.word(1));
}

static void init(void) {
    table.edicts = edicts;
    table.edict_size = sizeof *edicts;
    table.edict_count = SLOTS + 1;
}

static void shut_down(void) {}

exports *GetGameAPI(const imports *given) {
    server = *given;
    table = (exports){
        3, init, shut_down, spawn_entities, .client_connect = client_connect, client_begin,
        .client_disconnect = client_disconnect, client_command, client_think, run_frame, server_command,
    };
    return &table;
}
