//! Where a parameter's value comes from: a constant, a sensor or a memory, or one of a few by a condition.

use rayon::prelude::*;

use super::{
    commands::Argument,
    examples::Examples,
    features::{Feature, Role},
    induce::Condition,
    literals::Language,
    spelling::last_step,
    tables::{Sort, tally},
    ticks::Ticks,
};

const MAX_SOURCES: usize = 5;
const MAX_CONSTANTS: usize = 16;
/// A further source must explain this share of the arguments.
const LEAST_SHARE: f32 = 0.02;
/// A number among many is the teacher's own only if it comes back in this many stretches of ticks.
const FEWEST_STRETCHES: usize = 5;
/// Sources are sought among this many arguments.
const MAX_TRIED: usize = 1000;

/// An expression: the first case whose condition holds, or else the last value.
pub(super) struct Value {
    pub(super) cases: Vec<(Condition, String)>,
    pub(super) otherwise: String,
    /// In ticks, where a near miss counts as a part of one.
    pub(super) errors: f32,
    /// The price of its tests, in the same unit.
    pub(super) price: f32,
}

struct Source<'a> {
    text: String,
    sort: Sort,
    /// Its value is the feature's, if it has one, plus this.
    constant: f32,
    feature: Option<&'a Feature>,
    /// What it loses to a simpler one, for each argument.
    handicap: f32,
    /// Whether being near counts for nothing, because a likelier feature bears the parameter's name.
    is_strict: bool,
}

impl Source<'_> {
    /// From 0 for the same value to 1 for one that is a `scale` away or more. Being exact counts for much.
    fn miss(&self, argument: &Argument, scale: f32) -> f32 {
        let value = self.constant + self.feature.map_or(0.0, |feature| feature.values[argument.tick]);
        let distance = (value - argument.value).abs();
        match self.sort {
            _ if self.sort != argument.sort || value.is_nan() => 1.0,
            _ if distance == 0.0 || self.sort == Sort::Number && distance < 1e-4 * scale.min(1.0) => 0.0,
            Sort::Number if scale > 0.0 && !self.is_strict => (0.1 + (distance / scale).sqrt()).min(1.0),
            _ => 1.0,
        }
    }
}

/// The mean distance of the numbers from their median, or 0 for a few whole numbers or ids, which are right or wrong.
fn scale(name: &str, arguments: &[&Argument], language: &Language) -> f32 {
    let mut numbers: Vec<_> = arguments.iter().filter(|it| it.sort == Sort::Number).map(|it| it.value).collect();
    numbers.sort_unstable_by(f32::total_cmp);
    let is_id = |feature: &Feature| {
        let copies = || arguments.iter().filter(|it| feature.values[it.tick] == it.value).count();
        feature.text.ends_with(".id") && 2 * copies() > arguments.len()
    };
    let is_whole = numbers.iter().all(|number| number.fract() == 0.0);
    match numbers.get(numbers.len() / 2) {
        Some(_) if is_whole && (name == "id" || language.features.list.iter().any(is_id)) => 0.0,
        Some(median) => numbers.iter().map(|number| (number - median).abs()).sum::<f32>() / numbers.len() as f32,
        None => 0.0,
    }
}

/// How many separate stretches of ticks some arguments come from.
fn stretches<'a>(arguments: impl Iterator<Item = &'a Argument>) -> usize {
    let ticks: Vec<_> = arguments.map(|it| it.tick).collect();
    ticks.chunk_by(|one, other| one + 1 == *other).count()
}

/// The constants that could be the teacher's own, and not just what it once sensed and went on using.
fn constants<'a>(arguments: &[&Argument], all: &[Argument]) -> Vec<Source<'a>> {
    let mut sources = Vec::new();
    for sort in [Sort::Word, Sort::Number] {
        let mut counts = tally(arguments.iter().filter(|it| it.sort == sort).map(|it| it.value));
        let is_few = tally(all.iter().map(|it| it.value)).len() <= MAX_CONSTANTS;
        counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        for (constant, _) in counts.into_iter().take(MAX_CONSTANTS) {
            let same = || arguments.iter().copied().filter(|it| it.sort == sort && it.value == constant);
            let is_own = sort == Sort::Word || is_few || stretches(same()) >= FEWEST_STRETCHES;
            let text = same().next().and_then(Argument::written).filter(|_| is_own);
            sources.extend(text.map(|text| Source {
                text,
                sort,
                constant,
                feature: None,
                handicap: 0.005,
                is_strict: false,
            }));
        }
    }
    sources
}

/// The few words that a parameter is ever given, the commonest first, each with its spelling. Empty if there are many.
fn choices(all: &[Argument]) -> Vec<(f32, String)> {
    let words = || all.iter().filter(|it| it.sort == Sort::Word);
    let mut counts = Some(tally(words().map(|it| it.value))).filter(|it| it.len() <= MAX_SOURCES).unwrap_or_default();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    counts.into_iter().filter_map(|(word, _)| Some((word, words().find(|it| it.value == word)?.written()?))).collect()
}

/// A sensor as a parameter's value. A word that the teacher sensed but never gave is not copied, since the game may refuse it.
fn copied(feature: &Feature, choices: &[(f32, String)]) -> String {
    let is_stray = |sensed: &f32| !sensed.is_nan() && choices.iter().all(|(word, _)| word != sensed);
    if feature.sort != Sort::Word || choices.len() < 2 || !feature.values.iter().any(is_stray) {
        return feature.text.clone();
    }
    // The checker refuses a comparison with a word that the sensor cannot be.
    let words: Vec<_> =
        choices.iter().filter(|(word, _)| feature.values.contains(word)).map(|(_, text)| &**text).collect();
    format!("if({0} in [{1}], {0}, {2})", feature.text, words.join(", "), choices[0].1)
}

fn sensors<'a>(
    name: &str,
    arguments: &[&Argument],
    choices: &[(f32, String)],
    language: &'a Language,
) -> Vec<Source<'a>> {
    let mut sources = Vec::new();
    let is_value =
        |it: &&Feature| matches!(it.role, Role::Sensed | Role::Kept | Role::Derived) && it.sort != Sort::Object;
    let has_namesake = language.features.list.iter().any(|it| last_step(&it.text) == name);
    for feature in language.features.list.iter().filter(is_value) {
        let field = last_step(&feature.text);
        // The field that a parameter is named for is likelier than a constant, even if it never changed.
        let is_namesake = field == name || field == "id" && name == "target";
        let handicap = if is_namesake { 0.003 } else { 0.018 } + if feature.role == Role::Sensed { 0.0 } else { 0.004 };
        let sort = feature.sort;
        let is_strict = has_namesake && field != name;
        let source =
            |text, constant, handicap| Source { text, sort, constant, feature: Some(feature), handicap, is_strict };
        // One value in common, such as 0, is a coincidence.
        let copies = || tally(arguments.iter().filter(|it| feature.values[it.tick] == it.value).map(|it| it.value));
        if is_strict && sort == Sort::Number && field != "id" && copies().len() < 2 {
            continue;
        }
        sources.push(source(copied(feature, choices), 0.0, handicap));
        if feature.sort == Sort::Number && field == name {
            let offset = |it: &Argument| ((it.value - feature.values[it.tick]) * 1e3).round() / 1e3;
            let usual = tally(arguments.iter().map(|it| offset(it))).into_iter().max_by_key(|&(_, count)| count);
            let is_steady = |&(usual, count): &(f32, usize)| {
                let values = tally(arguments.iter().filter(|it| offset(it) == usual).map(|it| it.value));
                usual != 0.0 && usual.is_finite() && 4 * count > arguments.len() && values.len() > 2
            };
            if let Some((offset, _)) = usual.filter(is_steady) {
                let text = format!("{} {} {}", feature.text, if offset < 0.0 { '-' } else { '+' }, offset.abs());
                sources.push(source(text, offset, handicap + 0.01));
            }
        }
    }
    sources
}

/// The few sources that together come closest to the arguments, the most useful first.
fn choose<'a>(mut sources: Vec<&'a Source<'a>>, arguments: &[&Argument], scale: f32) -> Vec<&'a Source<'a>> {
    let arguments = &thinned(arguments)[..];
    let mut chosen = Vec::new();
    let mut misses = vec![1.0; arguments.len()];
    while chosen.len() < MAX_SOURCES {
        let gain = |source: &&Source| {
            let gains = arguments.iter().zip(&misses).map(|(it, old)| old - source.miss(it, scale) - source.handicap);
            gains.map(|gain: f32| gain.max(0.0)).sum::<f32>()
        };
        let gains: Vec<_> = sources.par_iter().map(gain).collect();
        let least = if chosen.is_empty() { 0.0 } else { (LEAST_SHARE * arguments.len() as f32).max(1.5) };
        let best = (0..gains.len()).rev().max_by(|&one, &other| gains[one].total_cmp(&gains[other]));
        let Some(best) = best.filter(|&best| gains[best] > least) else { break };
        let source = sources.remove(best);
        for (miss, it) in misses.iter_mut().zip(arguments) {
            *miss = source.miss(it, scale).min(*miss);
        }
        chosen.push(source);
    }
    chosen
}

impl Value {
    pub(super) fn loss(&self) -> f32 {
        self.errors + self.price
    }

    fn owners(&self) -> impl Iterator<Item = &str> {
        self.cases.iter().map(|(_, text)| text).chain([&self.otherwise]).map(|text| owner(text))
    }
}

/// The object whose field a source is, or else the source itself.
fn owner(source: &str) -> &str {
    source.split_once('.').filter(|_| source.starts_with(char::is_alphabetic)).map_or(source, |(owner, _)| owner)
}

/// Explains some of `all` the arguments of a parameter.
/// `earlier` is another parameter's value, whose cases may well be this one's too, as those of `x` are for `y`.
/// Returns `None` if no value can be written.
pub(super) fn explain(
    name: &str,
    all: &[Argument],
    arguments: &[&Argument],
    earlier: Option<&Value>,
    language: &Language,
) -> Option<Value> {
    let sample = thinned(arguments);
    let scale = scale(name, &sample, language);
    let constants = constants(arguments, all);
    let sensors = sensors(name, &sample, &choices(all), language);
    let sources: Vec<_> = constants.iter().chain(&sensors).collect();
    let chosen = choose(sources.clone(), arguments, scale);
    let copies = chosen.iter().any(|source| source.feature.is_some());
    let mut best = decide(chosen, arguments, scale, language);
    // A sensor that echoes the last command is often right, and explains nothing.
    let is_listed = |it: &&Argument| constants.iter().any(|source| source.miss(it, scale) == 0.0);
    if copies && constants.len() <= MAX_SOURCES && arguments.iter().all(is_listed) {
        let plain = decide(choose(constants.iter().collect(), arguments, scale), arguments, scale, language);
        best = plain.filter(|plain| best.as_ref().is_none_or(|best| plain.loss() < 1.5 * best.loss())).or(best);
    }
    let borrowed = earlier.and_then(|earlier| follow(earlier, &sources, arguments, scale));
    let is_good = |it: &Value| {
        // The coordinates of one place had better come from one thing, even if a mixture is a little nearer.
        let is_akin = earlier.is_some_and(|earlier| earlier.owners().eq(it.owners()));
        let margin = if is_akin { 0.25 } else { 0.05 } * arguments.len() as f32;
        let is_needed = |best: &Value| is_akin || !it.cases.is_empty() && !best.cases.is_empty();
        best.as_ref().is_none_or(|best| is_needed(best) && it.errors <= best.loss() + margin)
    };
    let value = borrowed.filter(is_good).or(best).or_else(|| middle(arguments))?;
    // A constant that cannot be written must not be replaced by whatever now and then equals it.
    let unwritable = arguments.iter().filter(|it| it.written().is_none()).count();
    Some(value).filter(|value| 2 * unwritable <= arguments.len() || 2.0 * value.errors <= arguments.len() as f32)
}

fn thinned<'a>(arguments: &[&'a Argument]) -> Vec<&'a Argument> {
    arguments.iter().copied().step_by(arguments.len().div_ceil(MAX_TRIED).max(1)).collect()
}

/// The median, for a number that nothing explains.
fn middle(arguments: &[&Argument]) -> Option<Value> {
    let mut numbers: Vec<_> = arguments.iter().filter(|it| it.sort == Sort::Number).collect();
    numbers.sort_by(|one, other| one.value.total_cmp(&other.value));
    let otherwise = numbers.get(numbers.len() / 2)?.written()?;
    Some(Value { cases: Vec::new(), otherwise, errors: arguments.len() as f32, price: 0.0 })
}

/// The best source for each of another value's cases.
fn follow(earlier: &Value, sources: &[&Source], arguments: &[&Argument], scale: f32) -> Option<Value> {
    let mut rest = arguments.to_vec();
    let mut cases = Vec::new();
    let mut errors = 0.0;
    let mut explain = |taken: &[&Argument], like: &str| {
        // Of equals, the first is chosen.
        let mut sources = sources.to_vec();
        sources.sort_by_key(|source| owner(&source.text) != owner(like));
        let source = *choose(sources, taken, scale).first()?;
        errors += taken.iter().map(|it| source.miss(it, scale)).sum::<f32>();
        Some(source.text.clone())
    };
    for (condition, text) in &earlier.cases {
        let taken: Vec<_> = rest.extract_if(.., |it| condition.holds.has(it.tick)).collect();
        cases.push((condition.clone(), explain(&taken, text)?));
    }
    let otherwise = explain(&rest, &earlier.otherwise)?;
    while cases.pop_if(|(_, text)| *text == otherwise).is_some() {}
    Some(Value { cases, otherwise, errors, price: 0.0 })
}

/// Finds when each of some sources applies.
fn decide(mut chosen: Vec<&Source>, arguments: &[&Argument], scale: f32, language: &Language) -> Option<Value> {
    let mut rest = arguments.to_vec();
    let mut cases = Vec::new();
    let mut errors = 0.0;
    let mut price = 0.0;
    // The rarest is an exception to all the others, and so on up to the commonest.
    while let Some(source) = chosen.pop() {
        let missed = |arguments: &[&Argument]| arguments.iter().map(|it| source.miss(it, scale)).sum::<f32>();
        if chosen.is_empty() {
            return Some(Value { cases, errors: errors + missed(&rest), otherwise: source.text.clone(), price });
        }
        let lead = |it: &Argument| {
            chosen.iter().map(|other| other.miss(it, scale)).fold(1.0, f32::min) - source.miss(it, scale)
        };
        let side = |sign: f32| {
            Ticks::listed(language.features.length, rest.iter().filter(|it| sign * lead(it) > 0.05).map(|it| it.tick))
        };
        let examples = Examples::new(&side(1.0), &side(-1.0));
        let condition = language.induce(&examples);
        if condition.is_always() {
            return Some(Value { cases, errors: errors + missed(&rest), otherwise: source.text.clone(), price });
        } else if !condition.is_never() {
            let taken: Vec<_> = rest.extract_if(.., |it| condition.holds.has(it.tick)).collect();
            errors += missed(&taken);
            price += examples.price * condition.length;
            cases.push((condition, source.text.clone()));
        }
    }
    None
}
