//! A parameter that is picked from a few strings by what is sensed of each, such as a direction, and else by chance.

use super::{
    commands::Argument,
    features::Role,
    literals::{Language, median_span},
    spelling::{quoted, respelled},
    tables::{Sort, tally},
    ticks::Ticks,
};

const MAX_OPTIONS: usize = 8;
const MAX_PREFERENCES: usize = 5;

/// What an operator's `each` ranges over, and how it picks.
pub(super) struct Choice {
    pub(super) options: Vec<String>,
    /// What an option must pass, and what is preferred in it, the most important first.
    pub(super) filters: Vec<String>,
    pub(super) preferences: Vec<String>,
    /// How long the teacher keeps to one, if it draws again with nothing to prompt it.
    pub(super) span: Option<f32>,
    /// Whether it mostly picks the option that a sensor names, which is said more plainly without it.
    pub(super) is_copy: bool,
    /// The wrong picks to be expected.
    pub(super) errors: f32,
}

/// A test of an option, and for each option the ticks in which it passes.
struct Criterion {
    text: String,
    holds: Vec<Ticks>,
}

/// The tests that read the same for every option, if that is called `variable`.
fn criteria(language: &Language, options: &[f32], picked: &[Ticks], variable: &str) -> Vec<Criterion> {
    let features = &language.features.list;
    let words = &language.features.words;
    let mut criteria = Vec::new();
    let mut add = |texts: [String; 2], holds: Vec<Ticks>| {
        let fails = holds.iter().map(|ticks| language.always.without(ticks)).collect();
        criteria.extend(texts.into_iter().zip([holds, fails]).map(|(text, holds)| Criterion { text, holds }));
    };
    for (place, feature) in features.iter().enumerate().filter(|(_, it)| it.role == Role::Sensed) {
        let respelled = |step: &str| respelled(&feature.text, words.text(options[0]), step);
        if respelled("") != feature.text {
            let twin = |&option: &f32| {
                let text = respelled(&format!(".{}", words.text(option)));
                features.iter().find(|it| it.text == text && it.sort == feature.sort)
            };
            let Some(twins) = options.iter().map(twin).collect::<Option<Vec<_>>>() else { continue };
            let general = respelled(&format!("[{variable}]"));
            // The strings that the teacher has settled for come first, so that the mimic tries no others.
            let met = tally(twins.iter().zip(picked).flat_map(|(twin, ticks)| ticks.iter().map(|it| twin.values[it])));
            if feature.sort == Sort::Word && (2..=MAX_OPTIONS).contains(&met.len()) {
                let list: Option<Vec<_>> = met.iter().map(|it| quoted(words.text(it.0))).collect();
                let is_met = |value: f32| met.iter().any(|it| it.0 == value);
                if let Some(test) = list.map(|list| format!("{general} in [{}]", list.join(", "))) {
                    let holds = twins.iter().map(|twin| Ticks::passing(&twin.values, is_met)).collect();
                    add([test.clone(), format!("not ({test})")], holds);
                }
            }
            for test in language.tests_of(place) {
                let written = |is_negated| language.written_of(&language.literal(place, test, is_negated), &general);
                add([false, true].map(written), twins.iter().map(|twin| test.ticks(&twin.values)).collect());
            }
        }
        let named = |&option: &f32| Ticks::passing(&feature.values, |value| value == option);
        if feature.sort == Sort::Word && options.iter().any(|option| feature.values.contains(option)) {
            let test = format!("{} == {variable}", feature.text);
            add([test.clone(), format!("not ({test})")], options.iter().map(named).collect());
        }
    }
    criteria
}

/// The ticks in which some option is in both of its sets.
fn meeting(ones: &[Ticks], others: &[Ticks]) -> Ticks {
    ones.iter().zip(others).fold(ones[0].emptied(), |all, (one, other)| all.or(&one.and(other)))
}

/// Finds how the teacher picks among its arguments. It is `None` unless the arguments are a few strings.
pub(super) fn explain(arguments: &[&Argument], variable: &str, language: &Language) -> Option<Choice> {
    let words = &language.features.words;
    let length = language.features.length;
    let counts = tally(arguments.iter().filter(|it| it.sort == Sort::Word).map(|it| it.value));
    let options: Vec<_> = counts.iter().filter(|it| 50 * it.1 >= arguments.len()).map(|it| it.0).collect();
    let written: Vec<_> = options.iter().map(|&option| quoted(words.text(option))).collect::<Option<_>>()?;
    if !(2..=MAX_OPTIONS).contains(&options.len()) {
        return None;
    }
    let picks = |&option: &f32| {
        Ticks::listed(
            length,
            arguments.iter().filter(|it| it.sort == Sort::Word && it.value == option).map(|it| it.tick),
        )
    };
    let picked: Vec<_> = options.iter().map(picks).collect();
    let all = meeting(&picked, &picked);
    let criteria = criteria(language, &options, &picked, variable);
    let mut open = vec![all.clone(); options.len()];
    let mut filters = Vec::new();
    let mut preferences = Vec::new();
    for _ in 0..MAX_PREFERENCES {
        // A test is put to the proof where it parts the options that are still open.
        let proofs = |Criterion { holds, .. }: &Criterion| {
            let fails: Vec<_> = holds.iter().map(|ticks| all.without(ticks)).collect();
            let proofs = meeting(&open, holds).and(&meeting(&open, &fails)).and(&meeting(&open, &picked));
            let right = proofs.and(&meeting(&picked, holds)).count() as f32;
            (right, proofs.count() as f32 - right)
        };
        let proved: Vec<_> = criteria.iter().map(|it| (proofs(it), it)).collect();
        // What the teacher never goes against outranks what it merely tends to.
        let best = |strictness: f32| {
            let worths = proved.iter().map(|&((right, wrong), it)| (right - strictness * wrong, it));
            let best = worths.rev().max_by(|one, other| one.0.total_cmp(&other.0));
            best.filter(|&(worth, _)| {
                worth >= (0.03 * all.count() as f32).max(if strictness > 10.0 { 4.0 } else { 6.0 })
            })
        };
        let Some((_, Criterion { text, holds })) = [30.0, 6.0, 2.5].into_iter().find_map(best) else { break };
        let is_required = 200 * all.without(&meeting(&picked, holds)).count() <= all.count();
        if is_required {
            filters.push(text.clone());
        } else {
            preferences.push(text.clone());
        }
        let possible = meeting(&open, holds);
        open = open.iter().zip(holds).map(|(open, holds)| open.without(&possible.without(holds))).collect();
    }
    let chance = |tick: usize| 1.0 / open.iter().filter(|ticks| ticks.has(tick)).count() as f32;
    let errors = arguments.len() as f32 - meeting(&open, &picked).iter().map(chance).sum::<f32>();
    let dropped: Vec<_> = picked.iter().map(|ticks| ticks.following().without(ticks)).collect();
    let redraws = preferences.is_empty() && 5 * meeting(&dropped, &open).count() > all.firsts().count();
    let span = median_span(language, &picked.iter().collect::<Vec<_>>()).filter(|_| redraws);
    let is_copy = filters.iter().chain(preferences.first()).any(|text| text.ends_with(&format!("== {variable}")));
    Some(Choice { options: written, filters, preferences, span, is_copy, errors })
}
