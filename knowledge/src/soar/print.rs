//! Writes a program as Soar text that loads as the same program.

use std::fmt::Write;

use tercel_engine::program::{
    Action, Call, Condition, Constant, Expression, Learning, Pattern, Policy, Preference, Program, Reduction, Relation,
    Rule, Settings, Support, Term, Test,
};

use super::lexer::spelling;

/// A constant as it is written in a rule.
pub(crate) fn spell(constant: &Constant) -> String {
    match constant {
        Constant::Integer(integer) => integer.to_string(),
        Constant::Float(float) => match format!("{float:?}") {
            text if text.contains('.') => text,
            text => text.replace('e', ".0e"),
        },
        Constant::Text(text) => {
            let is_plain =
                text.chars().all(|character| character.is_ascii_alphanumeric() || "-_*/:".contains(character))
                    && text.trim_start_matches(['*', ':']).starts_with(|first: char| first.is_ascii_alphabetic())
                    && !matches!(&**text, ":rank" | ":bonus" | ":multiplier")
                    && spelling(&text.to_lowercase()) == text.to_lowercase();
            if is_plain { text.clone() } else { format!("|{}|", text.replace('\\', "\\\\").replace('|', "\\|")) }
        }
    }
}

/// The parser's own variables have a `#`, which would start a comment.
fn variable(name: &str) -> String {
    format!("<{}>", name.replace('#', "*-*"))
}

fn term(term: &Term) -> String {
    if let Term::Constant(constant) = term { spell(constant) } else { variable(term.variable().unwrap_or_default()) }
}

fn joined<T>(items: &[T], text: impl Fn(&T) -> String) -> String {
    items.iter().map(text).collect::<Vec<_>>().join(" ")
}

fn test(test: &Test) -> String {
    match test {
        Test::Equal(other) => term(other),
        Test::OneOf(constants) => format!("<< {} >>", joined(constants, spell)),
        Test::Compare(relation, other) => {
            let mark = match relation {
                Relation::NotEqual => "<>",
                Relation::Less => "<",
                Relation::LessOrEqual => "<=",
                Relation::Greater => ">",
                Relation::GreaterOrEqual => ">=",
                _ => "<=>",
            };
            format!("{mark} {}", term(other))
        }
        _ => unreachable!("the engine has no other test"),
    }
}

fn pattern(pattern: &Pattern) -> String {
    let [identifier, attribute, value] = pattern.fields().map(|tests| match tests {
        [] | [_] => joined(tests, test),
        _ => format!("{{ {} }}", joined(tests, test)),
    });
    let (state, mark) = (if pattern.state { "state " } else { "" }, if pattern.acceptable { " +" } else { "" });
    format!("({state}{identifier} ^{}{mark})", format!("{attribute} {value}").trim_end())
}

fn condition(own: &Condition) -> String {
    match own {
        Condition::Absent(inner, _) => match &inner[..] {
            [Condition::Present(only)] => format!("-{}", pattern(only)),
            _ => format!("-{{ {} }}", joined(inner, condition)),
        },
        _ => own.positive().map(pattern).unwrap_or_default(),
    }
}

fn call(call: &Call) -> String {
    call.arguments.iter().fold(format!("({}", call.function), |text, argument| text + " " + &expression(argument)) + ")"
}

fn expression(own: &Expression) -> String {
    match own {
        Expression::Term(own) => term(own),
        Expression::Call(own) => call(own),
        _ => unreachable!("the engine has no other expression"),
    }
}

fn action(own: &Action) -> String {
    let (identifier, attribute, value, preference) = match own {
        Action::Prefer { identifier, attribute, value, preference, .. } => (identifier, attribute, value, preference),
        Action::Call(own) => return call(own),
        _ => unreachable!("the engine has no other action"),
    };
    let mark = match preference {
        Preference::Reject => " -",
        Preference::Require => " !",
        Preference::Prohibit => " ~",
        Preference::Best | Preference::Better(_) => " >",
        Preference::Worst | Preference::Worse(_) => " <",
        Preference::Indifferent | Preference::IndifferentTo(_) => " =",
        Preference::Rank(_) => " :rank",
        Preference::Bonus(_) => " :bonus",
        Preference::Multiplier(_) => " :multiplier",
        _ => "",
    };
    let referent = preference.referent().map(|referent| format!(" {}", expression(referent))).unwrap_or_default();
    format!("({} ^{} {}{mark}{referent})", variable(identifier), expression(attribute), expression(value))
}

fn rule(rule: &Rule, text: &mut String) {
    let place = rule.position.to_string().replace(['\n', '\r'], " ");
    _ = writeln!(text, "\n# {place}\nsp {{{}", spell(&Constant::Text(rule.name.clone())));
    if let Some(documentation) = &rule.documentation {
        _ = writeln!(text, "   \"{}\"", documentation.replace('\\', "\\\\").replace('"', "\\\""));
    }
    let flags = [
        (rule.support == Some(Support::Operator), ":o-support"),
        (rule.support == Some(Support::Instantiation), ":i-support"),
        (rule.interrupt, ":interrupt"),
        (rule.learned, ":chunk"),
    ];
    let flags = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag.to_owned());
    flags.chain(rule.conditions.iter().map(condition)).for_each(|line| _ = writeln!(text, "   {line}"));
    *text += "-->";
    rule.actions.iter().for_each(|own| _ = write!(text, "\n   {}", action(own)));
    *text += "}\n";
}

/// A command for each setting that is not the default.
fn settings(settings: &Settings) -> Vec<String> {
    let commands = |settings: &Settings| {
        let on = |is_on| if is_on { "on" } else { "off" };
        let exploration = &settings.exploration;
        let policy = match exploration.policy {
            Policy::Boltzmann => "boltzmann",
            Policy::EpsilonGreedy => "epsilon-greedy",
            Policy::First => "first",
            Policy::Last => "last",
            _ => "softmax",
        };
        let learning = match settings.learning {
            Learning::Never => "never",
            Learning::Always => "always",
            Learning::Flagged => "flagged",
            Learning::Unflagged => "unflagged",
        };
        let select = "decide indifferent-selection";
        let mut commands = vec![
            format!("soar max-elaborations {}", settings.max_elaborations),
            format!("soar max-goal-depth {}", settings.max_goal_depth),
            format!("soar max-nil-output-cycles {}", settings.max_nil_output_cycles),
            format!("soar wait-snc {}", on(settings.wait_on_state_no_change)),
            format!("chunk {learning}"),
            format!("chunk add-osk {}", on(settings.results_rest_on_selection)),
            format!("{select} --{policy}"),
            format!("{select} --epsilon {}", exploration.epsilon),
            format!("{select} --temperature {}", exploration.temperature),
            format!("decide numeric-indifferent-mode --{}", if exploration.average { "avg" } else { "sum" }),
            format!("decide utility-cutoff {}", exploration.utility_cutoff),
        ];
        for (name, reduction) in
            [("epsilon", exploration.epsilon_reduction), ("temperature", exploration.temperature_reduction)]
        {
            let (kind, rate) = match reduction {
                Some(Reduction::Exponential(rate)) => ("exponential", rate),
                Some(Reduction::Linear(rate)) => ("linear", rate),
                None => continue,
            };
            let options = [
                "--auto-reduce on".into(),
                format!("--reduction-policy {name} {kind}"),
                format!("--reduction-rate {name} {kind} {rate}"),
            ];
            commands.extend(options.map(|option| format!("{select} {option}")));
        }
        let counts = settings.multi_attributes.iter();
        commands.extend(counts.map(|(attribute, count)| format!("production optimize-attribute {attribute} {count}")));
        commands
    };
    let defaults = commands(&Settings::default());
    commands(settings).into_iter().filter(|command| !defaults.contains(command)).collect()
}

/// A program as Soar text. Each rule is headed by a comment with the author's position.
pub fn soar_text(program: &Program) -> String {
    let mut text: String = settings(&program.settings).into_iter().map(|command| command + "\n").collect();
    program.rules.iter().for_each(|own| rule(own, &mut text));
    text
}
