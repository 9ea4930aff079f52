//! The `tercel` command.

use std::{env, process::ExitCode};

fn main() -> ExitCode {
    tercel::command::main(env::args_os()).into()
}
