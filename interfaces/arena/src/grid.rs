//! A spatial index of points, which is filled afresh in each tick without allocating.

use glam::{UVec2, Vec2, Vec3};

const SIDE: f32 = 16.0;

/// It holds a number for each point, or else a copy of what is there.
#[derive(Clone, Debug, Default)]
pub(crate) struct Grid<T = u32> {
    corner: Vec2,
    size: UVec2,
    /// Where each square's members start, row by row, and last of all where they end.
    starts: Vec<u32>,
    members: Vec<(Vec2, T)>,
}

impl<T: Copy> Grid<T> {
    /// Points outside these corners count as on the edge.
    pub(crate) fn new([low, high]: [Vec2; 2]) -> Self {
        let size = ((high - low) / SIDE).as_uvec2() + 1;
        Self { corner: low, size, starts: vec![0; size.element_product() as usize + 1], members: Vec::new() }
    }

    fn square(&self, point: Vec2) -> UVec2 {
        ((point - self.corner) / SIDE).as_uvec2().min(self.size - 1)
    }

    fn number(&self, square: UVec2) -> usize {
        (square.y * self.size.x + square.x) as usize
    }

    /// A counting sort.
    pub(crate) fn fill_with(&mut self, members: impl Iterator<Item = (Vec3, T)> + Clone) {
        self.starts.fill(0);
        for (point, _) in members.clone() {
            let number = self.number(self.square(point.truncate()));
            self.starts[number] += 1;
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        if let Some((_, filler)) = members.clone().next() {
            self.members.resize(total as usize, (Vec2::ZERO, filler));
        }
        for (point, member) in members {
            let number = self.number(self.square(point.truncate()));
            self.starts[number] -= 1;
            self.members[self.starts[number] as usize] = (point.truncate(), member);
        }
    }

    /// The members of the squares that a circle reaches into, each with its point.
    #[inline]
    pub(crate) fn around(&self, place: Vec3, radius: f32) -> impl Iterator<Item = &(Vec2, T)> {
        let low = self.square(place.truncate() - radius);
        let high = self.square(place.truncate() + radius);
        (low.y..high.y + 1).flat_map(move |y| {
            let [first, last] = [low.x, high.x].map(|x| self.number(UVec2::new(x, y)));
            &self.members[self.starts[first] as usize..self.starts[last + 1] as usize]
        })
    }

    /// The members within a distance of a place, as seen from above.
    #[inline]
    pub(crate) fn within(&self, place: Vec3, radius: f32) -> impl Iterator<Item = &T> {
        let is_near = move |(point, _): &&(Vec2, T)| point.distance_squared(place.truncate()) <= radius * radius;
        self.around(place, radius).filter(is_near).map(|(_, member)| member)
    }
}

impl Grid {
    /// Each point is known by its place in the sequence.
    pub(crate) fn fill(&mut self, points: impl Iterator<Item = Vec3> + Clone) {
        self.fill_with(points.zip(0..));
    }

    /// The numbers of the points [within](Self::within) a distance of a place.
    #[inline]
    pub(crate) fn near(&self, place: Vec3, radius: f32) -> impl Iterator<Item = usize> {
        self.within(place, radius).map(|&index| index as usize)
    }
}

#[cfg(test)]
mod tests {
    use tercel_api::Random;

    use super::*;

    #[test]
    fn it_finds_what_a_plain_search_finds() {
        let mut random = Random::new(1);
        let mut point = || Vec3::new(random.fraction() as f32, random.fraction() as f32, 0.0) * 120.0 - 60.0;
        let mut grid = Grid::new([Vec2::splat(-50.0), Vec2::splat(50.0)]);
        for count in [300, 0, 40] {
            let points: Vec<_> = (0..count).map(|_| point()).collect();
            grid.fill(points.iter().copied());
            for radius in [0.0, 3.0, 17.0, 500.0] {
                let place = point();
                let mut found: Vec<_> = grid.near(place, radius).collect();
                found.sort_unstable();
                assert!(found.into_iter().eq((0..count).filter(|&index| points[index].distance(place) <= radius)));
            }
        }
    }
}
