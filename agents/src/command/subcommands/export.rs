//! `tercel export`: a log as JSON Lines.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::PathBuf,
};

use tercel::export::Records;

use crate::command::helpers::{
    failure::Failure,
    logs::LogFile,
    output::{Kind, Output},
    paths::Outputs,
    signals,
};

#[derive(clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    log: LogFile,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the output even if it is not an unedited export
    #[arg(long)]
    force: bool,
}

pub(crate) fn export(options: &Options) -> Result<(), Failure> {
    let records = Records::new(options.log.open()?);
    let Some(path) = &options.output else {
        let mut out = BufWriter::new(io::stdout().lock());
        print(records, &options.log, &mut out, false)?;
        return Ok(out.flush()?);
    };
    Outputs::new(&[("-o", Some(path))])?.protect([&options.log.path])?;
    let output = Output::check(path, Kind::Export, options.force)?;
    if !output.is_stream() {
        // A signal would leave the unfinished file behind.
        signals::catch_all();
    }
    output.write(|out| print(records, &options.log, out, !output.is_stream()))
}

/// With `leaves_room`, the last record is left open for the file's checksum.
fn print(mut records: Records<File>, log: &LogFile, out: &mut dyn Write, leaves_room: bool) -> Result<(), Failure> {
    let mut line = Vec::new();
    for record in &mut records {
        if signals::is_cancelled() {
            return Err(Failure::input("the export was cancelled, and nothing was written"));
        }
        let record = record.map_err(|error| log.fault(error))?;
        line.clear();
        serde_json::to_writer(&mut line, &record).map_err(io::Error::from)?;
        if leaves_room && record["record"] == "end" {
            line.pop();
        } else {
            line.push(b'\n');
        }
        out.write_all(&line)?;
    }
    log.note_if_cut_off(records.log());
    Ok(())
}
