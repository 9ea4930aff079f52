//! Who hears what an agent does: its host's [`Observer`], and the engine's own logs and explanations.

use arrayvec::ArrayVec;

use super::{Cause, Observer, OperatorView, RuleRef, View, Warning};
use crate::{
    compile::Knowledge,
    functions::{Effects, HostResult},
    symbol::Symbol,
};

/// An [`Observer`] inside the engine, which hears more than a host may.
#[allow(unused_variables)]
pub(crate) trait Listener: Observer {
    /// A rule is about to fire.
    fn firing(&mut self, rule: u32) {}

    /// A wave of firings and retractions has reached working memory, and the decisions that it undoes are undone.
    fn wave_ended(&mut self, view: View<'_>) {}

    /// Some activity has ended.
    fn activity_ended(&mut self) {}

    /// The decision phase is over, whether or not it made a decision.
    fn decision_phase_ended(&mut self, view: View<'_>) {}

    /// An agent that has operators has made a decision, by them or by its rules.
    fn operators_decided(&mut self, view: OperatorView<'_>) {}

    /// Whether it wants to hear of runs that lose their places, which takes a copy of the blackboard.
    fn wants_endings(&self) -> bool {
        false
    }

    /// A run is about to end.
    fn run_ending(&mut self, view: OperatorView<'_>, run: usize, cause: Cause) {}

    /// The run of a script is about to skip this step.
    fn step_skipped(&mut self, view: OperatorView<'_>, script: usize, step: u32) {}

    /// Whether to call [`worked`](Self::worked).
    fn wants_costs(&self) -> bool {
        false
    }

    /// A definition or an operator has taken so many operations, in one stretch.
    fn worked(&mut self, subject: usize, steps: u64) {}

    /// A fact has been worked out, or a memory brought up to date.
    fn worked_out(&mut self, subject: usize) {}

    /// Stands between a rule and a host function, which `body` calls.
    fn call(&mut self, function: &str, arguments: &[Symbol<'_>], body: &mut dyn FnMut() -> HostResult) -> HostResult {
        body()
    }
}

/// The most that listen at once: an agent's journal, a replay's two, and an inspector.
const MOST_LISTENERS: usize = 4;

/// All who listen to one step.
pub(crate) struct Listeners<'a> {
    observer: &'a mut dyn Observer,
    /// The last is the nearest to the host's functions.
    inside: ArrayVec<&'a mut dyn Listener, MOST_LISTENERS>,
}

impl<'a> Listeners<'a> {
    #[inline]
    pub(crate) fn new(observer: &'a mut dyn Observer) -> Self {
        Self { observer, inside: ArrayVec::new() }
    }

    /// These listeners with one more in front, for a shorter time.
    pub(crate) fn with<'b>(&'b mut self, first: &'b mut dyn Listener) -> Listeners<'b> {
        let mut listeners = Listeners::new(self.observer);
        listeners.inside.push(first);
        for listener in &mut self.inside {
            listeners.inside.push(&mut **listener);
        }
        listeners
    }

    /// Whether anyone but the host listens.
    #[inline(always)]
    pub(crate) fn has_any_inside(&self) -> bool {
        !self.inside.is_empty()
    }

    pub(crate) fn wants_endings(&self) -> bool {
        self.inside.iter().any(|listener| listener.wants_endings())
    }

    #[inline]
    pub(crate) fn wants_costs(&self) -> bool {
        self.inside.iter().any(|listener| listener.wants_costs())
    }

    pub(super) fn wants_retrievals(&self) -> bool {
        self.observer.wants_retrievals() || self.inside.iter().any(|listener| listener.wants_retrievals())
    }

    /// Tells what only the engine's own listeners hear.
    #[inline(always)]
    pub(crate) fn tell(&mut self, news: impl Fn(&mut dyn Listener)) {
        if self.has_any_inside() {
            std::hint::cold_path();
            for listener in &mut self.inside {
                news(*listener);
            }
        }
    }

    /// Tells what the host hears too.
    #[inline(always)]
    pub(crate) fn tell_all(&mut self, news: impl Fn(&mut dyn Observer)) {
        news(self.observer);
        self.tell(|listener| news(listener));
    }

    #[cold]
    pub(super) fn warn(&mut self, knowledge: &Knowledge, rule: u32, message: String) {
        self.warned(Warning { source: RuleRef::new(knowledge, rule), message });
    }

    pub(crate) fn warned(&mut self, warning: Warning) {
        self.observer.warned(warning);
    }
}

impl Effects for Listeners<'_> {
    fn wants_text(&self) -> bool {
        self.observer.wants_text()
    }

    fn write(&mut self, text: &str) {
        self.observer.wrote(text);
    }

    fn call_host(
        &mut self,
        function: &str,
        arguments: &[Symbol<'_>],
        body: &mut dyn FnMut() -> HostResult,
    ) -> HostResult {
        call_through(&mut self.inside, function, arguments, body)
    }
}

fn call_through(
    listeners: &mut [&mut dyn Listener],
    function: &str,
    arguments: &[Symbol<'_>],
    body: &mut dyn FnMut() -> HostResult,
) -> HostResult {
    match listeners {
        [] => body(),
        [first, rest @ ..] => first.call(function, arguments, &mut || call_through(rest, function, arguments, body)),
    }
}
