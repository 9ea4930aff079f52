"""Builds the shooter's measurements against a checkout of the released version, from the same source as today's."""

import json
import shutil
from pathlib import Path
from string import Template

from bench import BenchmarkError, build

MEASURE = Path(__file__).resolve().with_name("measure")

# The checkout's lock file settles the versions. The profile is the workspace's, so that both sides are optimised alike.
MANIFEST = Template("""
[package]
name = "tercel-measure-released"
edition = "2024"

[dependencies]
tercel = { path = $tercel }
clap = { version = "4", features = ["derive"] }
rayon = "1"
rmp-serde = "1"
serde = { version = "1", features = ["derive"] }
serde_json = "1"
tempfile = "3"

[profile.release]
codegen-units = 1
lto = "thin"

[workspace]
""")

MAIN = Template("""
#[allow(dead_code)]
#[path = $heap]
mod heap;
#[path = $shooter]
mod shooter;

type Outcome<T = serde_json::Value> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(clap::Parser)]
struct Arguments {
    #[command(subcommand)]
    measurement: shooter::Measurement,
}

fn main() -> Outcome<()> {
    let arguments: Arguments = clap::Parser::parse();
    println!("{}", shooter::measure(&arguments.measurement)?);
    Ok(())
}
""")


def check(checkout: Path) -> None:
    if not all((checkout / file).is_file() for file in ("Cargo.lock", "agents/Cargo.toml")):
        raise BenchmarkError(f"{checkout} is not a checkout of Tercel")


def _quoted(path: Path) -> str:
    """As a string of TOML or Rust."""
    return json.dumps(str(path), ensure_ascii=False)


def build_measure(checkout: Path, scratch: Path) -> Path:
    """Returns the binary. It is built in the checkout's `target`, so that only the first run takes long."""
    crate = scratch / "released"
    (crate / "src").mkdir(parents=True)
    shutil.copyfile(checkout / "Cargo.lock", crate / "Cargo.lock")
    (crate / "Cargo.toml").write_text(MANIFEST.substitute(tercel=_quoted(checkout / "agents")))
    main = MAIN.substitute(heap=_quoted(MEASURE / "heap.rs"), shooter=_quoted(MEASURE / "shooter/mod.rs"))
    (crate / "src/main.rs").write_text(main)
    return build(crate, "--target-dir", str(checkout / "target"))
