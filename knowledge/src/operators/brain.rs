//! Compiles a file's `brain`: which directives' weights and cards' priorities experience may move, and how far.

use serde::Deserialize;
use tercel_engine::program::{BrainSpec, TunableWeight};
use tercel_text::{Location, Named, Text, closest};

use super::{
    compiler::Compiler,
    design::distinct,
    syntax::{Expression, Form},
    tokens::{Checked, error_at},
};

/// Past this, the room between two bounds could overflow.
const HEAVIEST: f64 = 1e100;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Brain {
    name: Option<Text>,
    /// By directive or card, the lowest and the highest.
    pub(super) weights: Named<Bounds>,
    rate: Option<Text>,
    curiosity: Option<Text>,
    recall: Option<Text>,
}

#[derive(Deserialize)]
#[serde(expecting = "bounds: (lowest, highest)")]
pub(super) struct Bounds(Text, Text);

impl Brain {
    /// Takes what an importing file gives. The name is not inherited, since a tailored personality is another one.
    pub(super) fn overlay(&mut self, own: Self) -> Checked<()> {
        distinct(&own.weights)?;
        self.weights.0.retain(|(name, _)| own.weights.index(name).is_none());
        self.weights.0.extend(own.weights.0);
        self.name = own.name;
        self.rate = own.rate.or(self.rate.take());
        self.curiosity = own.curiosity.or(self.curiosity.take());
        self.recall = own.recall.or(self.recall.take());
        Ok(())
    }
}

/// The weight that the brain gives an operator or, where the host has no brain, the one that shipped.
pub(super) fn learned_weight(operator: &str, shipped: Expression) -> Expression {
    let form = |form| Expression::new(form, Location::default());
    let learned = form(Form::Field(Box::new(form(Form::Name(BrainSpec::ATTRIBUTE.into()))), operator.into()));
    form(Form::Call("if".into(), vec![form(Form::Call("known".into(), vec![learned.clone()])), learned, shipped]))
}

impl Compiler<'_> {
    /// `None` if no weight may move. `file` names the personality, unless the brain does.
    pub(super) fn brain_spec(&mut self, file: &str) -> Option<BrainSpec> {
        let (brain, mut brain_spec) = (&self.design.brain, BrainSpec::default());
        brain_spec.name = brain.name.as_deref().unwrap_or(file).into();
        for (name, bounds) in &brain.weights.0 {
            brain_spec.tunables.extend(self.attempt(|this| this.tunable(name, bounds)));
        }
        let mut setting = |text: &Option<Text>, field: &str, rule: &str, is_sound: fn(f64) -> bool| {
            let text = text.as_ref()?;
            self.attempt(|this| match this.constant(text)?.number().filter(|&number| is_sound(number)) {
                Some(number) => Ok(number),
                None => error_at(text.at, format!("a brain's `{field}` is {rule}")),
            })
        };
        let is_share = |number| (0.0..=1.0).contains(&number);
        brain_spec.rate = setting(&brain.rate, "rate", "from 0 to 1", is_share).unwrap_or(brain_spec.rate);
        brain_spec.curiosity =
            setting(&brain.curiosity, "curiosity", "from 0 to 1", is_share).unwrap_or(brain_spec.curiosity);
        let is_ticks = |number: f64| (1.0..=1e6).contains(&number) && number.fract() == 0.0;
        let recall = setting(&brain.recall, "recall", "a whole number of ticks from 1 to 1000000", is_ticks);
        brain_spec.recall = recall.map_or(brain_spec.recall, |ticks| ticks as u32);
        (!brain_spec.tunables.is_empty()).then_some(brain_spec)
    }

    fn tunable(&mut self, name: &Text, Bounds(lowest, highest): &Bounds) -> Checked<TunableWeight> {
        let nodes = self.nodes;
        let top = nodes[0].children.iter().map(|&child| &nodes[child]);
        let weights = top.filter_map(|node| Some((&*node.name, node.operator.motive.as_ref()?.terms.last()?)));
        let Some((_, own)) = weights.clone().find(|(own, _)| *own == name.text) else {
            let hint = closest(name, weights.map(|(name, _)| name));
            return error_at(name.at, format!("there is no directive or card `{}`{hint}", name.text));
        };
        let mut number = |text: &Text| self.constant(text).ok()?.number().filter(|number| number.abs() <= HEAVIEST);
        let Some(shipped) = number(own) else {
            let advice = "only a constant can be learned, so put what varies in a decay or in a deck's priority";
            return error_at(own.at.or(name.at), format!("the brain moves the weight of `{}`; {advice}", name.text));
        };
        let [low, high] = [lowest, highest].map(|bound| match number(bound) {
            Some(number) => Ok(number),
            None => error_at(bound.at.or(name.at), "a bound is a constant number, such as 3 or \"base + 1\""),
        });
        let (low, high) = (low?, high?);
        if !(low..=high).contains(&shipped) {
            let message = format!("`{}` has the weight {shipped}, which is not from {low} to {high}", name.text);
            return error_at(name.at, message);
        }
        Ok(TunableWeight::new(name.text.clone(), shipped, (low, high)))
    }
}
