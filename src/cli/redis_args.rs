//! The flags that every Redis command shares.

use crate::config::Settings;
use crate::config::redis::RedisSettings;
use crate::keyspace::{Address, Keyspace, ScanError, Server, Target};

#[derive(clap::Args)]
pub struct RedisArgs {
    #[command(flatten)]
    settings: RedisSettings,
}

impl RedisArgs {
    /// What `given`, the flags or `REDIS_URL` name, in that order; `None` if nothing does.
    pub fn target(&self, given: Option<&str>) -> anyhow::Result<Option<Target>> {
        given.map(Target::parse).transpose()
    }

    /// As [`Self::target`], falling back on the local server.
    pub fn target_or_localhost(&self, given: Option<&str>) -> anyhow::Result<Target> {
        let localhost = || Target::Live(Server::at(Address::tcp("127.0.0.1", 6379)));
        Ok(self.target(given)?.unwrap_or_else(localhost))
    }

    /// Scans the server or opens the snapshot. A partial scan is a result, not an error.
    pub fn keyspace(
        &self,
        _target: Target,
        _settings: &Settings,
        _unmask: bool,
    ) -> anyhow::Result<Keyspace> {
        Err(ScanError("scanning is not built yet".to_owned()).into())
    }
}
