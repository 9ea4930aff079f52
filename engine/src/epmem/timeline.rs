//! When the values of one node's attribute held, arranged to be read backwards from any episode.

use smallvec::SmallVec;

/// An interval in which an edge held, and which is over.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) edge: u32,
    pub(super) first: u32,
    pub(super) last: u32,
    /// The place of the next span that starts earlier than this one. Until there is one, it is the place of the previous
    /// span that is also waiting for one, or this span's own if there is none.
    link: u32,
}

#[derive(Clone, Default)]
pub(super) struct Timeline {
    /// The edges that held in the last episode, in no defined order.
    pub(super) open: SmallVec<[u32; 2]>,
    /// In the order in which they ended.
    pub(super) spans: Vec<Span>,
}

impl Timeline {
    /// Adds a span that ends no earlier than any other, and returns its place.
    pub(super) fn push(&mut self, edge: u32, first: u32, last: u32) -> u32 {
        let place = self.spans.len() as u32;
        let mut waiting = place.checked_sub(1);
        while let Some(index) = waiting.filter(|&index| self.spans[index as usize].first > first) {
            let before = std::mem::replace(&mut self.spans[index as usize].link, place);
            waiting = (before < index).then_some(before);
        }
        self.spans.push(Span { edge, first, last, link: waiting.unwrap_or(place) });
        place
    }

    /// How many spans had ended before an episode.
    pub(super) fn ended_before(&self, time: u32) -> usize {
        self.spans.partition_point(|span| span.last < time)
    }

    /// The spans that include an episode. Those that are passed over on the way from one to the next all overlap, so they
    /// are no more than the attribute's values at one time.
    pub(super) fn spans_at(&self, time: u32) -> impl Iterator<Item = Span> {
        let mut place = self.ended_before(time);
        std::iter::from_fn(move || {
            loop {
                let span = *self.spans.get(place)?;
                if span.first <= time {
                    place += 1;
                    return Some(span);
                }
                place = Some(span.link as usize).filter(|&next| next > place)?;
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::symbol::Random;

    #[test]
    fn the_spans_at_a_time_are_those_that_include_it() {
        let mut random = Random::new(1);
        let mut timeline = Timeline::default();
        for edge in 0..400 {
            let last = 1 + edge / 3;
            timeline.push(edge, last - random.below(last.min(1 + edge % 40).into()) as u32, last);
        }
        for time in 0..140 {
            let wanted = timeline.spans.iter().filter(|span| (span.first..=span.last).contains(&time));
            assert!(timeline.spans_at(time).map(|span| span.edge).eq(wanted.map(|span| span.edge)), "at {time}");
        }
    }
}
