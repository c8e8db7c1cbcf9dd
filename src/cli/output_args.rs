//! Where a report goes, and in what form.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::output::{Destination, Format, Render};

#[derive(clap::Args)]
pub struct OutputArgs<F: ValueEnum + Send + Sync + 'static = Format> {
    /// How to write the report
    #[arg(long, value_enum, default_value = "table")]
    pub format: F,

    /// Write to this file instead of stdout
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

impl<F: ValueEnum + Send + Sync + 'static> OutputArgs<F> {
    /// Fails at once if the report could not be written, or would replace one of `inputs`.
    pub fn open(&self, inputs: &[PathBuf]) -> anyhow::Result<Destination> {
        open_apart(self.output.as_deref(), inputs)
    }

    /// As [`Self::open`], for a second result, which `flag` sends to `path`.
    pub fn open_beside(
        &self,
        flag: &str,
        path: Option<&Path>,
        inputs: &[PathBuf],
    ) -> anyhow::Result<Option<Destination>> {
        let Some(path) = path else { return Ok(None) };
        let place = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        anyhow::ensure!(
            place(path) != place(self.output.as_deref().unwrap_or("-".as_ref())),
            "{flag} and the report would go to the same place; change {flag} or --output"
        );
        open_apart(Some(path), inputs).map(Some)
    }

    pub fn write<R>(&self, destination: &Destination, report: &R) -> anyhow::Result<()>
    where
        F: Render<R>,
    {
        destination.write(&self.format.render(report)?)
    }
}

/// A format that every report has, or one of a command's own.
#[derive(Clone)]
pub enum FormatOr<F> {
    Common(Format),
    Own(F),
}

impl<F: ValueEnum> ValueEnum for FormatOr<F> {
    fn value_variants<'a>() -> &'a [Self] {
        let common = Format::value_variants().iter().copied().map(Self::Common);
        let own = F::value_variants().iter().cloned().map(Self::Own);
        // clap wants a slice that lasts, and a static cannot be generic.
        Vec::from_iter(common.chain(own)).leak()
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Common(format) => format.to_possible_value(),
            Self::Own(format) => format.to_possible_value(),
        }
    }
}

impl<R, F: Render<R>> Render<R> for FormatOr<F>
where
    Format: Render<R>,
{
    fn render(&self, report: &R) -> anyhow::Result<String> {
        match self {
            Self::Common(format) => format.render(report),
            Self::Own(format) => format.render(report),
        }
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
