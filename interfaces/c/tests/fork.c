/* Forks while a population that is large enough for threads is being recorded. The children must neither hang, nor write
 * to the log, nor keep it locked. Afterwards fork.log has 20 ticks, and child.log has 5. */

#define _POSIX_C_SOURCE 200809L

#include <assert.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tercel.h"

#define CHECK(call) do { TercelStatus status = (call); assert(status == TERCEL_STATUS_OK); } while (0)

static TercelPopulation crowd(void) {
    const TercelVocabulary none = {0};
    TercelVocabulary vocabulary;
    TercelKnowledge knowledge;
    TercelPopulation guards;
    CHECK(tercel_knowledge_load("guard", none, &knowledge));
    CHECK(tercel_knowledge_vocabulary(knowledge, &vocabulary));
    CHECK(tercel_population_new(vocabulary, &guards));
    for (int number = 0; number < 100; number++) {
        char name[16];
        TercelAgent guard;
        snprintf(name, sizeof name, "%d", number);
        CHECK(tercel_agent_new(guards, name, knowledge, 1, &guard));
    }
    return guards;
}

static void step(TercelPopulation guards, int ticks) {
    while (ticks--) CHECK(tercel_population_step(guards));
}

/* A process that hangs is ended by its alarm. */
static int is_child(void) {
    pid_t child = fork();
    assert(child >= 0);
    if (child == 0) alarm(60);
    return child == 0;
}

static void await_child(void) {
    int status;
    pid_t child = wait(&status);
    assert(child > 0 && WIFEXITED(status) && WEXITSTATUS(status) == 0);
}

static void children_leave_the_log_alone(void) {
    TercelPopulation guards = crowd();
    CHECK(tercel_population_record(guards, "fork.log"));
    step(guards, 10);
    if (is_child()) {
        step(guards, 100);
        assert(tercel_population_finish_recording(guards) != TERCEL_STATUS_OK);
        _exit(0);
    }
    if (is_child()) {
        assert(tercel_population_record(guards, "fork.log") != TERCEL_STATUS_OK);
        CHECK(tercel_population_record(guards, "child.log"));
        step(guards, 5);
        CHECK(tercel_population_free(guards));
        _exit(0);
    }
    if (is_child()) {
        CHECK(tercel_population_finish_recording(guards));
        _exit(0);
    }
    for (int child = 0; child < 3; child++) await_child();
    step(guards, 10);
    CHECK(tercel_population_finish_recording(guards));
}

static void an_orphan_does_not_keep_the_log_locked(void) {
    int started[2], over[2];
    char byte = 0;
    assert(pipe(started) == 0 && pipe(over) == 0);
    if (is_child()) {
        CHECK(tercel_population_record(crowd(), "orphaned.log"));
        if (is_child()) {
            close(over[1]);
            assert(write(started[1], &byte, 1) == 1 && read(over[0], &byte, 1) == 0);
        }
        _exit(0);
    }
    await_child();
    assert(read(started[0], &byte, 1) == 1);
    CHECK(tercel_population_record(crowd(), "orphaned.log"));
    close(over[1]);
}

int main(void) {
    alarm(120);
    children_leave_the_log_alone();
    an_orphan_does_not_keep_the_log_locked();
    return 0;
}
