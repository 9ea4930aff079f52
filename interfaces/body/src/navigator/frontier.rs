//! Where to explore next: where the graph is unknown, or where the body has not been for longest.

use glam::{IVec3, Vec3};
use serde::{Deserialize, Serialize};
use tercel_api::Random;

use super::{chart::Chart, search::Search};
use crate::{body::Moment, world::Terrain};

/// Visits are remembered for a grid of this many regions each way, and of two storeys, which wraps round.
const REGIONS: i32 = 16;
const REGION_SIZE: f32 = 6.0;
/// After this long a region is as good as new.
const STALE: f32 = 45.0;
/// A good length for one leg of exploring.
const STRETCH: f32 = 24.0;
const MOST_TRIED: usize = 1_500;

/// When the body was last in each region, in whole seconds that wrap round. It takes a kilobyte however large the level.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Visits([[[u16; REGIONS as usize]; REGIONS as usize]; 2]);

/// Its storey, row and column.
fn region(place: Vec3) -> [usize; 3] {
    let IVec3 { x, y, z } = (place / REGION_SIZE).with_z(place.z / 3.0).round().as_ivec3();
    [z.rem_euclid(2), y.rem_euclid(REGIONS), x.rem_euclid(REGIONS)].map(|index| index as usize)
}

fn second(now: f64) -> u16 {
    now as u64 as u16
}

impl Default for Visits {
    fn default() -> Self {
        Self([[[u16::MAX / 2; _]; _]; _])
    }
}

impl Visits {
    pub(super) fn note(&mut self, now: f64, place: Vec3) {
        let [storey, row, column] = region(place);
        self.0[storey][row][column] = second(now);
    }

    pub(super) fn frontier(&self, at: &Moment<'_, impl Terrain>, chart: &Chart, random: &mut Random) -> Option<Vec3> {
        let (graph, own) = (chart.graph(), &at.player.entity);
        let (ahead, mut best) = (own.orientation * Vec3::X, (f32::MIN, None));
        Search::from(graph, chart.start(at)?, |search| {
            for (waypoint, cost) in search.flood(graph).take(MOST_TRIED).skip(1) {
                let place = graph.position(waypoint);
                let [storey, row, column] = region(place);
                let age = f32::from(second(at.now).wrapping_sub(self.0[storey][row][column])).min(STALE);
                let (novelty, detour) = match graph.is_open(waypoint) {
                    true => (2.0 * STALE, cost),
                    false => (age, (cost - STRETCH).abs() / 2.0),
                };
                let onward = (place - own.position).normalize_or_zero().dot(ahead);
                let worth = novelty - detour + 4.0 * onward + 6.0 * random.fraction() as f32;
                if worth > best.0 {
                    best = (worth, Some(place));
                }
                // Once all that is known is known for good, nothing much farther can win.
                if matches!(chart, Chart::Given(_)) && STALE + 10.0 - (cost - STRETCH) / 2.0 < best.0 + 4.0 {
                    break;
                }
            }
            best.1
        })
    }
}
