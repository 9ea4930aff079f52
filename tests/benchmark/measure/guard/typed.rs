//! The built-in `guard`, driven through `Agent::tick`, with serde on both links.

#[path = "../../../guard/types.rs"]
mod types;

use serde::Deserialize;
use serde_json::{Value, json};

pub(super) use self::types::{Deed, Post};
use super::story::{Orders, STORY};

/// Every reading of a run, made before it so that none of that is timed.
pub(super) struct Posts {
    /// By the clock, and then by the guard's first place in the story.
    posts: Vec<Post>,
    starts: usize,
}

impl Posts {
    pub(super) fn new(guards: usize, ticks: usize) -> serde_json::Result<Self> {
        let mut story: Vec<Value> = STORY.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
        let (length, starts) = (story.len(), guards.min(story.len()));
        let mut posts = Vec::with_capacity(ticks * starts);
        for clock in 0..ticks {
            for start in 0..starts {
                let line = &mut story[(start + clock) % length];
                line["clock"] = json!(clock as f64);
                posts.push(Post::deserialize(&*line)?);
            }
        }
        Ok(Self { posts, starts })
    }

    /// The readings of one tick, one for each guard. More guards than the story has lines go round them again.
    pub(super) fn at(&self, clock: usize) -> &[Post] {
        &self.posts[clock * self.starts..][..self.starts]
    }
}

pub(super) fn orders(deeds: &[Deed]) -> Orders {
    let mut orders = Orders::default();
    for deed in deeds {
        let order = match deed {
            Deed::Stand {} => &mut orders.stand,
            Deed::Aim { .. } => &mut orders.aim,
            Deed::Shout { .. } => &mut orders.shout,
            Deed::Strike {} => &mut orders.strike,
            Deed::Run { to } if to == "alarm" => &mut orders.run_to_alarm,
            Deed::Run { .. } => &mut orders.run_to_intruder,
            Deed::PullAlarm {} => &mut orders.pull_alarm,
        };
        *order = true;
    }
    orders
}
