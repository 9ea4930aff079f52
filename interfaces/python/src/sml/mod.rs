//! The native half of `tercel.sml`. Python has the events and the client's elements; this runs the agent between them.

mod agent;
mod input;
mod output;
mod recording;

pub(crate) use {agent::LiveAgent, input::Handle, recording::KernelLog};
