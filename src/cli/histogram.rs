//! The `histogram` command.

use super::Exit;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _settings: crate::config::Settings) -> anyhow::Result<Exit> {
    anyhow::bail!("`histogram` is not built yet")
}
