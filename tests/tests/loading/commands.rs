//! Every command is obeyed as Soar obeys it, or refused.

use crate::{Outcome, Soar, load};

/// Of these, `user` and `value` fire in the first decision.
const RULES: &str = "sp {user (state <s> ^superstate nil) --> (<s> ^operator <o> +)}
sp {value (state <s> ^operator <o> +) --> (<s> ^operator <o> = 1)}
sp {default :default (state <s> ^a 1) --> (<s> ^b 1)}
sp {chunk :chunk (state <s> ^a 2) --> (<s> ^b 2)}
sp {template :template (state <s> ^a <o>) --> (<s> ^operator <o> = 0)}
";
const ALL: &str = "chunk default template user value";

/// Commands, and the settings that they make. `~` stands for `decide indifferent-selection`.
const SETTINGS: &[(&str, &str)] = &[
    ("soar max-elaborations 7", "soar max-elaborations 7"),
    ("max-elaborations 7", "soar max-elaborations 7"),
    ("max-goal-depth 7; max-nil-output-cycles 8", "soar max-goal-depth 7; soar max-nil-output-cycles 8"),
    ("soar wait-snc on", "soar wait-snc on"),
    ("waitsnc --enable", "soar wait-snc on"),
    ("soar --on wait-snc", "soar wait-snc on"),
    ("waitsnc -e; waitsnc -d", ""),
    ("time max-goal-depth 7", "soar max-goal-depth 7"),
    ("debug time time chunk always", "chunk always"),
    ("command-to-file log chunk always", "chunk always"),
    ("output command-to-file --append log learn --on", "chunk always"),
    ("ctf log -a chunk except", "chunk unflagged"),
    ("alias deep soar max-goal-depth; deep 7", "soar max-goal-depth 7"),
    ("alias p chunk; p always", "chunk always"),
    ("chunk except", "chunk unflagged"),
    ("chunk learn flagged", "chunk flagged"),
    ("chunk enabled", "chunk always"),
    ("chunk all", "chunk always"),
    ("chunk always; chunk never", ""),
    ("chunk always; chunk off", ""),
    ("chunk bottom-only on; chunk add-osk off", "chunk add-osk off; chunk bottom-only on"),
    ("chunk allow-local-negations off", "chunk allow-local-negations off"),
    ("chunk automatically-create-singletons off", "chunk automatically-create-singletons off"),
    ("max-chunks 9; chunk max-dupes 8", "chunk max-chunks 9; chunk max-dupes 8"),
    ("chunk singleton state size constant", "chunk singleton state size constant"),
    ("chunk singleton any size any; chunk singleton --remove any size any", ""),
    ("chunk singleton any size any; chunk singleton --clear", ""),
    ("learn --on --bottom-up", "chunk always; chunk bottom-only on"),
    ("learn -be", "chunk always; chunk bottom-only on"),
    ("learn --only", "chunk flagged"),
    ("learn --off --on", ""),
    ("learn -b; learn --all-levels", ""),
    ("learn --list --on", ""),
    ("rl --set learning on", "rl --set learning on"),
    ("rl --set learning-policy q-learning", "rl --set learning-policy q-learning"),
    ("rl -s discount-rate .5; rl -s learning-rate 1", "rl --set discount-rate 0.5; rl --set learning-rate 1"),
    ("rl -s decay-mode exp; rl -s meta-learning-rate 0", "rl --set decay-mode exp; rl --set meta-learning-rate 0"),
    ("rl -s eligibility-trace-decay-rate 0.5", "rl --set eligibility-trace-decay-rate 0.5"),
    ("rl -s eligibility-trace-tolerance 0.5", "rl --set eligibility-trace-tolerance 0.5"),
    ("rl -s temporal-extension off", "rl --set temporal-extension off"),
    ("rl -s temporal-discount off; rl -s hrl-discount on", "rl --set temporal-discount off; rl --set hrl-discount on"),
    ("rl -s chunk-stop off", "rl --set chunk-stop off"),
    ("decide indifferent-selection --boltzmann", "~ --boltzmann"),
    ("indifferent-selection --epsilon-greedy", "~ --epsilon-greedy"),
    ("inds --first", "~ --first"),
    ("inds -l", "~ --last"),
    ("inds -f; inds --softmax", ""),
    ("inds --epsilon 0.25; inds --temperature 2", "~ --epsilon 0.25; ~ --temperature 2"),
    (
        "inds --auto-reduce on; inds --reduction-policy epsilon linear; inds --reduction-rate epsilon linear 0.5",
        "~ --auto-reduce on; ~ --reduction-policy epsilon linear; ~ --reduction-rate epsilon linear 0.5; \
         ~ --auto-reduce on; ~ --reduction-policy temperature exponential; ~ --reduction-rate temperature exponential 1",
    ),
    ("decide numeric-indifferent-mode --average", "decide numeric-indifferent-mode --avg"),
    ("numeric-indifferent-mode --avg; numeric-indifferent-mode --sum", ""),
    ("multi-attributes item", "production optimize-attribute item 10"),
    ("production optimize-attribute item 4", "production optimize-attribute item 4"),
];

/// Commands, and the rules that they leave.
const EXCISIONS: &[(&str, &str)] = &[
    ("production excise --all", ""),
    ("excise user", "chunk default template value"),
    ("ex --chunks --defaults", "template user value"),
    ("excise -cd", "template user value"),
    ("excise --user", "chunk default template"),
    ("excise --rl", "chunk default template user"),
    ("excise --templates", "chunk default user value"),
    ("excise --never-fired", ""),
    ("run 1; excise --never-fired", "user value"),
    ("excise -T; run 1; run 1; excise -n", "user value"),
    ("step; excise -n", "user value"),
    ("s; init; excise -n", ""),
    ("time excise user", "chunk default template value"),
    ("pbreak user", "chunk default template user! value"),
    ("production break --set user", "chunk default template user! value"),
    ("pbreak user; pbreak --clear user", ALL),
];

/// These change nothing.
const IDLE: &str = "soar; soar ?; soar version; soar max-elaborations; timers off; soar keep-all-top-oprefs on; \
    max-dc-time 0; max-memory-usage 1000000000; gp-max 9; set-stop-phase -B --input; soar stop-phase decision; tcl off; \
    stop-soar --self; init-soar; soarnews; chunk; cs; chunk max-chunks; chunk-name-format numbered; chunk interrupt off; \
    chunk add-ltm-links off; chunk allow-opaque on; chunk singleton; learn; rl; rl --get learning; rl --stats; \
    rl --trace; rl --set meta on; rl --set apoptosis none; rl --set step-size-parameter 1; decide; inds; \
    inds --stats; inds --epsilon; predict; srand 3; srand; production; fc; matches; memories; pwatch user; pbreak; \
    multi-attributes; alias; alias p; unalias p; watch 0; trace --level 2; echo hello; print --all; ps; stats; help; \
    output warnings off; output print-depth 2; echo-commands --on; ls; pwd; dirs; explain; port; smem; epmem; svs; wma; \
    smem --disable; smem --set path store; epmem --set trigger dc; epmem --off; svs --disable; \
    wma --set activation off; wma --set decay-rate 0.5; pushd .; run 2 --interleave d";

/// Soar refuses these too. Each has a part of our message.
const MISTAKES: &[(&str, &str)] = &[
    ("rl learning on", "--set"),
    ("rl --set learning", "--set"),
    ("rl --set --get learning on", "a command each"),
    ("rl --set lerning on", "did you mean `learning`?"),
    ("rl --set learning yes", "`on` or `off`"),
    ("rl --set temporal on", "`temporal-discount` or `temporal-extension`"),
    ("rl --sett learning on", "no option `sett`"),
    ("smem learning on", "--set"),
    ("smem --set lerning on", "did you mean `learning`?"),
    ("epmem learning on", "--set"),
    ("wma activation on", "--set"),
    ("svs scene", "not on"),
    ("wm activate", "no `wm` command"),
    ("learn on", "only options"),
    ("learn -x", "no option `-x`"),
    ("chunk bottom-only on off", "at most one value"),
    ("chunk naming-style long", "no naming style"),
    ("soar max 7", "could be"),
    ("soar stop-phase soon", "no phase"),
    ("inds --first --last", "a command each"),
    ("inds --epsilon -1", "from 0 to 1"),
    ("inds first", "does not take"),
    ("numeric-indifferent-mode avg", "`--sum` or `--avg`"),
    ("srand 1 2", "does not take"),
    ("excise", "a rule's name"),
    ("excise nobody", "no rule `nobody`"),
    ("pbreak --set", "one rule's name"),
    ("multi-attributes a 2 3", "one attribute"),
    ("source --loud a.soar", "no option `loud`"),
    ("popd now", "does not take"),
    ("run 1 2", "one number"),
    ("time", "needs a command"),
    ("time rl learning on", "--set"),
    ("ctf log", "needs a command"),
    ("output loudly", "no `output` command"),
    ("unalias excise; excise user", "no command `excise`"),
    ("quit", "no command `quit`"),
];

/// Soar takes these. Each has a part of our message.
const REFUSED: &[(&str, &str)] = &[
    ("max-dc-time 1000", "reads no clock"),
    ("chunk interrupt on", "not supported"),
    ("chunk warning-interrupt on", "not supported"),
    ("select O1", "not supported"),
    ("add-wme S1 a 1", "not supported"),
    ("smem -e; ctf log save agent store", "cannot write a file"),
    ("capture-input --open input", "cannot write a file"),
    ("chunk always please", "takes no value"),
    ("soar max-elaborations 7 8", "takes one value"),
    ("chunk always; e", "a number of decisions"),
    ("chunk always; soar stop-phase output; run 1", "before the apply phase"),
    ("excise -T; run 1 --phase; excise -n", "not known which rules have fired"),
];

/// Soar's faults: commands, and the settings and rules that its manual promises.
const CORRECTED: &[(&str, &str, &str)] = &[
    ("chunk --on", "chunk always", ALL),
    ("chunk on", "chunk always", ALL),
    ("learn --except", "chunk unflagged", ALL),
    ("learn --no-local-negations", "chunk allow-local-negations off", ALL),
    ("learn -P", "chunk add-osk off", ALL),
    ("excise --task", "", "default template"),
];

fn outcome(settings: &str, rules: &str) -> Outcome {
    Outcome { settings: settings.replace('~', "decide indifferent-selection"), rules: rules.to_owned() }
}

fn obeyed() -> impl Iterator<Item = (&'static str, Outcome)> {
    let settings = SETTINGS.iter().map(|&(line, settings)| (line, outcome(settings, ALL)));
    let excisions = EXCISIONS.iter().map(|&(line, rules)| (line, outcome("", rules)));
    settings.chain(excisions).chain(IDLE.split("; ").map(|line| (line, outcome("", ALL))))
}

fn file(commands: &str) -> String {
    format!("{RULES}{commands}")
}

#[test]
fn commands_are_obeyed() {
    let corrected = CORRECTED.iter().map(|&(line, settings, rules)| (line, outcome(settings, rules)));
    for (line, expected) in obeyed().chain(corrected) {
        assert_eq!(load(&file(line)).map_err(|error| error.to_string()), Ok(expected), "{line}");
    }
    assert_eq!(load("time sp {a (state <s> ^a) --> (halt)}").unwrap().rules, "a");
    assert_eq!(load(&file("rl -s learning on; run 1; excise -n")).unwrap().rules, "user value");
}

#[test]
fn the_settings_of_the_memories_are_printed_as_they_were_given() {
    let lines = "rl --set learning-policy off-policy-gq-lambda; rl --set step-size-parameter 0.5; rl --set apoptosis chunks; \
        chunk allow-opaque off; chunk add-ltm-links on; smem --set learning on; smem --set activation-mode frequency; \
        smem --set spreading-limit 7; smem --set base-incremental-threshes 3; epmem --set learning on; \
        epmem --set phase selection; epmem --set exclusions \"io\"; wm activation --set forget-wme lti; \
        wm activation --set activation on";
    assert_eq!(load(&file(lines)).unwrap().settings, lines);
}

#[test]
fn options_may_be_cut_short_and_stand_anywhere() {
    for (line, full) in [
        ("rl learning on --se", "rl --set learning on"),
        ("dec --bol ind", "decide indifferent-selection --boltzmann"),
        ("inds 0.5 --temp", "inds --temperature 0.5"),
        ("lea --bot --en", "learn --on --bottom-up"),
        ("prod --def ex", "excise --defaults"),
        ("pbreak user; pbreak user --cl", ""),
        ("deb t ch alw", "chunk always"),
        ("out comm log so max-e 7", "soar max-elaborations 7"),
    ] {
        assert_eq!(load(&file(line)).unwrap(), load(&file(full)).unwrap(), "{line}");
    }
}

#[test]
fn the_rest_are_refused() {
    let others = [("alias again time again; again", "nested more than"), ("smem --backup store", "cannot write")];
    for &(line, expected) in MISTAKES.iter().chain(REFUSED).chain(&others) {
        let error = load(&file(line)).expect_err(line);
        assert!(error.0.iter().any(|found| found.message.contains(expected)), "{line}: {error}");
    }
}

#[test]
#[ignore = "needs Python with soar-sml"]
fn soar_bears_out_the_tables() {
    let mut soar = Soar::start();
    let mut wrong = Vec::new();
    let mut check = |line: &'static str, holds: &dyn Fn(&Option<Outcome>) -> bool| {
        let theirs = soar.load(&file(line));
        wrong.extend((!holds(&theirs)).then(|| format!("{line}: {theirs:?}")));
    };
    obeyed().for_each(|(line, expected)| check(line, &|theirs| theirs.as_ref() == Some(&expected)));
    MISTAKES.iter().for_each(|&(line, _)| check(line, &Option::is_none));
    REFUSED.iter().for_each(|&(line, _)| check(line, &Option::is_some));
    for &(line, settings, rules) in CORRECTED {
        check(line, &|theirs| *theirs != Some(outcome(settings, rules)));
    }
    assert!(wrong.is_empty() && soar.crashes.is_empty(), "{wrong:#?}, and these crash: {:?}", soar.crashes);
}

/// The line with one word of its last command cut short, or with one of that command's options moved.
fn respellings(line: &str) -> Vec<String> {
    let (earlier, last) = line.split_at(line.rfind("; ").map_or(0, |at| at + 2));
    let words: Vec<_> = last.split(' ').collect();
    // An option of `command-to-file`, or of the command that it wraps, would become the other's.
    let may_move = !words.contains(&"log");
    let mut lines = Vec::new();
    for (place, word) in words.iter().enumerate() {
        let first = if word.starts_with("--") { 3 } else { 2 };
        for end in first..word.len() {
            lines.push([&words[..place], &[&word[..end]], &words[place + 1..]].concat());
        }
        for other in (1..words.len()).filter(|&other| may_move && word.starts_with('-') && other != place) {
            let moved = lines.push_mut(words.clone());
            moved.remove(place);
            moved.insert(other, word);
        }
    }
    lines.into_iter().map(|words| format!("{earlier}{}", words.join(" "))).collect()
}

/// Where Soar takes a spelling for the whole command, so must we. Where it refuses one, we may take it as meant.
#[test]
#[ignore = "needs Python with soar-sml"]
fn abbreviated_and_reordered_commands_mean_what_they_mean_to_soar() {
    let mut soar = Soar::start();
    let (mut agreed, mut wrong) = (0, Vec::new());
    for (line, meant) in obeyed().filter(|(_, meant)| *meant != outcome("", ALL)) {
        for line in respellings(line) {
            match (soar.load(&file(&line)), load(&file(&line)).ok()) {
                (Some(theirs), Some(ours)) if theirs == ours => agreed += 1,
                (Some(theirs), None) if theirs != meant => {}
                (None, ours) if ours.as_ref().is_none_or(|ours| *ours == meant) => {}
                (theirs, ours) => wrong.push(format!("{line}: Soar {theirs:?}, Tercel {ours:?}")),
            }
        }
    }
    println!("{agreed} spellings agree, and these crash Soar: {:?}", soar.crashes);
    assert!(wrong.is_empty() && agreed > 200, "{wrong:#?}");
}
