//! The `[redis]` table. Each setting is also a flag of the same name.

use std::num::{NonZeroU32, NonZeroU64};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::units::Seconds;

/// Headings in `--help`.
pub const CONNECTION: &str = "Connecting to Redis";
pub const SCOPE: &str = "Scanning Redis";

/// How Redis is scanned. The server and its password are never read from a settings file.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(about = None, long_about = None)]
pub struct RedisSettings {
    /// ACL user name
    #[arg(long, value_name = "NAME", help_heading = CONNECTION)]
    pub user: Option<String>,

    /// Trust the certificates in this PEM file instead of the system's
    #[arg(long, value_name = "FILE", help_heading = CONNECTION)]
    pub cacert: Option<PathBuf>,

    /// Trust the certificates in this folder instead of the system's
    #[arg(long, value_name = "FOLDER", help_heading = CONNECTION)]
    pub cacertdir: Option<PathBuf>,

    /// Client certificate, in PEM
    #[arg(long, value_name = "FILE", help_heading = CONNECTION)]
    pub cert: Option<PathBuf>,

    /// The client certificate's private key, in PEM [default: look in the certificate's file]
    #[arg(long, value_name = "FILE", help_heading = CONNECTION)]
    pub key: Option<PathBuf>,

    /// The name in the server's certificate, if it is not the host's
    #[arg(long, value_name = "HOST", help_heading = CONNECTION)]
    pub sni: Option<String>,

    /// Which primary to scan, when Sentinel watches several
    #[arg(long, value_name = "NAME", help_heading = CONNECTION)]
    pub sentinel_master: Option<String>,

    /// Longest wait for a reply; a lost node is retried for four times as long [default: 5s]
    #[arg(short, long, value_name = "TIME", help_heading = CONNECTION)]
    pub timeout: Option<Seconds>,

    /// Scan only this database [default: every one that holds keys]
    #[arg(short = 'n', long, value_name = "NUMBER", help_heading = SCOPE)]
    pub db: Option<u32>,

    /// Only keys that match this glob ('sess:*'), or this pattern as reports print it
    #[arg(long, value_name = "GLOB", help_heading = SCOPE)]
    pub pattern: Option<String>,

    /// Scan replicas instead of primaries, in a cluster or through Sentinel
    #[arg(long, visible_alias = "replicas", help_heading = SCOPE)]
    pub replica: bool,

    /// Scan only the cluster node at this address, as through a port-forward
    #[arg(long, help_heading = SCOPE)]
    pub single_node: bool,

    /// Visit at most this many keys a second, over all shards
    #[arg(long, value_name = "KEYS", help_heading = SCOPE)]
    pub max_rate: Option<NonZeroU32>,

    /// Stop after this many keys; the result is then incomplete
    #[arg(long, value_name = "KEYS", help_heading = SCOPE)]
    pub max_keys: Option<NonZeroU64>,

    /// Stop after this long, such as 90s or 5m; the result is then incomplete
    #[arg(long, value_name = "TIME", help_heading = SCOPE)]
    pub max_time: Option<Seconds>,

    /// Most keys in one page of SCAN [default: 160 to 1000, by load and distance]
    #[arg(long, value_name = "KEYS", help_heading = SCOPE)]
    pub count: Option<NonZeroU32>,
}

impl RedisSettings {
    /// Whether anything is set that only TLS uses.
    pub fn has_certificates(&self) -> bool {
        let files = [&self.cacert, &self.cacertdir, &self.cert, &self.key];
        self.sni.is_some() || files.iter().any(|file| file.is_some())
    }

    /// These flags, with what they leave open taken from a settings file in `folder`.
    pub fn or(self, file: &Self, folder: &Path) -> Self {
        let file = file.clone();
        let path = |flag: Option<PathBuf>, setting: Option<PathBuf>| {
            flag.or(setting.map(|path| folder.join(path)))
        };
        Self {
            user: self.user.or(file.user),
            cacert: path(self.cacert, file.cacert),
            cacertdir: path(self.cacertdir, file.cacertdir),
            cert: path(self.cert, file.cert),
            key: path(self.key, file.key),
            sni: self.sni.or(file.sni),
            sentinel_master: self.sentinel_master.or(file.sentinel_master),
            timeout: self.timeout.or(file.timeout),
            db: self.db.or(file.db),
            pattern: self.pattern.or(file.pattern),
            replica: self.replica || file.replica,
            single_node: self.single_node || file.single_node,
            max_rate: self.max_rate.or(file.max_rate),
            max_keys: self.max_keys.or(file.max_keys),
            max_time: self.max_time.or(file.max_time),
            count: self.count.or(file.count),
        }
    }
}
