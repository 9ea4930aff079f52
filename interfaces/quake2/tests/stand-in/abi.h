/* The game interface once more, apart from the module's declaration of it, so that the two must agree. */

typedef float vector[3];

typedef struct {
    int kind;
    short origin[3], velocity[3];
    unsigned char flags, time;
    short gravity, delta_angles[3];
    vector view_angles, view_offset, kick_angles, gun_angles, gun_offset;
    int gun_model, gun_frame;
    float blend[4], field_of_view;
    int render;
    short stats[32];
} player;

typedef struct {
    int number;
    vector origin, angles, old_origin;
    int models[4], frame, skin, effects, render, packed_solid, sound, event;
    player *client;
    int is_in_use, link_count;
    void *area[2];
    int clusters[20], flags;
    vector mins, maxs, bounds[3];
    int solid, clip_mask;
    void *owner;
    /* The game's own from here on, so that an edict is larger than the module knows. */
    char name[16];
    int has_railgun, holds_railgun, wait;
} edict;

typedef struct {
    unsigned char milliseconds, buttons;
    short angles[3], forward, right, up;
    unsigned char impulse, light;
} user_command;

typedef struct {
    int is_all_solid, starts_solid;
    float fraction;
    vector end, normal;
    float distance;
    int plane_kind;
    void *surface;
    int contents;
    edict *met;
} trace;

typedef struct {
    char *name, *string;
} variable;

typedef struct {
    void (*print_to_all)(int level, const char *format, ...);
    void (*print_to_console)(const char *format, ...);
    void (*print_to_one)(edict *to, int level, const char *format, ...);
    void (*print_centred)(edict *to, const char *format, ...);
    void (*sound)(edict *from, int channel, int sound, float volume, float fading, float delay);
    void (*positioned_sound)(const float *at, edict *from, int channel, int sound, float volume, float fading, float delay);
    void (*configure)(int index, const char *text);
    void (*error)(const char *format, ...);
    int (*model_index)(const char *name), (*sound_index)(const char *name), (*image_index)(const char *name);
    void (*set_model)(edict *of, const char *name);
    trace (*trace)(const float *from, const float *mins, const float *maxs, const float *to, edict *passing, int contents);
    int (*contents)(const float *point);
    void (*unused[8])(void);
    void (*multicast)(const float *origin, int reach);
    void (*unicast)(edict *to, int is_reliable);
    void (*write_character)(int), (*write_byte)(int), (*write_short)(int), (*write_long)(int), (*write_float)(float);
    void (*write_string)(const char *), (*write_position)(const float *), (*write_direction)(const float *);
    void (*write_angle)(float), (*memory[3])(void);
    variable *(*variable)(const char *name, const char *first, int flags), *(*setters[2])(void);
    int (*word_count)(void);
    char *(*word)(int place), *(*words)(void);
    void (*add_command)(const char *text), (*debug_graph)(void);
} imports;

typedef struct {
    int version;
    void (*init)(void), (*shut_down)(void);
    void (*spawn_entities)(const char *map, const char *entities, const char *start);
    void (*saving[4])(void);
    int (*client_connect)(edict *who, char *userinfo);
    void (*client_begin)(edict *who), (*client_userinfo_changed)(void);
    void (*client_disconnect)(edict *who), (*client_command)(edict *who);
    void (*client_think)(edict *who, user_command *command);
    void (*run_frame)(void), (*server_command)(void);
    edict *edicts;
    int edict_size, edict_count, most_edicts;
} exports;

enum { SLOTS = 4 };
