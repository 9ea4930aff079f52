//! What an operator file defines, and the parts of an agent's state that working memory does not show.

use super::reason_about;
use crate::{
    blackboard::Stage,
    compile::{
        KnowledgeBase,
        operators::code::{self, DefinitionKind, Node, Op},
    },
    cycle::OperatorView,
    explain::Reason,
    program::{Position, operators::Group},
};

/// A name that an operator file defines. Its value is under the top state's `^known`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Definition {
    /// The name.
    pub name: String,
    /// The field of the file that it is in, such as `facts` or `timers`.
    pub field: &'static str,
    /// Where the author defined it.
    pub position: Position,
    /// For a fact, the author's expression.
    pub words: Option<String>,
}

impl KnowledgeBase {
    /// What its operator file defines. Soar rules define nothing.
    pub fn definitions(&self) -> Vec<Definition> {
        let Some(code) = &self.0.operators else { return Vec::new() };
        let describe = |(name, definition): (&String, &code::Definition)| {
            let field = match definition.kind {
                DefinitionKind::Parameter => "parameters",
                DefinitionKind::Fact => "facts",
                DefinitionKind::Provided(..) => "provided",
                DefinitionKind::Variable(cell) if code.features.meters.iter().any(|it| it.cell == cell) => "meters",
                DefinitionKind::Variable(_) => "variables",
                DefinitionKind::Timer(_) => "timers",
                DefinitionKind::Memory(..) => "memories",
                DefinitionKind::Event(..) => "events",
                DefinitionKind::Trait(_) => "traits",
                DefinitionKind::Team(_) => "team",
                DefinitionKind::Pool(_) => "pools",
            };
            let value = match definition.value.op {
                Op::Fact(fact) => &code.facts[fact as usize].value,
                _ => &definition.value,
            };
            let phrase = value.phrase.filter(|_| definition.kind == DefinitionKind::Fact);
            let words = phrase.map(|phrase| code.phrases[phrase as usize].0.to_string());
            Definition { name: name.clone(), field, position: definition.position.clone(), words }
        };
        code.definitions.iter().map(describe).collect()
    }
}

pub(in crate::explain) fn timers(view: OperatorView<'_>) -> Vec<(&str, f64)> {
    let (code, blackboard) = (view.code(), view.blackboard);
    let running = code.definitions.iter().filter_map(|(name, definition)| {
        let DefinitionKind::Timer(cell) = definition.kind else { return None };
        let left = blackboard.state(code, cell).as_float()? - blackboard.now;
        (left > 0.0).then_some((name.as_str(), left))
    });
    running.collect()
}

pub(in crate::explain) fn plans_and_locals(view: OperatorView<'_>) -> Vec<Reason> {
    let has_any = |node: &Node| node.group == Group::Plan || !node.details.locals.is_empty();
    let runs = view.blackboard.runs.iter().enumerate();
    let runs: Vec<_> =
        runs.filter(|(_, it)| it.stage == Stage::Started && has_any(view.code().node(it.node))).collect();
    if runs.is_empty() {
        return Vec::new();
    }
    reason_about(view, |reasoner| {
        let accounts = runs.into_iter().map(|(run, it)| {
            let node = view.code().node(it.node);
            reasoner.evaluator.enter(Some(run));
            let mut because = reasoner.locals(node, run);
            because.extend((node.group == Group::Plan).then(|| reasoner.plan(run)));
            Reason::new(&node.path).at(&node.position).because(because)
        });
        accounts.filter(|account| !account.because.is_empty()).collect()
    })
}
