//! Where a report goes, and in what form.

use std::path::{Path, PathBuf};

use crate::output::{self, Destination, Format, Report};

#[derive(clap::Args)]
pub struct OutputArgs {
    /// How to write the report
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,

    /// Write to this file instead of stdout
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

impl OutputArgs {
    /// Fails at once if the report could not be written, or would replace one of `inputs`.
    pub fn open(&self, inputs: &[PathBuf]) -> anyhow::Result<Destination> {
        open_apart(self.output.as_deref(), inputs)
    }

    pub fn write(&self, destination: &Destination, report: &impl Report) -> anyhow::Result<()> {
        destination.write(&output::render(report, self.format)?)
    }
}

/// Opens a destination that is none of `inputs`.
pub fn open_apart(path: Option<&Path>, inputs: &[PathBuf]) -> anyhow::Result<Destination> {
    if let Some(target) =
        path.and_then(|path| path.canonicalize().ok()).filter(|target| target.is_file())
    {
        let clash = inputs
            .iter()
            .find(|input| input.canonicalize().is_ok_and(|input| target.starts_with(input)));
        if let Some(input) = clash {
            anyhow::bail!(
                "{} is read as part of {}, so it will not be overwritten; write somewhere else",
                target.display(),
                input.display()
            );
        }
    }
    Destination::open(path)
}
