//! Lowers a file's `brain`, and the weights that it may move.

use tercel_engine::program::{BrainSpec, TunableWeight};
use tercel_text::{Location, Text, closest};

use super::scope::Scope;
use crate::operators::read::{
    brain::Bounds,
    hierarchy::Node,
    syntax::{Expression, Form},
    tokens::{Checked, error_at},
};

/// Past this, the room between two bounds could overflow.
const HEAVIEST: f64 = 1e100;

/// The weight that the brain gives an operator or, where the host has no brain, the one that shipped.
pub(super) fn learned_weight(operator: &str, shipped: Expression) -> Expression {
    let form = |form| Expression::new(form, Location::default());
    let learned = form(Form::Field(Box::new(form(Form::Name(BrainSpec::ATTRIBUTE.into()))), operator.into()));
    form(Form::Call("if".into(), vec![form(Form::Call("known".into(), vec![learned.clone()])), learned, shipped]))
}

/// `None` if no weight may move.
pub(super) fn brain_spec(scope: &mut Scope, nodes: &[Node]) -> Option<BrainSpec> {
    let (brain, mut brain_spec) = (&scope.design.brain, BrainSpec::default());
    brain_spec.name = brain.name.as_deref().unwrap_or(scope.surroundings.name).into();
    for (name, bounds) in &brain.weights.0 {
        let tunable = tunable(scope, nodes, name, bounds);
        brain_spec.tunables.extend(scope.faults.note(tunable));
    }
    let mut setting = |text: &Option<Text>, field: &str, rule: &str, is_sound: fn(f64) -> bool| {
        let text = text.as_ref()?;
        let number = scope.constant(text).and_then(|it| match it.number().filter(|&number| is_sound(number)) {
            Some(number) => Ok(number),
            None => error_at(text.at, format!("a brain's `{field}` is {rule}")),
        });
        scope.faults.note(number)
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

fn tunable(scope: &mut Scope, nodes: &[Node], name: &Text, Bounds(lowest, highest): &Bounds) -> Checked<TunableWeight> {
    let top = nodes[0].children.iter().map(|&child| &nodes[child]);
    let weights = top.filter_map(|node| Some((&*node.name, node.operator.motive.as_ref()?.terms.last()?)));
    let Some((_, own)) = weights.clone().find(|(own, _)| *own == name.text) else {
        let hint = closest(name, weights.map(|(name, _)| name));
        return error_at(name.at, format!("there is no directive or card `{}`{hint}", name.text));
    };
    let mut number = |text: &Text| scope.constant(text).ok()?.number().filter(|number| number.abs() <= HEAVIEST);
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
