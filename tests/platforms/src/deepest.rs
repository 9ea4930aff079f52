//! The most deeply nested knowledge of each kind that loads.

use std::{collections::HashMap, io, path::Path};

use tercel::{Agent, LoadError, Loaded, Loader, Status, Until};

/// Files, of which the one named `main` loads as knowledge that [`runs`].
pub struct Files {
    /// What nests in them.
    pub what: &'static str,
    main: &'static str,
    texts: HashMap<String, String>,
}

impl Files {
    fn operators(what: &'static str, text: String) -> Self {
        Self { what, main: "0.ron", texts: [("0.ron".into(), text)].into() }
    }

    /// Each of `count` files leads to the next, and the last has `text`.
    fn chain(what: &'static str, main: &'static str, count: usize, link: fn(usize) -> String, text: String) -> Self {
        let name = |number: usize| main.replace('0', &number.to_string());
        let links = (1..count).map(|next| (name(next - 1), link(next)));
        Self { what, main, texts: links.chain([(name(count - 1), text)]).collect() }
    }

    /// Loads them with no disk.
    pub fn load(&self) -> Result<Loaded, LoadError> {
        let texts = self.texts.clone();
        let read = move |path: &Path| {
            let text = texts.get(&*path.to_string_lossy());
            text.map(|text| text.clone().into_bytes()).ok_or_else(|| io::ErrorKind::NotFound.into())
        };
        Loader::new().reading(read).file(self.main)
    }
}

/// Whether an agent gives the command `run` when it senses that `x` is 2.
pub fn runs(agent: &mut Agent) -> bool {
    agent.sense(|senses| _ = senses.set("x", 2));
    agent.step(Until::Output, &mut ());
    let mut has_run = false;
    agent.take_commands(|command| {
        has_run |= command.name().to_string() == "run";
        Status::Complete
    });
    has_run
}

/// An operator this many levels down, with a condition.
pub fn hierarchy(levels: usize, facts: &str, when: &str) -> String {
    let (open, close) = (r#"priority: {"a": ("#.repeat(levels), ")}".repeat(levels));
    format!(r#"(facts: {{{facts}}}, {open}when: "{when} > 1", hold: "run()"{close})"#)
}

/// The longest sum, which nests to the left.
pub fn sum(first: &str) -> String {
    format!("{first}{}", " + x".repeat(198))
}

fn calls(innermost: &str) -> String {
    format!("{}{innermost}{}", "abs(".repeat(30), ")".repeat(30))
}

/// Facts from `f0` on, each of which has the next in its `expression`.
pub fn facts(count: usize, expression: fn(&str) -> String) -> String {
    let next = |number| if number + 1 < count { format!("f{}", number + 1) } else { "x".into() };
    (0..count).map(|number| format!(r#""f{number}": "{}","#, expression(&next(number)))).collect()
}

/// What a stack of 1 MiB must hold, since that is all that WebAssembly has unless it is given more.
pub fn each_alone() -> Vec<Files> {
    let negations = format!("{}{}", "-{ (<s> ^a 1) ".repeat(62), "}".repeat(62));
    let speed = format!("{}1{}", "(+ 1 ".repeat(62), ")".repeat(62));
    let rule = format!(
        "sp {{a (state <s> ^io <io>) (<io> ^input-link.x 2 ^output-link <out>) {negations} --> (<out> ^run.speed {speed})}}"
    );
    vec![
        Files::operators("hierarchy", hierarchy(90, "", "x")),
        Files::operators("calls", hierarchy(1, "", &calls("x"))),
        Files::operators("sum", hierarchy(1, "", &sum("x"))),
        Files::operators("facts", hierarchy(1, &facts(32, |next| format!("{next} + 1")), "f0")),
        Files::chain("imports", "0.ron", 256, |next| format!(r#"(import: "{next}.ron")"#), hierarchy(1, "", "x")),
        Files::chain("rule", "0.soar", 64, |next| format!("source {next}.soar"), rule),
    ]
}

/// Those in which one kind of nesting multiplies another.
pub fn combined() -> Vec<Files> {
    vec![
        Files::operators("facts of calls", hierarchy(90, &facts(32, calls), "f0")),
        Files::operators("facts of sums", hierarchy(90, &facts(7, sum), "f0")),
    ]
}
