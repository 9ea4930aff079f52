/* A guard meets a thief. This compiles as C99 and as C++. */

#include <stdio.h>
#include <stdlib.h>

#include "tercel.h"

static const char *const VOCABULARY =
    "{\"name\": \"courtyard\","
    " \"sensors\": {\"health\": \"Float\", \"enemy\": {\"Set\": {\"Object\": {\"range\": \"Float\"}}}},"
    " \"commands\": {\"strike\": {\"Object\": {\"reach\": \"Float\"}}, \"run\": {\"Object\": {}}}}";

static const char *const KNOWLEDGE =
    "(facts: {\"foe\": \"least(e in enemy, e.range)\"}, priority: {"
    "  \"flee\": (when: \"health < 30\", hold: \"run()\"),"
    "  \"fight\": (when: \"foe\", hold: \"strike(reach: foe.range)\"),"
    "  \"watch\": ()})";

static void check(TercelStatus status) {
    if (status != TERCEL_STATUS_OK) {
        fprintf(stderr, "%s\n", tercel_error_message());
        exit(1);
    }
}

static void report(TercelAgent guard) {
    const char *text;
    size_t count;
    check(tercel_agent_stack(guard, &text));
    printf("%s:", text);
    check(tercel_command_count(guard, &count));
    for (size_t command = 0; command < count; command++) {
        double reach;
        check(tercel_command_name(guard, command, &text));
        printf(" %s", text);
        if (tercel_command_number(guard, command, "reach", &reach) == TERCEL_STATUS_OK) printf(" %g m", reach);
    }
    printf("\n");
}

int main(void) {
    TercelVocabulary vocabulary;
    TercelKnowledge knowledge;
    TercelPopulation guards;
    TercelAgent guard;
    const char *why;
    check(tercel_vocabulary_new(VOCABULARY, &vocabulary));
    check(tercel_knowledge_parse("guard.ron", KNOWLEDGE, vocabulary, &knowledge));
    check(tercel_population_new(vocabulary, &guards));
    check(tercel_agent_new(guards, "north-gate", knowledge, 1, &guard));

    for (int tick = 0; tick < 3; tick++) {
        check(tercel_set_number(guard, "health", 100 - 40 * tick));
        if (tick > 0) check(tercel_set_number(guard, "enemy[42].range", 1.5));
        check(tercel_population_step(guards));
        report(guard);
    }
    check(tercel_agent_why(guard, "flee", &why));
    printf("%s", why);

    check(tercel_population_free(guards));
    check(tercel_knowledge_free(knowledge));
    check(tercel_vocabulary_free(vocabulary));
    return tercel_live_handles() != 0;
}
