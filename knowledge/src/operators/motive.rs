//! What directives and cards add to an operator: an argument from a queue, and a rank.

use tercel_text::{Location, Named, Text, closest};

use super::{
    brain::learned_weight,
    compiler::{Compiler, Conditions, Mode},
    design::{Definition, Design},
    file::{Operator, listed},
    selection::BLOCK,
    syntax::{Binder, Expression, Form, Parser, parse},
    tokens::{Checked, error_at},
};

/// How many records a queue holds, unless a file says otherwise.
const USUAL_CAPACITY: &str = "16";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Notation {
    Directive,
    Unconditional,
    /// A directive for the commander slot.
    Order,
    Card,
}

#[derive(Clone)]
pub(super) struct Motive {
    pub(super) notation: Notation,
    /// The goal type, the order or the card.
    pub(super) source: Text,
    /// The rank is their sum, less the decay for each unit of the argument's age.
    pub(super) terms: Vec<Text>,
    pub(super) decay: Option<Text>,
}

impl Motive {
    /// What the notation calls the operator that it is like.
    pub(super) fn model_noun(&self) -> &'static str {
        if self.notation == Notation::Card { "script" } else { "response" }
    }

    /// A want whose script is done is not taken up again.
    pub(super) fn complete(&self, operator: &mut Operator) {
        if self.notation == Notation::Card {
            operator.on_done.get_or_insert_default().0.push(Text::new("settle want", Location::default()));
        }
    }
}

impl Design {
    /// The definition of a queue, if it is new or gets another capacity.
    pub(super) fn queue(&self, name: &str, capacity: Option<Text>) -> Option<(Text, Definition)> {
        let usual = || self.definitions.index(name).is_none().then(|| Text::new(USUAL_CAPACITY, Location::default()));
        capacity.or_else(usual).map(|capacity| (Text::new(name, capacity.at), Definition::Queue(capacity)))
    }

    pub(super) fn top(&mut self, newcomer: &Text) -> Checked<&mut Named<Operator>> {
        if self.root.priority.is_some() {
            return error_at(
                newcomer.at,
                "directives and cards are chosen by rank, so the top operators go under `operators`",
            );
        }
        Ok(self.root.operators.get_or_insert_default())
    }

    /// Adds a top operator, in place of an imported directive or card of that name.
    pub(super) fn motivate(&mut self, name: Text, model: Text, motive: Motive) -> Checked<()> {
        let is_own = self.motivated.contains(&name.text);
        self.motivated.push(name.text.clone());
        let top = self.top(&name)?;
        let is_imported = |&index: &usize| top.0[index].1.motive.is_some() && !is_own;
        let entry = (name, Operator { like: Some(model), motive: Some(Box::new(motive)), ..Operator::default() });
        match top.index(&entry.0).filter(is_imported) {
            Some(index) => top.0[index] = entry,
            None => top.0.push(entry),
        }
        Ok(())
    }
}

impl Compiler<'_> {
    /// An operator's arguments, with its motive's first.
    pub(super) fn binders(&self, operator: &Operator) -> Checked<Vec<Binder>> {
        let own = listed(&operator.each).iter().map(|text| parse(text, |parser| parser.binder(true)));
        let motive = operator.motive.as_deref().filter(|motive| motive.notation != Notation::Unconditional);
        motive.map(|motive| self.binder_of(motive)).into_iter().chain(own).collect()
    }

    fn binder_of(&self, Motive { notation, source, .. }: &Motive) -> Checked<Binder> {
        let binder = |text: &str| parse(&Text::new(text, Location::default()), |parser| parser.binder(true));
        let definitions = &self.design.definitions;
        let mut binder = match notation {
            Notation::Order => {
                let mut binder = binder("goal in order")?;
                let name = Form::Field(Box::new(Expression::new(Form::Name("goal".into()), source.at)), "name".into());
                let [name, wanted] =
                    [name, Form::Constant(source.text.as_str().into())].map(|form| Expression::new(form, source.at));
                binder.filter =
                    Some(Expression { phrase: Some(source.clone()), ..Expression::binary("==", name, wanted) });
                return Ok(binder);
            }
            Notation::Card => binder("want in it")?,
            _ if matches!(definitions.get(source), Some(Definition::Goal(..))) => binder("goal in it")?,
            _ => {
                let types =
                    definitions.0.iter().filter(|(_, it)| matches!(it, Definition::Goal(..))).map(|(name, _)| &**name);
                return error_at(
                    source.at,
                    format!(
                        "there is no goal type `{}`{}",
                        source.text,
                        closest(source, types.chain(["unconditional"]))
                    ),
                );
            }
        };
        binder.set =
            Expression { phrase: Some(source.clone()), ..Expression::new(Form::Name(source.text.clone()), source.at) };
        Ok(binder)
    }

    /// Ranks an operator by its motive. At zero or less it is no candidate.
    pub(super) fn rank_by_motive(&mut self, index: usize, motive: &Motive) -> Checked<()> {
        let mut terms = motive.terms.iter().map(|term| parse(term, Parser::expression)).collect::<Checked<Vec<_>>>()?;
        let name = &self.nodes[index].name;
        let is_learned = self.design.brain.weights.index(name).is_some();
        if let Some(shipped) = terms.pop_if(|_| is_learned) {
            terms.push(learned_weight(name, shipped));
        }
        let at = motive.terms.last().map_or(Location::default(), |term| term.at).or(self.subject.1);
        let sum = terms.into_iter().reduce(|sum, term| Expression::binary("+", sum, term));
        let Some(mut rank) = sum else { return Ok(()) };
        if let Some(text) = &motive.decay {
            let decay = parse(text, Parser::expression)?;
            let is_none = self.constant(text).is_ok_and(|decay| decay.number() == Some(0.0));
            if !is_none && motive.notation == Notation::Unconditional {
                return error_at(text.at, "an unconditional directive has no goal to grow old, so its decay is 0");
            } else if !is_none {
                let age = parse(&Text::new("goal.age", Location::default()), Parser::expression)?;
                rank = Expression::binary("-", rank, Expression::binary("*", decay, age));
            }
        }
        let (argument, meaning) = match (motive.notation == Notation::Card, is_learned) {
            (true, false) => ("want", "its card's priority"),
            (true, true) => ("want", "its card's learned priority"),
            (false, false) => ("goal", "its directive's weight"),
            (false, true) => ("goal", "its directive's learned weight"),
        };
        if matches!(motive.notation, Notation::Card | Notation::Directive) {
            self.plain(
                "settled",
                Mode::Elaboration,
                &self.option(index),
                &format!("(<o> ^{argument}.settled yes)"),
                BLOCK,
            );
            self.document(&format!("its {argument} has been met"), Location::default());
        }
        self.utility(index, ":rank", &rank, Conditions::default(), Some(&format!("{meaning} is not above 0")))?;
        self.document(meaning, at);
        Ok(())
    }
}
