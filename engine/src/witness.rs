//! The engine's own listeners, which hear more than an [`Observer`](crate::Observer) may: logs and explanations.

use crate::{
    functions::HostResult,
    lane::Lane,
    symbol::Symbol,
    view::{Decision, View},
};

#[allow(unused_variables)]
pub(crate) trait Witness {
    /// A rule is about to fire.
    fn firing(&mut self, rule: u32) {}

    /// A wave of firings and retractions has reached working memory, and the decisions that it undoes are undone.
    fn waved(&mut self, view: View<'_>) {}

    fn decided(&mut self, decision: Decision<'_>) {}

    fn started(&mut self, lane: &Lane<'_>) {}

    /// An activity has ended.
    fn ended(&mut self) {}

    /// The decision phase is over, whether or not it made a decision.
    fn chose(&mut self, view: View<'_>) {}

    /// Stands between a rule and a host function, which `body` calls.
    fn call(&mut self, function: &str, arguments: &[Symbol<'_>], body: &mut dyn FnMut() -> HostResult) -> HostResult {
        body()
    }
}

/// Two witnesses as one.
pub(crate) struct Both<'a, 'b>(pub(crate) &'a mut dyn Witness, pub(crate) &'b mut dyn Witness);

impl Both<'_, '_> {
    fn tell(&mut self, news: impl Fn(&mut dyn Witness)) {
        news(self.0);
        news(self.1);
    }
}

impl Witness for Both<'_, '_> {
    fn firing(&mut self, rule: u32) {
        self.tell(|it| it.firing(rule));
    }

    fn waved(&mut self, view: View<'_>) {
        self.tell(|it| it.waved(view));
    }

    fn decided(&mut self, decision: Decision<'_>) {
        self.tell(|it| it.decided(decision));
    }

    fn started(&mut self, lane: &Lane<'_>) {
        self.tell(|it| it.started(lane));
    }

    fn ended(&mut self) {
        self.tell(|it| it.ended());
    }

    fn chose(&mut self, view: View<'_>) {
        self.tell(|it| it.chose(view));
    }

    fn call(&mut self, function: &str, arguments: &[Symbol<'_>], body: &mut dyn FnMut() -> HostResult) -> HostResult {
        let Self(outer, inner) = self;
        outer.call(function, arguments, &mut || inner.call(function, arguments, body))
    }
}
