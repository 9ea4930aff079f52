//! The commands that change how a program runs.

use std::str::FromStr;

use tercel_engine::program::{Policy, Reduction, Settings};

use super::commands::complete;
use crate::diagnostic::brief;

pub(super) type Outcome = Result<(), String>;

/// One exploration parameter's ways of falling, of which Soar remembers both.
#[derive(Clone, Copy)]
struct Decay {
    is_linear: bool,
    factor: f64,
    step: f64,
}

impl Decay {
    fn reduction(self) -> Reduction {
        if self.is_linear { Reduction::Linear(self.step) } else { Reduction::Exponential(self.factor) }
    }
}

/// The settings as a file's commands have left them so far.
pub(super) struct Configuration {
    pub(super) settings: Settings,
    pub(super) seed: Option<u64>,
    /// The most rules that one `gp` may make; 0 for no limit.
    pub(super) max_generated: usize,
    auto_reduce: bool,
    /// For epsilon and temperature.
    decays: [Decay; 2],
}

impl Default for Configuration {
    fn default() -> Self {
        let decays = [Decay { is_linear: false, factor: 1.0, step: 0.0 }; 2];
        Self { settings: Settings::default(), seed: None, max_generated: 20_000, auto_reduce: false, decays }
    }
}

pub(super) fn number<T: FromStr>(word: &str, accept: impl Fn(&T) -> bool, wanted: &str) -> Result<T, String> {
    word.parse().ok().filter(accept).ok_or_else(|| format!("expected {wanted}, but found `{}`", brief(word)))
}

pub(super) fn fraction(word: &str) -> Result<f64, String> {
    number(word, |value: &f64| (0.0..=1.0).contains(value), "a number from 0 to 1")
}

/// A limit too high for its type is as good as none.
pub(super) fn limit<T: TryFrom<u64>>(word: &str, highest: T) -> Result<T, String> {
    Ok(number(word, |&limit: &u64| limit > 0, "a whole number above 0")?.try_into().unwrap_or(highest))
}

pub(super) fn switch(word: &str) -> Result<bool, String> {
    match word {
        "on" | "--on" | "--enable" | "-e" | "yes" | "true" => Ok(true),
        "off" | "--off" | "--disable" | "-d" | "no" | "false" => Ok(false),
        _ => Err(format!("expected `on` or `off`, but found `{}`", brief(word))),
    }
}

impl Configuration {
    pub(super) fn current(&self) -> Settings {
        let mut settings = self.settings.clone();
        let [epsilon, temperature] = self.decays.map(|decay| self.auto_reduce.then(|| decay.reduction()));
        (settings.exploration.epsilon_reduction, settings.exploration.temperature_reduction) = (epsilon, temperature);
        settings
    }

    /// `soar NAME VALUE`. Without a value it would only display.
    pub(super) fn soar(&mut self, words: &[&str]) -> Outcome {
        const NAMES: &[&str] = &[
            "?",
            "init",
            "keep-all-top-oprefs",
            "max-dc-time",
            "max-elaborations",
            "max-goal-depth",
            "max-gp",
            "max-learned-rules",
            "max-memory-usage",
            "max-nil-output-cycles",
            "stop",
            "stop-phase",
            "tcl",
            "timers",
            "version",
            "wait-snc",
        ];
        let Some((name, values)) = words.split_first() else { return Ok(()) };
        match (complete(name, NAMES.iter().copied(), "setting")?, values) {
            ("max-elaborations", [value]) => self.settings.max_elaborations = limit(value, u32::MAX)?,
            ("max-goal-depth", [value]) => self.settings.max_goal_depth = limit(value, u16::MAX)?,
            ("max-nil-output-cycles", [value]) => self.settings.max_nil_output_cycles = limit(value, u32::MAX)?,
            ("max-learned-rules", [value]) => self.settings.max_learned_rules = limit(value, u32::MAX)?,
            ("max-gp", [value]) => self.max_generated = number(value, |_| true, "a whole number")?,
            ("wait-snc", [value]) => self.settings.wait_on_state_no_change = switch(value)?,
            ("tcl", [value]) if switch(value)? => return Err("Tcl is not supported".into()),
            (name @ ("max-elaborations" | "max-goal-depth" | "max-gp" | "wait-snc"), [_, _, ..]) => {
                return Err(format!("`{name}` takes one value"));
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn decide(&mut self, words: &[&str]) -> Outcome {
        const NAMES: &[&str] = &[
            "?",
            "indifferent-selection",
            "numeric-indifferent-mode",
            "predict",
            "select",
            "set-random-seed",
            "srand",
            "utility-cutoff",
        ];
        let Some((name, values)) = words.split_first() else { return Ok(()) };
        match (complete(name, NAMES.iter().copied(), "`decide` command")?, values) {
            ("indifferent-selection", options) => return self.exploration(options),
            ("numeric-indifferent-mode", ["--avg" | "--average" | "-a"]) => self.settings.exploration.average = true,
            ("numeric-indifferent-mode", ["--sum" | "-s"]) => self.settings.exploration.average = false,
            ("numeric-indifferent-mode", [_, ..]) => return Err("expected `--sum` or `--avg`".into()),
            ("srand" | "set-random-seed", [seed, ..]) => self.seed = Some(number(seed, |_| true, "a whole number")?),
            ("utility-cutoff", [value]) => self.settings.exploration.utility_cutoff = fraction(value)?,
            ("select", [_, ..]) => return Err("`decide select`, which forces an operator, is not supported".into()),
            _ => {}
        }
        Ok(())
    }

    fn exploration(&mut self, words: &[&str]) -> Outcome {
        let exploration = &mut self.settings.exploration;
        let parameter = |name: &str| match name {
            "epsilon" => Ok(0),
            "temperature" => Ok(1),
            _ => Err(format!("expected `epsilon` or `temperature`, but found `{}`", brief(name))),
        };

        let positive = |word| number(word, |value: &f64| value.is_finite() && *value > 0.0, "a number above 0");
        match *words {
            [] | ["--stats" | "-s" | "--epsilon" | "-e" | "--temperature" | "-t" | "--auto-reduce" | "-a"] => {}
            ["--boltzmann" | "-b"] => exploration.policy = Policy::Boltzmann,
            ["--epsilon-greedy" | "-g"] => exploration.policy = Policy::EpsilonGreedy,
            ["--first" | "-f"] => exploration.policy = Policy::First,
            ["--last" | "-l"] => exploration.policy = Policy::Last,
            ["--softmax" | "-x"] => exploration.policy = Policy::Softmax,
            ["--epsilon" | "-e", value] => exploration.epsilon = fraction(value)?,
            ["--temperature" | "-t", value] => exploration.temperature = positive(value)?,
            ["--auto-reduce" | "-a", value] => self.auto_reduce = switch(value)?,
            ["--reduction-policy" | "-p", name] | ["--reduction-rate" | "-r", name, _] => _ = parameter(name)?,
            ["--reduction-policy" | "-p", name, policy @ ("linear" | "exponential")] => {
                self.decays[parameter(name)?].is_linear = policy == "linear";
            }
            ["--reduction-rate" | "-r", name, "exponential", rate] => {
                self.decays[parameter(name)?].factor = fraction(rate)?
            }
            ["--reduction-rate" | "-r", name, "linear", rate] => {
                self.decays[parameter(name)?].step = number(rate, |step: &f64| *step >= 0.0, "a number from 0 up")?;
            }
            _ => return Err(format!("`indifferent-selection` does not take `{}`", brief(&words.join(" ")))),
        }
        Ok(())
    }

    pub(super) fn multi_attribute(&mut self, words: &[&str]) -> Outcome {
        let count = words.get(1).map_or(Ok(10), |count| limit(count, u32::MAX))?;
        self.settings.multi_attributes.extend(words.first().map(|attribute| ((*attribute).to_owned(), count)));
        Ok(())
    }
}
