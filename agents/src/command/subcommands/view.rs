//! `tercel view`: a log as a web page, which is either one file or served from this machine.

use std::{
    fs::File,
    io::{self, Write},
    path::PathBuf,
};

use tercel::{log::Log, scenario::Scenario};

use crate::command::helpers::{
    failure::Failure,
    logs::LogFile,
    moment::parse_tick,
    output::{Kind, Output},
    paths::Outputs,
    scenario::ScenarioOptions,
    signals,
    terminal::{sanitize, say},
    viewer::{Listener, OfflinePage, Selection, Server, SharedFile},
};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A log, or a scenario to play first
    #[arg(value_name = "LOG")]
    path: PathBuf,
    /// Serve the page from this machine, with all of the log, and follow the log if it is still being written
    #[arg(long, conflicts_with_all = ["output", "force", "agent", "from", "to"])]
    serve: bool,
    /// Serve on this port [default: any that is free]
    #[arg(long, value_name = "PORT", requires = "serve")]
    port: Option<u16>,
    /// The page to write [default: the log's name, ending in .html]
    #[arg(short, long, value_name = "PAGE")]
    output: Option<PathBuf>,
    /// Replace the output even if it is not an unedited page
    #[arg(long)]
    force: bool,
    /// Show this agent's mind; repeat it for more [default: the first 16]
    #[arg(long, value_name = "NAME")]
    agent: Vec<String>,
    /// The first tick
    #[arg(long, value_name = "T", default_value_t = 1, value_parser = parse_tick)]
    from: u64,
    /// The last tick [default: as many as make 20,000 agent-ticks]
    #[arg(long, value_name = "T")]
    to: Option<u64>,
    /// Seed the scenario [default: 1]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    #[command(flatten)]
    scenario_options: ScenarioOptions,
}

/// The log, and its path unless it is the temporary one of a scenario.
fn open(options: &Options, file: &LogFile, outputs: &Outputs) -> Result<(SharedFile, Option<PathBuf>), Failure> {
    let opened = File::open(&file.path).map(SharedFile::from).map_err(Into::into);
    match opened.and_then(|source| Log::new(source.clone()).map(|_| source)) {
        Err(_) if Scenario::is_scenario(&file.path) => {
            let log = options.scenario_options.record_temporary_log(&file.path, options.seed.unwrap_or(1), outputs)?;
            Ok((log.into(), None))
        }
        Err(error) => Err(file.fault(error)),
        Ok(_) if options.seed.is_some() || !options.scenario_options.is_empty() => {
            let path = file.path.display();
            Err(Failure::input(format_args!(
                "{path} is a log, which takes no --seed, --with, --count, --ticks or --map"
            )))
        }
        Ok(source) => Ok((source, Some(file.path.clone()))),
    }
}

pub(crate) fn view(options: &Options) -> Result<(), Failure> {
    let file = &LogFile { path: options.path.clone() };
    if options.serve { serve(options, file) } else { write_page(options, file) }
}

fn serve(options: &Options, file: &LogFile) -> Result<(), Failure> {
    let listener = Listener::bind(options.port)?;
    let (source, path) = open(options, file, &Outputs::new(&[])?)?;
    signals::catch_all();
    let server = Server::start(file, source, path, listener)?;
    writeln!(io::stdout(), "{}", server.url())?;
    say("Open that address in a browser. Ctrl-C stops the server.");
    server.serve_until_cancelled();
    Ok(())
}

fn write_page(options: &Options, file: &LogFile) -> Result<(), Failure> {
    if options.to.is_some_and(|to| to < options.from) {
        return Err(Failure::input("--to is before --from"));
    }
    let path = options.output.clone().unwrap_or_else(|| file.path.with_extension("html"));
    let outputs = Outputs::new(&[("-o", Some(&path))])?;
    outputs.protect([&file.path])?;
    let output = Output::check(&path, Kind::Page, options.force)?;
    let (source, _) = open(options, file, &outputs)?;
    let selection = Selection { agents: &options.agent, from: options.from, to: options.to };
    let mut page = OfflinePage::new(file, source, &selection)?;
    output.write_text(&page.html().map_err(|error| file.fault(error))?)?;
    let summary = format!("{}: {}", path.display(), page.size());
    if output.is_stream() {
        // Standard output may be where the page went.
        say(summary);
        return Ok(());
    }
    Ok(writeln!(io::stdout(), "{}", sanitize(&summary))?)
}
