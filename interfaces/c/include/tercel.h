/* Tercel's C interface. `cargo run --package tercel-c --features header --example header` writes this file.
 *
 * Every function that can fail returns a status, and then tercel_error_message() says why. A call that fails changes nothing.
 *
 * Ownership. Handles are passed by value, and each is freed by its own function. A zeroed or stale handle is an error, never
 * a crash. Strings are UTF-8 and end in a zero. Those that go in are copied. One that comes out is the library's, and lasts
 * until the same thread's next call that gives a string.
 *
 * Threads. Any thread may make any call. Calls on one population or its agents take turns, and different populations
 * run side by side. */

#ifndef TERCEL_H
#define TERCEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// How a call has ended. Later releases may add more.
typedef enum TercelStatus {
  // It was done.
  TERCEL_STATUS_OK = 0,
  // A pointer is null, a string is not UTF-8, or another argument is out of its range.
  TERCEL_STATUS_ARGUMENT = 1,
  // A handle is zero, stale, or of another kind.
  TERCEL_STATUS_HANDLE = 2,
  // Knowledge does not load. The message has each error with its file, line and column.
  TERCEL_STATUS_KNOWLEDGE = 3,
  // A sensor, an event or the world does not fit the vocabulary.
  TERCEL_STATUS_SENSORS = 4,
  // The command has no such parameter.
  TERCEL_STATUS_ABSENT = 5,
  // A snapshot is damaged or of other knowledge, or an agent cannot take up new knowledge.
  TERCEL_STATUS_SNAPSHOT = 6,
  // A log could not be written.
  TERCEL_STATUS_LOG = 7,
  // A fault in the library. A population that it happened in can only be freed.
  TERCEL_STATUS_PANIC = 8,
  // A file of brains could not be read or written.
  TERCEL_STATUS_BRAINS = 9,
} TercelStatus;

// Which field of a `TercelValue` counts.
typedef enum TercelValueKind {
  // None does. As a result, it drops the action that needed a value.
  TERCEL_VALUE_KIND_NOTHING = 0,
  // `integer`.
  TERCEL_VALUE_KIND_INTEGER = 1,
  // `number`.
  TERCEL_VALUE_KIND_NUMBER = 2,
  // `text`. A flag is `yes` or `no`, and an identifier is its name.
  TERCEL_VALUE_KIND_TEXT = 3,
  // Only for a result: the function has failed, and `text` says why. That becomes a warning which names the rule.
  TERCEL_VALUE_KIND_ERROR = 4,
} TercelValueKind;

// Agents that step together, and their log.
typedef struct TercelPopulation {
  // Opaque. 0 is none.
  uint64_t id;
} TercelPopulation;

// Compiled knowledge, which any number of agents share.
typedef struct TercelKnowledge {
  // Opaque. 0 is none.
  uint64_t id;
} TercelKnowledge;

// One member of a population.
typedef struct TercelAgent {
  // Opaque. 0 is none.
  uint64_t id;
} TercelAgent;

// One error or warning of a load.
typedef struct TercelDiagnostic {
  // What is wrong, without the place.
  const char *message;
  // Empty if it has no place.
  const char *file;
  // Counted from 1, or 0 if it has no place.
  uint32_t line;
  // Counted from 1 in characters, or 0 if it has no place.
  uint32_t column;
  // Whether it stops the load.
  bool is_error;
} TercelDiagnostic;

// A game's sensors and commands.
typedef struct TercelVocabulary {
  // Opaque. 0 is none.
  uint64_t id;
} TercelVocabulary;

// The choices for loading knowledge: a vocabulary, parameters, files in memory and the game's functions.
typedef struct TercelLoader {
  // Opaque. 0 is none.
  uint64_t id;
} TercelLoader;

// An argument or the result of one of the game's functions.
typedef struct TercelValue {
  // A `TercelValueKind`.
  uint32_t kind;
  // A whole number.
  int64_t integer;
  // A real number. In an argument that is an integer, it has that too.
  double number;
  // An argument's lasts until the function returns. A result's is copied just after that, on the same thread.
  const char *text;
} TercelValue;

// A function that rules call, on any thread and on several at once. It must not unwind, and it cannot call Tercel.
// `result` starts as nothing.
typedef void (*TercelFunction)(void *context,
                               const struct TercelValue *arguments,
                               size_t count,
                               struct TercelValue *result);

// Frees a function's context, on any thread. It cannot call Tercel.
typedef void (*TercelRelease)(void *context);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Adds an agent, whose name no other of the population has. The same knowledge, seed and sensors give the same decisions.
enum TercelStatus tercel_agent_new(struct TercelPopulation population,
                                   const char *name,
                                   struct TercelKnowledge knowledge,
                                   uint64_t seed,
                                   struct TercelAgent *out);

// An agent's whole state, with its rate and its part in a brain, as text to save. The sensors that have been set are the game's to set again.
enum TercelStatus tercel_agent_snapshot(struct TercelAgent agent,
                                        const char **out);

// Adds the agent of a snapshot, which goes on exactly as the first would have. The knowledge must be what it had, unless it `adapts`.
enum TercelStatus tercel_agent_restore(struct TercelPopulation population,
                                       const char *name,
                                       struct TercelKnowledge knowledge,
                                       const char *snapshot,
                                       bool adapts,
                                       struct TercelAgent *out);

// Takes an agent out of its population, and frees it.
enum TercelStatus tercel_agent_free(struct TercelAgent agent);

// Swaps its knowledge. What it remembers stays, and so does all that unchanged rules support. One that has stopped
// starts afresh, with what it has learned.
enum TercelStatus tercel_agent_reload(struct TercelAgent agent, struct TercelKnowledge knowledge);

// Asks for so many turns in a step of its population: above 0 and at most 1, which it is at first.
enum TercelStatus tercel_agent_set_rate(struct TercelAgent agent, double rate);

// One tick of its population, in which only this agent thinks.
enum TercelStatus tercel_agent_step(struct TercelAgent agent);

// Whether it had a turn in the last step. If not it has no commands, and those that it held still stand.
enum TercelStatus tercel_agent_has_thought(struct TercelAgent agent, bool *out);

// Why it has stopped, as words that follow its name, or an empty string if it has not. One that has halted or spent a
// budget gives no commands until it is reloaded.
enum TercelStatus tercel_agent_stopped(struct TercelAgent agent, const char **out);

// Its selected operators, such as `engage/strike`, with ` + ` between those that run side by side.
enum TercelStatus tercel_agent_stack(struct TercelAgent agent, const char **out);

// What its rules printed in the last step.
enum TercelStatus tercel_agent_speech(struct TercelAgent agent, const char **out);

// Why the operator of this name or path is selected, or is not, as indented lines. If it is null, why each selected one is.
enum TercelStatus tercel_agent_why(struct TercelAgent agent,
                                   const char *name,
                                   const char **out);

// Tells its personality's communal brain, if it has one, that it has won a fight or lost one.
enum TercelStatus tercel_agent_judge(struct TercelAgent agent, bool is_victory);

// Rewards that brain for what the agent has lately been doing or, below 0, punishes it. 1 is as much as a victory.
enum TercelStatus tercel_agent_reward(struct TercelAgent agent, double amount);

// Replaces its communal brains with those of a file, or with none if there is no such file yet. Brains that `are_frozen`
// are only used: they learn nothing.
enum TercelStatus tercel_population_open_brains(struct TercelPopulation population,
                                                const char *path,
                                                bool are_frozen);

// Adds what its brains have learned to the file that they were opened from, which other games may share. The file is
// replaced whole or not at all. Nothing else saves them.
enum TercelStatus tercel_population_save_brains(struct TercelPopulation population);

// How many commands it gave in the last step: the new ones, and those that it holds. They are numbered from 0, oldest first.
enum TercelStatus tercel_command_count(struct TercelAgent agent,
                                       size_t *out);

// A command's name.
enum TercelStatus tercel_command_name(struct TercelAgent agent, size_t index, const char **out);

// Its id, by which it can be answered in a later tick. A plain value, as in `^thrust forward`, has an empty one.
enum TercelStatus tercel_command_id(struct TercelAgent agent, size_t index, const char **out);

// Whether it is given again in every step, until its operator ends.
enum TercelStatus tercel_command_is_held(struct TercelAgent agent, size_t index, bool *out);

// One of its parameters, by a name or a path such as `to.x`, or its plain value if that is null.
enum TercelStatus tercel_command_number(struct TercelAgent agent, size_t index, const char *path, double *out);

// A parameter that is an integer, found as by `tercel_command_number`.
enum TercelStatus tercel_command_integer(struct TercelAgent agent, size_t index, const char *path, int64_t *out);

// A parameter that is a choice of `yes` and `no`, found as by `tercel_command_number`.
enum TercelStatus tercel_command_flag(struct TercelAgent agent, size_t index, const char *path, bool *out);

// A parameter that is a string or any other choice, found as by `tercel_command_number`.
enum TercelStatus tercel_command_text(struct TercelAgent agent, size_t index, const char *path, const char **out);

// How many members or fields a parameter has that is a set or an object. A member's path ends in its number, as in `ways.0`.
enum TercelStatus tercel_command_length(struct TercelAgent agent,
                                        size_t index,
                                        const char *path,
                                        size_t *out);

// All its commands as a JSON list. Each has a `name`, and either an `id`, `held` and `parameters`, or a plain `value`.
enum TercelStatus tercel_commands_json(struct TercelAgent agent, const char **out);

// Gives the command with this id `^status complete` or `^status error`. One that has been withdrawn is passed over.
enum TercelStatus tercel_command_answer(struct TercelAgent agent, const char *id, bool has_succeeded);

// Answers the command with this id with an error, and gives the operator that waits for it this reason.
enum TercelStatus tercel_command_fail(struct TercelAgent agent, const char *id, const char *reason);

// How many errors and warnings this thread's last call that failed had. Only a load has any.
size_t tercel_error_diagnostic_count(void);

// One of those errors and warnings, which are numbered from 0.
enum TercelStatus tercel_error_diagnostic(size_t index, struct TercelDiagnostic *out);

// How many warnings its load had.
enum TercelStatus tercel_knowledge_warning_count(struct TercelKnowledge knowledge, size_t *out);

// One of those warnings, which are numbered from 0.
enum TercelStatus tercel_knowledge_warning(struct TercelKnowledge knowledge,
                                           size_t index,
                                           struct TercelDiagnostic *out);

// How many handles have yet to be freed, for a game's own check for leaks.
size_t tercel_live_handles(void);

// Declares a vocabulary, from JSON such as `{"name": "maze", "sensors": {"x": "Integer"}, "commands": {"walk": {"Object": {}}}}`.
enum TercelStatus tercel_vocabulary_new(const char *json,
                                        struct TercelVocabulary *out);

// The text of a `.json` file, which an operator file can import and `tercel check --game` takes.
enum TercelStatus tercel_vocabulary_json(struct TercelVocabulary vocabulary, const char **out);

// Frees a vocabulary. What was made from it is not affected.
enum TercelStatus tercel_vocabulary_free(struct TercelVocabulary vocabulary);

// Loads the built-in knowledge of this name, or else the file. It is checked against the vocabulary, unless that is zeroed.
enum TercelStatus tercel_knowledge_load(const char *name,
                                        struct TercelVocabulary vocabulary,
                                        struct TercelKnowledge *out);

// Loads knowledge from text, as if from a file of this name: operators if that ends in `.ron`, or else Soar rules.
enum TercelStatus tercel_knowledge_parse(const char *name,
                                         const char *source,
                                         struct TercelVocabulary vocabulary,
                                         struct TercelKnowledge *out);

// What was doubtful in it, or an empty string.
enum TercelStatus tercel_knowledge_warnings(struct TercelKnowledge knowledge, const char **out);

// Makes a handle for the vocabulary that an operator file declares in its `sensors` and `commands`.
enum TercelStatus tercel_knowledge_vocabulary(struct TercelKnowledge knowledge, struct TercelVocabulary *out);

// Frees knowledge. Agents that have it keep it.
enum TercelStatus tercel_knowledge_free(struct TercelKnowledge knowledge);

// Makes a loader. What it loads is checked against the vocabulary, unless that is zeroed.
enum TercelStatus tercel_loader_new(struct TercelVocabulary vocabulary, struct TercelLoader *out);

// Replaces a parameter of the operator files that it loads. The value is written as in a file, such as `3`, `'left'` or `[1, 2]`.
enum TercelStatus tercel_loader_set_parameter(struct TercelLoader loader,
                                              const char *name,
                                              const char *value);

// Gives it a file, as from an archive, in place of any that it has at that path. A loader that has files never reads the disk.
enum TercelStatus tercel_loader_add_file(struct TercelLoader loader,
                                         const char *path,
                                         const uint8_t *bytes,
                                         size_t length);

// Lets knowledge call a function by this name. `release` may be null. Unless this call fails, `release` is given
// `context` when no loader, knowledge or agent has the function any longer.
enum TercelStatus tercel_loader_add_function(struct TercelLoader loader,
                                             const char *name,
                                             TercelFunction function,
                                             void *context,
                                             TercelRelease release);

// Loads as `tercel_knowledge_parse` does or, if `source` is null, as `tercel_knowledge_load` does.
enum TercelStatus tercel_loader_load(struct TercelLoader loader,
                                     const char *name,
                                     const char *source,
                                     struct TercelKnowledge *out);

// Frees a loader. What it has loaded is not affected.
enum TercelStatus tercel_loader_free(struct TercelLoader loader);

// Sets how many threads all populations think on, in place of one for each core. Call it before the first step, if at all.
// The threads last as long as the process, so the library must not be unloaded.
enum TercelStatus tercel_set_threads(uint32_t threads);

// Makes a population with no agents.
enum TercelStatus tercel_population_new(struct TercelVocabulary vocabulary, struct TercelPopulation *out);

// Frees a population and its agents, and ends its log.
enum TercelStatus tercel_population_free(struct TercelPopulation population);

// Whether its agents may think on the library's threads, as they may at first. If not, they think and call the game's
// functions on the thread that steps them. It changes no decision.
enum TercelStatus tercel_population_set_parallel(struct TercelPopulation population, bool is_parallel);

// Limits the work of each step, so that only some agents may have a turn in it. A turn's work is 1, and 1 more for each
// decision and each firing of a rule. 0 is no limit.
enum TercelStatus tercel_population_set_frame_budget(struct TercelPopulation population, uint64_t work);

// What its agents share, as text to save beside their own snapshots: the frame budget, the brains, the teams and the tick.
enum TercelStatus tercel_population_snapshot(struct TercelPopulation population,
                                             const char **out);

// Makes a population with no agents go on from a snapshot. Once its agents are restored under their old names, all
// goes on exactly as it would have.
enum TercelStatus tercel_population_restore(struct TercelPopulation population, const char *snapshot);

// Leaves commands of this name with no `^status` until `tercel_command_answer` gives one. Any other is `complete` at once.
enum TercelStatus tercel_population_leave_pending(struct TercelPopulation population,
                                                  const char *command);

// One tick, in which all its agents whose turn it is sense, think and give their commands, in parallel.
enum TercelStatus tercel_population_step(struct TercelPopulation population);

// The agents' new troubles in the last step, a line each: an interrupt, a spent budget, or a command outside the vocabulary.
enum TercelStatus tercel_population_notices(struct TercelPopulation population,
                                            const char **out);

// Records a log from now on, for `tercel replay`, `why` and `view`. It replaces an older log, and no other file.
// A log that another recorder is writing is refused.
enum TercelStatus tercel_population_record(struct TercelPopulation population, const char *path);

// Ends the log, if there is one, and says whether all of it was written. A log that fails does not stop the steps.
enum TercelStatus tercel_population_finish_recording(struct TercelPopulation population);

// Sets a sensor, which stays until it is set again or unset. The path is such as `health`, `intruder.distance` or
// `enemy[42].range`, where 42 is any number or word that stands for that member for as long as it is sensed.
enum TercelStatus tercel_set_number(struct TercelAgent agent, const char *path, double value);

// Sets a sensor to an integer, by a path as for `tercel_set_number`.
enum TercelStatus tercel_set_integer(struct TercelAgent agent, const char *path, int64_t value);

// Sets a sensor that is a choice of `yes` and `no`, by a path as for `tercel_set_number`.
enum TercelStatus tercel_set_flag(struct TercelAgent agent, const char *path, bool value);

// Sets a sensor that is a string or any other choice, by a path as for `tercel_set_number`.
enum TercelStatus tercel_set_text(struct TercelAgent agent, const char *path, const char *value);

// Stops sensing a value, an object, a member or a whole set. An empty path unsets all.
enum TercelStatus tercel_unset(struct TercelAgent agent, const char *path);

// Replaces all its sensors with those of a JSON object, in which a set is a list.
enum TercelStatus tercel_set_json(struct TercelAgent agent, const char *json);

// Queues a declared event for its next turn. `json` is an object of the event's values, or null if it has none.
enum TercelStatus tercel_agent_send(struct TercelAgent agent, const char *event, const char *json);

// Sets the whole of the world that all its agents read, from a JSON object. A snapshot does not have the world.
enum TercelStatus tercel_population_share(struct TercelPopulation population, const char *json);

// Moves it to the team of this name. All start in the team whose name is empty.
enum TercelStatus tercel_agent_set_team(struct TercelAgent agent, const char *team);

// Sets a team's variable to a number, a string or a boolean, which is written as JSON.
enum TercelStatus tercel_team_set(struct TercelPopulation population,
                                  const char *team,
                                  const char *variable,
                                  const char *json);

// The variables that the game or a member has set in a team, as a JSON object.
enum TercelStatus tercel_team_variables(struct TercelPopulation population, const char *team, const char **out);

// One of those variables, as JSON. It is `null` if it has not been set.
enum TercelStatus tercel_team_value(struct TercelPopulation population,
                                    const char *team,
                                    const char *variable,
                                    const char **out);

// Gives one of its file's `traits` a value of its own: a number, a string or a boolean, which is written as JSON.
enum TercelStatus tercel_agent_set_trait(struct TercelAgent agent, const char *name, const char *json);

// The value of a variable, a meter, a fact or anything else that its file defines, as JSON. It is `null` if there is none.
enum TercelStatus tercel_agent_value(struct TercelAgent agent,
                                     const char *name,
                                     const char **out);

// Why this thread's last call that failed did so. It lasts until the next that fails, and is never null.
const char *tercel_error_message(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TERCEL_H */
