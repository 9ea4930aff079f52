/* The game's three ways of printing to clients take variable arguments. These format them, and hand the text on. */

#include <stdarg.h>
#include <stdio.h>

enum { LONGEST = 2048 };

struct printers {
    void (*to_all)(int level, const char *text);
    void (*to_one)(void *edict, int level, const char *text);
    void (*centred)(void *edict, const char *text);
};

static struct printers printers;

#define FORMAT(text, format)                       \
    char text[LONGEST];                            \
    va_list arguments;                             \
    va_start(arguments, format);                   \
    vsnprintf(text, LONGEST, format, arguments);   \
    va_end(arguments)

void tercel_print_by(const struct printers *chosen) {
    printers = *chosen;
}

void tercel_print_to_all(int level, const char *format, ...) {
    FORMAT(text, format);
    printers.to_all(level, text);
}

void tercel_print_to_one(void *edict, int level, const char *format, ...) {
    FORMAT(text, format);
    printers.to_one(edict, level, text);
}

void tercel_print_centred(void *edict, const char *format, ...) {
    FORMAT(text, format);
    printers.centred(edict, text);
}
