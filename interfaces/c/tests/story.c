/* Tells the built-in guard the story on the standard input, and prints its decisions. In every tick the guard is saved,
 * freed, restored and reloaded, which must change nothing. */

#include <assert.h>
#include <stdio.h>

#include "tercel.h"

#define CHECK(call) do { TercelStatus status = (call); assert(status == TERCEL_STATUS_OK); } while (0)

int main(void) {
    const TercelVocabulary none = {0};
    TercelVocabulary vocabulary;
    TercelKnowledge knowledge;
    TercelPopulation guards;
    TercelAgent guard;
    char line[512];
    CHECK(tercel_knowledge_load("guard", none, &knowledge));
    CHECK(tercel_knowledge_vocabulary(knowledge, &vocabulary));
    CHECK(tercel_population_new(vocabulary, &guards));
    CHECK(tercel_agent_new(guards, "guard", knowledge, 1, &guard));
    CHECK(tercel_population_record(guards, "story.log"));
    while (fgets(line, sizeof line, stdin)) {
        const char *text;
        size_t count;
        CHECK(tercel_set_json(guard, line));
        CHECK(tercel_agent_step(guard));
        CHECK(tercel_agent_stack(guard, &text));
        printf("%s:", text);
        CHECK(tercel_command_count(guard, &count));
        for (size_t command = 0; command < count; command++) {
            CHECK(tercel_command_name(guard, command, &text));
            printf(" %s", text);
        }
        printf("\n");
        CHECK(tercel_agent_snapshot(guard, &text));
        CHECK(tercel_agent_free(guard));
        CHECK(tercel_agent_restore(guards, "guard", knowledge, text, false, &guard));
        CHECK(tercel_agent_reload(guard, knowledge));
    }
    CHECK(tercel_population_finish_recording(guards));
    CHECK(tercel_population_free(guards));
    CHECK(tercel_knowledge_free(knowledge));
    CHECK(tercel_vocabulary_free(vocabulary));
    return tercel_live_handles() != 0;
}
