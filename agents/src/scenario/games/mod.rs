//! The list of the games that a scenario can name. Each has a file here, which implements [`GameSetup`].

mod arena;
mod colony;
mod doom;
mod eaters;
mod habitat;
mod openarena;
mod stealth;
mod tanks;

use std::{
    ops::{Deref, DerefMut},
    path::Path,
};

use serde::Deserialize;
use tercel_reflex::{Circuit, habitats};
use tercel_text::{Diagnostic, LoadError};

pub(super) use self::arena::built_in_levels;
use super::{
    circuits::load_checked,
    setup::{CircuitHost, GameSetup},
};

/// Declares [`AnySetup`], with a variant for each line, and all the code that has to name every game.
macro_rules! games {
    ($($name:ident($setup:ty),)*) => {
        /// The settings of whichever game a scenario names. It dereferences to them.
        #[derive(Clone, Debug, Deserialize)]
        #[serde(deny_unknown_fields, rename = "Setup")]
        pub(super) enum AnySetup {
            $($name(Box<$setup>),)*
        }

        impl Deref for AnySetup {
            type Target = dyn GameSetup;

            fn deref(&self) -> &Self::Target {
                match self {
                    $(Self::$name(setup) => &**setup,)*
                }
            }
        }

        impl DerefMut for AnySetup {
            fn deref_mut(&mut self) -> &mut Self::Target {
                match self {
                    $(Self::$name(setup) => &mut **setup,)*
                }
            }
        }

        fn circuit_hosts() -> impl Iterator<Item = CircuitHost> {
            [$(<$setup>::circuit_host(),)*].into_iter().flatten()
        }
    };
}

games! {
    Eaters(eaters::EatersSetup),
    Tanks(tanks::TanksSetup),
    Stealth(stealth::StealthSetup),
    Colony(colony::ColonySetup),
    Arena(arena::ArenaSetup),
    Doom(doom::DoomSetup),
    OpenArena(openarena::OpenArenaSetup),
    Vehicles(habitat::HabitatSetup<habitats::Vehicles>),
    Boids(habitat::HabitatSetup<habitats::Boids>),
    Hexapod(habitat::HabitatSetup<habitats::Hexapods>),
    Cockroach(habitat::HabitatSetup<habitats::Cockroaches>),
}

/// Loads a circuit as [`load_circuit`](super::load_circuit) does, and checks that the built-in game of this name has all
/// of its sensors.
pub fn load_circuit_for(name: &Path, game: &str) -> Result<Circuit, LoadError> {
    let Some(host) = circuit_hosts().find(|host| host.game == game) else {
        return Err(Diagnostic::error(format!("`{game}` is not a game that runs circuits")).into());
    };
    Ok(load_checked(name, host.check)?)
}
