//! Induces a condition from examples, by sequential covering: it grows one conjunction at a time by information gain,
//! prunes what does not pay its price, and then revises each conjunction in the light of the others.

use rayon::prelude::*;

use super::{
    examples::{Examples, Sample},
    literals::{Block, Language, Literal, Test},
    ticks::Ticks,
};

/// The most tests in one conjunction.
const MAX_CONJUNCTION: usize = 5;
/// The most tests in all. No more fit in one expression of the language.
const MAX_LITERALS: usize = 14;
/// How many of the best tests have their thresholds tuned before one is chosen.
const SHORTLIST: usize = 8;
/// How many words of each side of the examples the tests are ranked on.
const ROUGH_WORDS: usize = 96;
/// The first conjunctions count a false alarm this many times, or else a loose one would hide several exact ones.
const FALSE_ALARM_WEIGHT: f32 = 4.0;
/// A condition whose loss is less than this share of the baseline needs no further proof.
const NEARLY_EXACT: f32 = 0.05;
/// The multiples of a test's price that are tried, and how many parts the play is cut into to try them.
const PRICE_FACTORS: [f32; 3] = [1.0, 2.0, 4.0];
const PARTS: usize = 24;
/// A multiple at which no test is worth its price, and sums of prices are still finite.
const PROHIBITIVE: f32 = 1e19;

type Conjunction = Vec<Literal>;

/// Any of some conjunctions. With none it never holds, and with an empty one it always does.
#[derive(Clone)]
pub(super) struct Condition {
    rules: Vec<Conjunction>,
    pub(super) holds: Ticks,
    /// The sum of its tests' costs.
    pub(super) length: f32,
}

#[derive(Clone, Copy, PartialEq)]
enum Effort {
    /// Enough to tell how hard the examples are.
    Sketch,
    Full,
}

impl Condition {
    pub(super) fn is_never(&self) -> bool {
        self.rules.is_empty()
    }

    pub(super) fn is_always(&self) -> bool {
        self.rules.iter().any(Vec::is_empty)
    }

    /// Its errors and the price of its tests.
    pub(super) fn loss(&self, examples: &Examples) -> f32 {
        examples.errors(&self.holds) + examples.price * self.length
    }

    /// Each conjunction's words.
    pub(super) fn written(&self, language: &Language) -> Vec<String> {
        let words = |rule: &Conjunction| rule.iter().map(|it| language.written(it)).collect::<Vec<_>>().join(" and ");
        self.rules.iter().map(words).collect()
    }
}

impl Language {
    /// The best condition that also holds up on examples that it was not fitted to.
    pub(super) fn induce(&self, examples: &Examples) -> Condition {
        let found = self.search(examples, Effort::Full);
        if found.length == 0.0 || found.loss(examples) < NEARLY_EXACT * examples.baseline() {
            return found;
        }
        // A few examples cannot be halved, and have only their exactness to speak for them.
        if examples.errors(&found.holds) < 1e-3 * examples.baseline() && found.rules.len() == 1 && found.length < 4.0 {
            return found;
        }
        // Among thousands of tests some fit by chance. Each half of the play judges what the other half teaches.
        let length = self.features.length;
        let part = self.features.length.div_ceil(PARTS);
        let half = Ticks::listed(length, (0..length).filter(|tick| (tick / part).is_multiple_of(2)));
        let halves = [examples.among(&half), examples.apart_from(&half)];
        let errors = |markup: f32| {
            let taught = |own: &Examples| Examples { price: own.price * markup * 0.5f32.sqrt(), ..own.clone() };
            let judged = |own: usize| halves[1 - own].errors(&self.search(&taught(&halves[own]), Effort::Sketch).holds);
            judged(0) + judged(1)
        };
        let trials = PRICE_FACTORS.map(|markup| (markup, errors(markup)));
        let fewest = trials.iter().map(|&(_, errors)| errors).fold(f32::INFINITY, f32::min);
        let simplest = trials.into_iter().rfind(|&(_, errors)| errors <= fewest + 0.01 * examples.baseline());
        match simplest.filter(|_| fewest < 0.8 * examples.baseline()).map_or(PROHIBITIVE, |(markup, _)| markup) {
            1.0 => found,
            markup => self.search(&Examples { price: examples.price * markup, ..examples.clone() }, Effort::Full),
        }
    }

    /// A short condition that fits well, where there are too few examples to prove any.
    pub(super) fn best_guess(&self, examples: &Examples) -> Option<Condition> {
        let found = self.search(&Examples { price: 1.5 * examples.price, ..examples.clone() }, Effort::Full);
        (found.loss(examples) < 0.7 * examples.baseline()).then_some(found)
    }

    /// How hard some examples are to tell apart: from 0, to 1 if no condition does better than always or never.
    pub(super) fn difficulty(&self, examples: &Examples) -> f32 {
        let baseline = examples.baseline();
        if baseline == 0.0 { 0.0 } else { self.search(examples, Effort::Sketch).loss(examples) / baseline }
    }

    /// The condition that never holds.
    pub(super) fn never(&self) -> Condition {
        Condition { rules: Vec::new(), holds: self.always.emptied(), length: 0.0 }
    }

    fn search(&self, examples: &Examples, effort: Effort) -> Condition {
        let mut rules = Vec::new();
        self.cover(&mut rules, examples, FALSE_ALARM_WEIGHT, effort);
        for _ in 0..if effort == Effort::Full { 2 } else { 1 } {
            self.revise(&mut rules, examples, effort);
            self.cover(&mut rules, examples, 1.0, effort);
        }
        let condition = |rules: Vec<Conjunction>| Condition {
            holds: self.any(rules.iter()),
            length: rules.iter().flatten().map(|literal| self.cost(literal)).sum(),
            rules,
        };
        let found = condition(rules);
        let always = condition(vec![Vec::new()]);
        if examples.positive.total() > 0.0 && always.loss(examples) <= found.loss(examples) { always } else { found }
    }

    fn all<'a>(&self, literals: impl IntoIterator<Item = &'a Literal>) -> Ticks {
        literals.into_iter().fold(self.always.clone(), |ticks, literal| ticks.and(&literal.holds))
    }

    fn any<'a>(&self, rules: impl Iterator<Item = &'a Conjunction>) -> Ticks {
        rules.fold(self.always.emptied(), |ticks, rule| ticks.or(&self.all(rule)))
    }

    /// The errors that a conjunction saves, less its price.
    fn worth(&self, rule: &[Literal], examples: &Examples, caution: f32) -> f32 {
        let holds = self.all(rule);
        let length = rule.iter().map(|literal| self.cost(literal)).sum::<f32>();
        examples.positive.within(&holds) - caution * examples.negative.within(&holds) - examples.price * length
    }

    fn cover(&self, rules: &mut Vec<Conjunction>, examples: &Examples, caution: f32, effort: Effort) {
        loop {
            let rest = examples.apart_from(&self.any(rules.iter()));
            let room = room(rules.iter());
            match self.discover(&rest, caution, room, effort) {
                Some(rule) if self.worth(&rule, &rest, caution) > 0.0 => rules.push(rule),
                _ => return,
            }
        }
    }

    /// Tunes, replaces or drops each conjunction, on the examples that the others leave.
    fn revise(&self, rules: &mut Vec<Conjunction>, examples: &Examples, effort: Effort) {
        for place in (0..rules.len()).rev() {
            let old = rules.remove(place);
            let rest = examples.apart_from(&self.any(rules.iter()));
            let room = room(rules.iter());
            let mut rivals = vec![self.polish(old, &rest, 1.0)];
            if effort == Effort::Full {
                for dropped in 0..=rivals[0].len() {
                    let kept = rivals[0].iter().enumerate().filter(|it| it.0 != dropped).map(|it| it.1.clone());
                    rivals.push(self.grow(kept.collect(), &rest, 1.0, room));
                }
                rivals.extend(self.discover(&rest, 1.0, room, Effort::Sketch));
            }
            if let Some(best) = self.best(rivals, &rest, 1.0).filter(|rule| self.worth(rule, &rest, 1.0) > 0.0) {
                rules.insert(place, best);
            }
        }
    }

    fn best(&self, rules: Vec<Conjunction>, examples: &Examples, caution: f32) -> Option<Conjunction> {
        let valued = rules.into_iter().map(|rule| (self.worth(&rule, examples, caution), rule));
        valued.rev().max_by(|one, other| one.0.total_cmp(&other.0)).map(|(_, rule)| rule)
    }

    /// The best conjunction from a few first tests.
    fn discover(&self, examples: &Examples, caution: f32, room: usize, effort: Effort) -> Option<Conjunction> {
        if room == 0 || examples.positive.total() <= examples.price {
            return None;
        } else if examples.negative.total() == 0.0 {
            return Some(Vec::new());
        }
        let firsts = self.informative(examples).into_iter().take(if effort == Effort::Full { 3 } else { 1 });
        self.best(firsts.map(|first| self.grow(vec![first], examples, caution, room)).collect(), examples, caution)
    }

    fn grow(&self, mut rule: Conjunction, examples: &Examples, caution: f32, room: usize) -> Conjunction {
        while rule.len() < room {
            let covered = examples.among(&self.all(&rule));
            if caution * covered.negative.total() <= examples.price {
                break;
            }
            let Some(next) = self.informative(&covered).into_iter().next() else { break };
            rule.push(next);
        }
        self.polish(rule, examples, caution)
    }

    /// Drops the tests that do not pay, and moves the thresholds of the rest.
    fn polish(&self, mut rule: Conjunction, examples: &Examples, caution: f32) -> Conjunction {
        let lacking = |rule: &Conjunction, place: usize| [&rule[..place], &rule[place + 1..]].concat();
        for _ in 0..2 {
            while let Some(shorter) =
                self.best((0..rule.len()).map(|it| lacking(&rule, it)).collect(), examples, caution)
                && self.worth(&shorter, examples, caution) >= self.worth(&rule, examples, caution)
            {
                rule = shorter;
            }
            for place in 0..rule.len() {
                let covered = examples.among(&self.all(&lacking(&rule, place)));
                let Literal { feature, test, is_negated, .. } = rule[place];
                rule[place] = self.tune((feature, test, is_negated), &covered, |right, wrong| right - caution * wrong);
            }
        }
        rule
    }

    /// The tests that tell most about some examples, best first, each of another feature.
    fn informative(&self, examples: &Examples) -> Vec<Literal> {
        // All are ranked on a part of the examples, and only the best are weighed on the whole.
        let rough = [&examples.positive, &examples.negative].map(|sample| sample.thinned(ROUGH_WORDS));
        let totals = rough.each_ref().map(Sample::total);
        let judge = |block: &Block| {
            let [rights, wrongs] = rough.each_ref().map(|sample| sample.within_each(block));
            let judge = |(&(feature, test), (right, wrong)): (&(usize, Test), (f32, f32))| {
                let plain = gain(totals, right, wrong);
                let negated = gain(totals, totals[0] - right, totals[1] - wrong);
                (self.discounted(plain.max(negated), feature), feature, test, negated > plain)
            };
            block.tests.iter().zip(rights.into_iter().zip(wrongs)).map(judge).collect::<Vec<_>>()
        };
        let mut ranking: Vec<_> = self.blocks.par_iter().flat_map_iter(judge).collect();
        let best = ranking.iter().map(|it| it.0).fold(0.0, f32::max);
        ranking.retain(|it| it.0 > 0.5 * best && it.0 > 1e-4 * totals[0]);
        ranking.sort_by(|one, other| other.0.total_cmp(&one.0));
        let totals = [examples.positive.total(), examples.negative.total()];
        let mut shortlist: Vec<(f32, Literal)> = Vec::new();
        for (_, feature, test, is_negated) in ranking {
            if shortlist.len() == SHORTLIST {
                break;
            } else if shortlist.iter().all(|(_, other)| other.feature != feature) {
                let tuned = self.tune((feature, test, is_negated), examples, |right, wrong| gain(totals, right, wrong));
                let gain = gain(totals, examples.positive.within(&tuned.holds), examples.negative.within(&tuned.holds));
                shortlist.push((self.discounted(gain, feature), tuned));
            }
        }
        shortlist.sort_by(|one, other| other.0.total_cmp(&one.0));
        shortlist.into_iter().map(|(_, literal)| literal).collect()
    }

    fn discounted(&self, gain: f32, feature: usize) -> f32 {
        gain / self.features.list[feature].cost.sqrt().sqrt()
    }

    /// Gives a test the threshold that scores best, given the weights that it would pass rightly and wrongly.
    fn tune(
        &self,
        (feature, test, is_negated): (usize, Test, bool),
        examples: &Examples,
        score: impl Fn(f32, f32) -> f32,
    ) -> Literal {
        let thresholds = &self.thresholds[feature];
        let values = &self.features.list[feature].values;
        let is_below = match test {
            Test::Below(_) => true,
            Test::AtLeast(_) => false,
            _ => return self.literal(feature, test, is_negated),
        };
        let passed = [&examples.positive, &examples.negative].map(|sample| {
            let mut bins = vec![0.0; thresholds.len() + 1];
            for (tick, weight) in sample.iter().filter(|&(tick, _)| !values[tick].is_nan()) {
                bins[thresholds.partition_point(|&threshold| threshold <= values[tick])] += weight;
            }
            let known = bins.iter().sum::<f32>();
            let total = sample.total();
            let mut below = 0.0;
            let pass = |weight: &f32| {
                below += weight;
                let passed = if is_below { below } else { known - below };
                if is_negated { total - passed } else { passed }
            };
            bins[..thresholds.len()].iter().map(pass).collect::<Vec<_>>()
        });
        let scores: Vec<_> = passed[0].iter().zip(&passed[1]).map(|(&right, &wrong)| score(right, wrong)).collect();
        let highest = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        // The middle of those that do equally well leaves the widest margin.
        let best: Vec<_> = (0..scores.len()).filter(|&place| scores[place] == highest).collect();
        let tuned = |&place: &usize| if is_below { Test::Below } else { Test::AtLeast }(thresholds[place]);
        self.literal(feature, best.get(best.len() / 2).map_or(test, tuned), is_negated)
    }
}

/// FOIL's information gain of a test that passes these weights of the positive and negative `totals`.
fn gain([positive, negative]: [f32; 2], right: f32, wrong: f32) -> f32 {
    let lift = right / (right + wrong.max(0.0)) * (positive + negative) / positive;
    if right > 0.0 && lift > 1.0 { right * libm::logf(lift) } else { 0.0 }
}

/// How long a further conjunction may be.
fn room<'a>(rules: impl Iterator<Item = &'a Conjunction>) -> usize {
    MAX_CONJUNCTION.min(MAX_LITERALS.saturating_sub(rules.map(Vec::len).sum()))
}
