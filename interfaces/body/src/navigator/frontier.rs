//! Where to explore next: where the graph is unknown, or where the body has not been for longest.

use glam::{IVec3, Vec3};
use serde::{Deserialize, Serialize};
use tercel_api::Random;

use super::chart::KnownGraph;
use crate::{context::Context, quaternion::Rotation, search::Search, world::Terrain};

/// Visits are remembered for a grid of this many regions each way, and of two storeys, which wraps round.
const REGIONS: i32 = 16;
const REGION_SIZE: f32 = 6.0;
/// After this long a region is as good as new.
const STALE_SECONDS: f32 = 45.0;
/// A good length for one leg of exploring.
const IDEAL_LEG: f32 = 24.0;
const MAX_TRIED: usize = 1_500;

/// When the body was last in each region, in whole seconds that wrap round. It takes a kilobyte however large the level.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Visits([[[u16; REGIONS as usize]; REGIONS as usize]; 2]);

/// A place's storey, row and column.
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

    pub(super) fn frontier(
        &self,
        cx: &Context<'_, impl Terrain>,
        chart: &KnownGraph,
        random: &mut Random,
    ) -> Option<Vec3> {
        let (graph, own) = (chart.graph(), &cx.player.entity);
        let ahead = own.orientation.ahead();
        let mut best = (f32::MIN, None);
        Search::from(graph, chart.start(cx)?, |search| {
            for (waypoint, cost) in search.flood(graph).take(MAX_TRIED).skip(1) {
                let place = graph.position(waypoint);
                let [storey, row, column] = region(place);
                let age = f32::from(second(cx.now).wrapping_sub(self.0[storey][row][column])).min(STALE_SECONDS);
                let (novelty, detour) = if graph.is_open(waypoint) {
                    (2.0 * STALE_SECONDS, cost)
                } else {
                    (age, (cost - IDEAL_LEG).abs() / 2.0)
                };
                let onward = (place - own.position).normalize_or_zero().dot(ahead);
                let worth = novelty - detour + 4.0 * onward + 6.0 * random.fraction() as f32;
                if worth > best.0 {
                    best = (worth, Some(place));
                }
                // Once all that is known is known for good, nothing much farther can win.
                if matches!(chart, KnownGraph::Given(_))
                    && STALE_SECONDS + 10.0 - (cost - IDEAL_LEG) / 2.0 < best.0 + 4.0
                {
                    break;
                }
            }
            best.1
        })
    }
}
