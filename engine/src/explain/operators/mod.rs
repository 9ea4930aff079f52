//! Explanations for an agent that has operators, in its author's own words.

mod choices;
mod definitions;
mod formulas;
mod names;
mod plans;
mod progress;

pub use self::definitions::Definition;
pub(super) use self::definitions::{plans_and_locals, timers};
use self::formulas::Reasoner;
use super::{Candidate, CandidateStatus, Choice, Reason, explainer::Explainer, fits, rounded};
use crate::{
    blackboard::Stage,
    compile::operators::code::{DefinitionKind, Expr, Node},
    cycle::{Cause, OperatorView, View},
    memory::value_of,
    operators::{Sites, evaluate_on_copy},
    program::operators::Group,
    symbol::Identifier,
};

fn reason_about<T>(view: OperatorView<'_>, work: impl FnOnce(&mut Reasoner) -> T) -> T {
    evaluate_on_copy(view, |evaluator| work(&mut Reasoner::new(evaluator, rules_of(view))))
}

fn rules_of(view: OperatorView<'_>) -> Option<Explainer<'_>> {
    view.companion.map(|companion| Explainer::new(View::new(view.knowledge, &companion.state)))
}

/// Every choice that stands: the operators', from the top down, and then those of Soar rules below and beside them.
pub(super) fn choices(view: OperatorView<'_>) -> Vec<Choice> {
    let runs = view.blackboard.runs.iter().enumerate();
    let owners = runs.filter(|(_, it)| it.stage == Stage::Started && !view.code().node(it.node).children.is_empty());
    let owners = [None].into_iter().chain(owners.map(|(run, _)| Some(run)));
    let mut choices: Vec<_> =
        reason_about(view, |reasoner| owners.map(|owner| reasoner.choice(owner).choice).collect());
    let Some((mut rules, companion)) = rules_of(view).zip(view.companion) else { return choices };
    let (sites, memory) = (Sites { knowledge: view.knowledge, state: &companion.state }, &companion.state.memory);
    let objects =
        memory.objects.all().filter(|&(object, it)| it.references > 0 && sites.key(value_of(object)).is_some());
    let declared: foldhash::HashSet<Identifier> = objects.map(|(_, it)| it.name).collect();
    for mut choice in rules.choices_for(None) {
        choice.candidates.retain(|candidate| !declared.contains(&candidate.identifier));
        let is_told = choices.iter().any(|it| (it.owner, it.is_side_by_side) == (choice.owner, choice.is_side_by_side));
        choices.extend((!is_told && !choice.candidates.is_empty()).then_some(choice));
    }
    choices
}

/// A candidate's account, with the operators above it before its name.
fn full_account(candidate: &Candidate) -> Reason {
    let mut account = candidate.account();
    account.text.insert_str(0, candidate.path.rfind('/').map_or("", |end| &candidate.path[..=end]));
    account
}

/// Why each operator that a path or the end of one fits is selected, or is not.
pub(super) fn why(view: OperatorView<'_>, name: &str) -> Vec<Reason> {
    let (code, choices) = (view.code(), choices(view));
    // A whole path means that operator alone.
    let is_whole = code.paths.contains_key(name);
    let meant = code.nodes[1..].iter().filter(|node| if is_whole { node.path == name } else { fits(&node.path, name) });
    let reasons: Vec<_> = meant.flat_map(|node| verdict(view, &choices, node)).collect();
    match rules_of(view) {
        Some(mut rules) if reasons.is_empty() => rules.verdict(&choices, name, &mut Vec::new()),
        _ => reasons,
    }
}

fn verdict(view: OperatorView<'_>, choices: &[Choice], node: &Node) -> Vec<Reason> {
    let of = |path: &str| Vec::from_iter(choices.iter().flat_map(|it| &it.candidates).filter(|it| it.path == path));
    let mut above = node.lineage[..node.lineage.len() - 1].iter().map(|&above| view.code().node(above));
    if let Some(above) = above.find(|above| of(&above.path).iter().all(|it| it.status != CandidateStatus::Selected)) {
        let text = format!("{} is not a candidate, since {} above it is not selected", node.path, above.path);
        return vec![Reason::new(text).at(&node.position).because(verdict(view, choices, above))];
    }
    let text = format!("{} is not a candidate", node.path);
    let absent = choices.iter().flat_map(|choice| &choice.absent).filter(|absence| absence.text == text).cloned();
    let reasons: Vec<_> = of(&node.path).into_iter().map(full_account).chain(absent).collect();
    if reasons.is_empty() { vec![Reason::new(text + " yet").at(&node.position)] } else { reasons }
}

/// Why a definition has its value, unless Soar rules give it that.
pub(super) fn definition(view: OperatorView<'_>, name: &str) -> Option<Reason> {
    let (place, _, definition) = view.code().definitions.get_full(name)?;
    let is_own = !matches!(definition.kind, DefinitionKind::Provided(..));
    is_own.then(|| reason_about(view, |reasoner| reasoner.definition(place).at(&definition.position)))
}

pub(super) fn events(view: OperatorView<'_>) -> Vec<Reason> {
    reason_about(view, |reasoner| reasoner.events())
}

/// Why a script skips this step.
pub(super) fn skipping(view: OperatorView<'_>, script: usize, step: u32) -> Option<Reason> {
    reason_about(view, |reasoner| {
        reasoner.evaluator.enter(Some(script));
        reasoner.hindrances(step)
    })
}

/// Why a run is about to end.
pub(super) fn ending(view: OperatorView<'_>, run: usize, cause: Cause) -> Reason {
    let (code, it) = (view.code(), &view.blackboard.runs[run]);
    let node = code.node(it.node);
    reason_about(view, |reasoner| {
        reasoner.evaluator.enter(Some(run));
        let label = reasoner.label(node, view.blackboard.arguments(code, it));
        let done = |words: &str| Reason::new(format!("it is done{words}")).at(&node.position);
        let position = |field: Option<&Expr>| {
            field.and_then(|it| it.phrase).map_or(&node.position, |phrase| &code.phrases[phrase as usize].1)
        };
        let because = match cause {
            Cause::Until => {
                let because = node.until.iter().flat_map(|until| reasoner.test(until));
                done(if node.group == Group::Plan { ", by its `achieve`" } else { ", by its `until`" })
                    .at(position(node.until.as_ref()))
                    .because(because)
            }
            Cause::Lasts => {
                let elapsed = Reason::new(format!("it has run for {}", rounded(view.blackboard.now - it.since)));
                done(", by its `lasts`").at(position(node.lasts.as_ref().map(|lasts| &lasts.value))).because([elapsed])
            }
            Cause::Script => done(": its script has ended"),
            Cause::Instant => done(" as soon as it starts"),
            Cause::Completed => done(": Soar rules have completed it"),
            Cause::Answered => done(": the game has completed its command"),
            Cause::Event => done(": the event that it waits for has come"),
            Cause::Succeeded => done(": one of its alternatives has worked"),
            Cause::Failed(failure) => reasoner.failure(run, failure),
            Cause::StepOver => Reason::new("its script has moved on"),
            Cause::Above => Reason::new(format!("{} above it ended", code.node(node.parent).path)),
            Cause::Lost | Cause::Told => {
                let judged = reasoner.choice(view.blackboard.parent(run));
                let own = judged.runs.iter().position(|&own| own == Some(run));
                own.map(|own| judged.choice.candidates[own].account()).unwrap_or_else(|| {
                    reasoner.evaluator.enter(Some(run));
                    let because =
                        node.binders.iter().flat_map(|binder| reasoner.value(&binder.set)).collect::<Vec<_>>();
                    Reason::new("it is no longer a candidate, since an argument has left its set")
                        .at(&node.position)
                        .because(because)
                })
            }
        };
        Reason::new(format!("{}{label} ended", &node.path[..node.path.len() - node.name.len()])).because([because])
    })
}
