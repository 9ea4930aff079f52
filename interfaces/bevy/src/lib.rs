//! Tercel's agents in a Bevy app.
//!
//! Implement [`Sensors`] for a component, and add a [`TercelPlugin`] for it. An entity with that component and a [`Mind`]
//! then thinks with its [`Knowledge`] asset in every tick. [`Minds`] reaches the agents, to ask why, save and record.

mod asset;
mod fetch;
mod imports;
mod kinds;
mod mind;
mod minds;
mod plugin;
mod sensors;
mod tick;

pub use asset::Knowledge;
pub use kinds::KnowledgeFile;
pub use mind::Mind;
pub use minds::{Minds, MindsSnapshot};
pub use plugin::{TercelPlugin, TercelSystems};
pub use sensors::Sensors;
pub use tercel;
pub use tick::Notice;
