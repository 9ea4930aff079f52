//! `tercel view`: a log as one HTML page that needs nothing else.

mod story;

use std::{fs::File, io::Write, path::PathBuf};

use tercel::{
    explain::Inspector,
    log::{Log, Replay},
    scenario::Scenario,
};

use crate::helpers::{
    failure::Failure,
    logs::LogFile,
    moment::parse_tick,
    output::{Kind, Output},
    paths::Outputs,
    progress::Progress,
    scenario::ScenarioOptions,
    terminal::{counted, sanitize, say},
};
use story::Story;

/// A page holds this many agents and agent-ticks, unless it is told which. More would be slow to open.
const DEFAULT_AGENTS: usize = 16;
const DEFAULT_AGENT_TICKS: u64 = 20_000;

/// The page's JavaScript modules, each after those that it imports.
const MODULES: [&str; 6] = [
    include_str!("story.js"),
    include_str!("dom.js"),
    include_str!("world.js"),
    include_str!("timeline.js"),
    include_str!("panels.js"),
    include_str!("main.js"),
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A log, or a scenario to play first
    #[arg(value_name = "LOG")]
    path: PathBuf,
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

fn open(options: &Options, file: &LogFile, outputs: &Outputs) -> Result<Log<File>, Failure> {
    let opened = file.open();
    if opened.is_err() && Scenario::is_scenario(&file.path) {
        Log::new(options.scenario_options.record_temporary_log(&file.path, options.seed.unwrap_or(1), outputs)?)
            .map_err(|error| file.fault(error))
    } else if opened.is_ok() && (options.seed.is_some() || !options.scenario_options.is_empty()) {
        let path = file.path.display();
        Err(Failure::input(format_args!("{path} is a log, which takes no --seed, --with, --count, --ticks or --map")))
    } else {
        opened
    }
}

/// The agents to show: those asked for, or else the first that are there.
fn agents_to_show(options: &Options, file: &LogFile, log: &mut Log<File>) -> Result<Vec<String>, Failure> {
    log.only(|_| false);
    log.seek(options.from).map_err(|error| file.fault(error))?;
    while log.position() < options.from {
        log.next_tick().map_err(|error| file.fault(error))?.ok_or_else(|| file.too_short(log, options.from))?;
    }
    let mut names = options.agent.clone();
    if names.is_empty() && log.members().count() > DEFAULT_AGENTS {
        // The page draws one world, so the agents of other matches would be nowhere to be seen.
        let scene = log.section("scene").and_then(|section| section.read::<tercel::Scene>()).unwrap_or_default();
        let count = scene.players_of_first_world().unwrap_or(DEFAULT_AGENTS).min(DEFAULT_AGENTS);
        names.extend(log.members().take(count).map(|member| member.name.clone()));
        say(format_args!("note: the page has {count} of {} agents; --agent chooses others", log.members().count()));
    }
    Ok(names)
}

pub(crate) fn view(options: &Options) -> Result<(), Failure> {
    if options.to.is_some_and(|to| to < options.from) {
        return Err(Failure::input("--to is before --from"));
    }
    let file = &LogFile { path: options.path.clone() };
    let path = options.output.clone().unwrap_or_else(|| file.path.with_extension("html"));
    let outputs = Outputs::new(&[("-o", Some(&path))])?;
    outputs.protect([&file.path])?;
    let output = Output::check(&path, Kind::Page, options.force)?;
    let mut log = open(options, file, &outputs)?;
    let names = agents_to_show(options, file, &mut log)?;
    log.only(move |member| names.is_empty() || names.contains(&member.name));
    let mut story = Story::new(log.about(), options.from);
    let mut replay = Replay::new(log);
    replay.seek(options.from).map_err(|error| file.fault(error))?;
    replay.inspect(Some(Inspector::default().with_endings().with_moment(None)));
    let mut progress = Progress::new(None, "ticks", true);
    let mut agent_ticks = 0;
    while let Some(tick) = replay.next_tick().map_err(|error| file.fault(error))? {
        if options.to.map_or(agent_ticks >= DEFAULT_AGENT_TICKS, |to| tick.number > to) {
            if options.to.is_none() {
                progress.say(format_args!(
                    "note: the page ends at tick {}; --from and --to choose others",
                    tick.number - 1
                ));
            }
            break;
        }
        story.add(&tick, &mut replay);
        agent_ticks += replay.players().count().max(1) as u64;
        progress.set_position(tick.number);
    }
    drop(progress);
    let log = replay.log();
    if let Some(name) = options.agent.iter().find(|name| !story.has_agent(name)) {
        return Err(Failure::unknown(name, "an agent in those ticks", log.members().map(|member| &*member.name)));
    }
    file.note_if_cut_off(log);
    story.is_cut_off = log.is_cut_off();

    output.write_text(&page(&story))?;
    let (agents, ticks) = story.size();
    let size = format!("{} of {}", counted(ticks, "tick"), counted(agents, "agent"));
    let summary = format!("{}: {size}", path.display());
    if output.is_stream() {
        // Standard output may be where the page went.
        say(summary);
        return Ok(());
    }
    Ok(writeln!(std::io::stdout(), "{}", sanitize(&summary))?)
}

/// The log's text reaches the page only as JSON in which no tag can start or end.
fn page(story: &Story) -> String {
    let data = serde_json::to_string(story).expect("a story is plain data").replace('<', "\\u003c");
    let lines = MODULES.into_iter().flat_map(str::lines).filter(|line| !line.starts_with("import "));
    let script: Vec<_> = lines.map(|line| line.strip_prefix("export ").unwrap_or(line)).collect();
    let page = include_str!("page.html").replace("/* style */", include_str!("page.css"));
    let page = page.replace("/* script */", &script.join("\n"));
    page.replacen("/* story */", &data, 1)
}
