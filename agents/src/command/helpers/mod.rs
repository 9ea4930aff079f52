//! What several subcommands need. No helper imports a subcommand.

pub(crate) mod brains;
pub(crate) mod database;
pub(crate) mod explanation;
pub(crate) mod failure;
pub(crate) mod games;
pub(crate) mod knowledge;
pub(crate) mod learned;
pub(crate) mod logs;
pub(crate) mod moment;
pub(crate) mod output;
pub(crate) mod paths;
pub(crate) mod progress;
pub(crate) mod scenario;
pub(crate) mod signals;
pub(crate) mod streams;
pub(crate) mod terminal;
pub(crate) mod viewer;
