//! `tercel export`: a log as JSON Lines.

use std::{
    io::{self, BufWriter, Write},
    path::PathBuf,
};

use tercel::export::Records;

use crate::{Failure, logs::LogFile};

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    log: LogFile,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(crate) fn export(options: &Options) -> Result<(), Failure> {
    let mut records = Records::new(options.log.open()?);
    let mut out: Box<dyn Write> = match &options.output {
        Some(path) => Box::new(LogFile::output(path)?),
        None => Box::new(BufWriter::new(io::stdout().lock())),
    };
    for record in &mut records {
        serde_json::to_writer(&mut out, &record.map_err(|error| options.log.fault(error))?).map_err(io::Error::from)?;
        writeln!(out)?;
    }
    options.log.note_cut(records.log());
    Ok(out.flush()?)
}
