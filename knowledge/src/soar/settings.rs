//! The commands that change how a program runs.
//!
//! A command that gives no value would only display a setting, so it is accepted and changes nothing.

use tercel_engine::program::{Policy, Reduction, Settings};
use tercel_text::brief;

use super::options::{Arguments, OptionTable, complete, fraction, limit, number, positive, switch, whole};

/// How a command went. An error is a message, which the interpreter places at the command.
pub(super) type Outcome = Result<(), String>;

/// Older spellings of values, as in `waitsnc --on` and `set-stop-phase -B --input`.
const SOAR: &OptionTable = &[
    ('e', "on"),
    ('e', "enable"),
    ('d', "off"),
    ('d', "disable"),
    ('a', "apply"),
    ('D', "decision"),
    ('D', "decide"),
    ('i', "input"),
    ('o', "output"),
    ('p', "propose"),
    ('s', "self"),
    ('A', "AfterPhaseIgnored"),
    ('B', "BeforePhaseIgnored"),
];
const PHASES: [&str; 5] = ["apply", "decision", "input", "output", "propose"];
const EXPLORATION: &OptionTable = &[
    ('a', "auto-reduce"),
    ('b', "boltzmann"),
    ('e', "epsilon"),
    ('f', "first"),
    ('g', "epsilon-greedy"),
    ('l', "last"),
    ('p', "reduction-policy"),
    ('r', "reduction-rate"),
    ('s', "stats"),
    ('t', "temperature"),
    ('x', "softmax"),
];

/// How epsilon or the temperature is reduced. Soar remembers the rates of both policies, whichever is chosen.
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
    /// The phase before which a `run` would stop.
    pub(super) stop_phase: &'static str,
    auto_reduce: bool,
    /// For epsilon and temperature.
    decays: [Decay; 2],
}

impl Default for Configuration {
    fn default() -> Self {
        let decays = [Decay { is_linear: false, factor: 1.0, step: 0.0 }; 2];
        Self {
            settings: Settings::default(),
            seed: None,
            max_generated: 20_000,
            stop_phase: "apply",
            auto_reduce: false,
            decays,
        }
    }
}

impl Configuration {
    /// The configuration whose [current](Self::current) settings are these.
    pub(super) fn of(settings: &Settings) -> Self {
        let mut configuration = Self { settings: settings.clone(), ..Self::default() };
        let reductions = [settings.exploration.epsilon_reduction, settings.exploration.temperature_reduction];
        for (decay, reduction) in configuration.decays.iter_mut().zip(reductions) {
            configuration.auto_reduce |= reduction.is_some();
            match reduction {
                Some(Reduction::Linear(step)) => (decay.is_linear, decay.step) = (true, step),
                Some(Reduction::Exponential(factor)) => decay.factor = factor,
                _ => {}
            }
        }
        configuration
    }

    /// The settings, with the reductions that are in force.
    pub(super) fn current(&self) -> Settings {
        let mut settings = self.settings.clone();
        let [epsilon, temperature] = self.decays.map(|decay| self.auto_reduce.then(|| decay.reduction()));
        settings.exploration.epsilon_reduction = epsilon;
        settings.exploration.temperature_reduction = temperature;
        settings
    }

    /// `soar NAME VALUE`. Without a value it would only display.
    pub(super) fn soar(&mut self, name: &str, words: &[&str]) -> Outcome {
        let Arguments { options, operands: mut values } = Arguments::read(words, SOAR)?;
        values.extend(options.into_iter().filter(|option| !option.ends_with("PhaseIgnored")));
        let value = match (name, &values[..]) {
            // Nothing is running that it could stop.
            (_, []) | ("stop", _) => return Ok(()),
            (_, &[value]) => value,
            _ => return Err(format!("`{name}` takes one value")),
        };
        match name {
            "max-elaborations" => self.settings.max_elaborations = limit(value, u32::MAX)?,
            "max-goal-depth" => self.settings.max_goal_depth = limit(value, u16::MAX)?,
            "max-nil-output-cycles" => self.settings.max_nil_output_cycles = limit(value, u32::MAX)?,
            "max-learned-rules" => self.settings.max_learned_rules = limit(value, u32::MAX)?,
            "max-gp" => self.max_generated = whole(value)?,
            "stop-phase" => self.stop_phase = complete(value, PHASES, "phase")?,
            "wait-snc" => self.settings.wait_on_state_no_change = switch(value)?,
            "max-dc-time" => {
                if whole::<u64>(value)? > 0 {
                    return Err("`max-dc-time` is not supported: the engine reads no clock, and a budget limits a \
                                decision's work instead"
                        .into());
                }
            }
            "tcl" => {
                if switch(value)? {
                    return Err("Tcl is not supported".into());
                }
            }
            // In Soar too, these two change no decision.
            "keep-all-top-oprefs" => _ = switch(value)?,
            "max-memory-usage" => _ = limit(value, u64::MAX)?,
            _ => return Err(format!("`soar` does not take `{}` here", brief(&words.join(" ")))),
        }
        Ok(())
    }

    pub(super) fn decide(&mut self, name: &str, words: &[&str]) -> Outcome {
        match (name, words) {
            ("indifferent-selection", _) => return self.exploration(words),
            ("numeric-indifferent-mode", _) => {
                let arguments = Arguments::read(words, &[('a', "avg"), ('a', "average"), ('s', "sum")])?;
                match (arguments.only_option()?, &arguments.operands[..]) {
                    ("", []) => {}
                    (mode, []) => self.settings.exploration.average = mode == "avg",
                    _ => return Err("expected `--sum` or `--avg`".into()),
                }
            }
            // Soar then seeds itself by chance. Here the host's seed counts.
            ("srand" | "set-random-seed", []) => self.seed = None,
            ("srand" | "set-random-seed", [seed]) => self.seed = Some(whole(seed)?),
            ("utility-cutoff", [value]) => self.settings.exploration.utility_cutoff = fraction(value)?,
            ("utility-cutoff" | "select", []) => {}
            ("select", _) => return Err("`decide select`, which forces an operator, is not supported".into()),
            _ => return Err(format!("`decide` does not take `{}` here", brief(&words.join(" ")))),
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
        let arguments = Arguments::read(words, EXPLORATION)?;
        match (arguments.only_option()?, &arguments.operands[..]) {
            ("" | "stats" | "epsilon" | "temperature" | "auto-reduce", []) => {}
            ("boltzmann", []) => exploration.policy = Policy::Boltzmann,
            ("epsilon-greedy", []) => exploration.policy = Policy::EpsilonGreedy,
            ("first", []) => exploration.policy = Policy::First,
            ("last", []) => exploration.policy = Policy::Last,
            ("softmax", []) => exploration.policy = Policy::Softmax,
            ("epsilon", [value]) => exploration.epsilon = fraction(value)?,
            ("temperature", [value]) => exploration.temperature = positive(value)?,
            ("auto-reduce", [value]) => self.auto_reduce = switch(value)?,
            ("reduction-policy", [name]) | ("reduction-rate", [name, "linear" | "exponential"]) => _ = parameter(name)?,
            ("reduction-policy", &[name, policy @ ("linear" | "exponential")]) => {
                self.decays[parameter(name)?].is_linear = policy == "linear";
            }
            ("reduction-rate", [name, "exponential", rate]) => self.decays[parameter(name)?].factor = fraction(rate)?,
            ("reduction-rate", [name, "linear", rate]) => {
                self.decays[parameter(name)?].step = number(rate, |step: &f64| *step >= 0.0, "a number from 0 up")?;
            }
            _ => return Err(format!("`indifferent-selection` does not take `{}`", brief(&words.join(" ")))),
        }
        Ok(())
    }

    pub(super) fn multi_attribute(&mut self, words: &[&str]) -> Outcome {
        let (attribute, count) = match *words {
            [] => return Ok(()),
            [attribute] => (attribute, 10),
            [attribute, count] => (attribute, limit(count, u32::MAX)?),
            _ => return Err("`optimize-attribute` takes one attribute, and a count".into()),
        };
        self.settings.multi_attributes.insert(attribute.to_owned(), count);
        Ok(())
    }
}
