//! Listening to the engine's diagnostics, to see that a test has reached what it is meant to.

use std::{cell::RefCell, fmt::Debug, sync::Once};

use tracing::{Event, Subscriber, field::Field};
use tracing_subscriber::{Layer, layer::Context, prelude::*};

thread_local! {
    static GATHERED: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

/// Does some work, and returns its result with the messages that it gave on this thread.
pub fn with_messages<T>(work: impl FnOnce() -> T) -> (T, Vec<String>) {
    // The subscriber is global because `tracing` silences a message for all threads once a thread with no subscriber
    // has been the first to reach it. Another test may have done so already, so its cache is cleared too.
    static SUBSCRIBED: Once = Once::new();
    SUBSCRIBED.call_once(|| {
        tracing::subscriber::set_global_default(tracing_subscriber::registry().with(Gatherer)).unwrap();
    });
    tracing::callsite::rebuild_interest_cache();
    GATHERED.set(Some(Vec::new()));
    (work(), GATHERED.take().unwrap_or_default())
}

struct Gatherer;

impl<S: Subscriber> Layer<S> for Gatherer {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        GATHERED.with_borrow_mut(|gathered| {
            let Some(gathered) = gathered else { return };
            event.record(&mut |field: &Field, value: &dyn Debug| {
                if field.name() == "message" {
                    gathered.push(format!("{value:?}"));
                }
            });
        });
    }
}
