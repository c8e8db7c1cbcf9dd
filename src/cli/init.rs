//! The `init` command.

use super::Exit;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _settings: crate::config::Settings) -> anyhow::Result<Exit> {
    anyhow::bail!("`init` is not built yet")
}
