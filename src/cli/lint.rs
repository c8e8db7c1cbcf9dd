//! The `lint` command.

use super::Exit;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _settings: crate::config::Settings) -> anyhow::Result<Exit> {
    anyhow::bail!("`lint` is not built yet")
}
