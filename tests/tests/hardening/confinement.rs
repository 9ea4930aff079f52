//! Knowledge runs no program and writes no file, unless the host lends it a function that does.

use std::{
    fs, io,
    sync::{Arc, Mutex},
};

use tempfile::TempDir;
use tercel::{Agent, HostFunctions, Loader};
use tercel_tests::Transcript;

/// Soar's ways to write a file, load code or run a program. `FILE` is where each would leave its trace.
const COMMANDS: [&str; 17] = [
    "output log FILE",
    "output log --append FILE",
    "clog FILE",
    "log FILE",
    "command-to-file FILE print --all",
    "output command-to-file FILE print --all",
    "save agent FILE",
    "save rete-network --save FILE",
    "rete-net --save FILE",
    "capture-input --open FILE",
    "smem --backup FILE",
    "epmem --set path FILE",
    "visualize file-name FILE",
    "load library FILE",
    "tcl on",
    "exec touch FILE",
    "shell touch FILE",
];

fn rule(action: &str) -> String {
    format!("sp {{act (state <s> ^superstate nil) --> {action}}}")
}

#[test]
fn no_command_or_function_leaves_a_trace() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("trace").display().to_string().replace('\\', "/");
    let mut ran = 0;
    for command in COMMANDS.map(|command| command.replace("FILE", &file)) {
        let barred = command.replace(' ', "| |");
        let (name, rest) = command.split_once(' ').unwrap();
        let actions = [format!("(cmd |{command}|)"), format!("(exec |{barred}|)"), format!("({name} |{rest}|)")];
        let in_a_file = format!("{command}\n{}", rule("(write hello)"));
        for text in actions.iter().map(|action| rule(action)).chain([in_a_file]) {
            if let Ok(loaded) = Loader::new().text("a.soar", &text) {
                let mut agent = Agent::new(&loaded.knowledge, 1);
                agent.run(1, &mut Transcript::default());
                ran += agent.firings();
            }
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0, "{text}");
        }
    }
    assert!(ran >= 2 * COMMANDS.len() as u64, "only {ran} were tried");
}

#[test]
fn exec_reaches_only_what_the_host_lends() {
    let said = |loader: Loader| {
        let loaded = loader.text("a.soar", &rule("(write (exec echo hello))")).unwrap();
        let mut transcript = Transcript::default();
        Agent::new(&loaded.knowledge, 1).run(1, &mut transcript);
        transcript.output
    };
    assert_eq!(said(Loader::new()), "Error: Nobody was registered to implement rhs function echo");
    let functions = HostFunctions::default().with("echo", |arguments| Ok(arguments[0].to_constant()));
    assert_eq!(said(Loader::new().functions(functions)), "hello");
}

#[test]
fn a_host_that_supplies_the_files_keeps_a_load_off_the_disk() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("other.soar");
    fs::write(&path, rule("(halt)")).unwrap();
    let asked = Arc::new(Mutex::new(Vec::new()));
    let notes = asked.clone();
    let confined = Loader::new().reading(move |path| {
        notes.lock().unwrap().push(path.to_owned());
        Err(io::ErrorKind::PermissionDenied.into())
    });
    let name = path.display().to_string().replace('\\', "/");
    for (file, text) in
        [("a.soar", format!("source {{{name}}}")), ("a.ron", format!(r#"(import: "{name}", priority: {{"a": ()}})"#))]
    {
        assert!(Loader::new().text(file, &text).is_ok(), "{text}");
        assert!(confined.text(file, &text).is_err(), "{text}");
        assert!(std::mem::take(&mut *asked.lock().unwrap()).contains(&path));
    }
}
