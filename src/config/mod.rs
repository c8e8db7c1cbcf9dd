//! `ttlscope.toml`: found, parsed and validated once.

pub mod categories;
pub mod cost;
pub mod lint;
pub mod logs;
pub mod matching;
pub mod patterns;
pub mod prices;
pub mod redis;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Context;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// The name that is looked for in the working folder and above it.
pub const FILE_NAME: &str = "ttlscope.toml";

/// Settings for ttlscope. Flags override them.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// How logs are read.
    pub logs: logs::LogSettings,
    /// What models cost, for calls that logged no cost.
    pub prices: prices::PriceSettings,
    /// Which requests count as the same.
    pub matching: matching::MatchSettings,
    /// Categories of prompts, by name: your own, or changes to the built-in ones.
    pub categories: BTreeMap<String, categories::CategorySettings>,
    /// The cost model.
    pub cost: cost::CostSettings,
    /// How Redis is scanned.
    pub redis: redis::RedisSettings,
    /// What you know about key patterns.
    pub patterns: Vec<patterns::PatternSettings>,
    /// What fails `lint`.
    pub lint: lint::LintSettings,
    /// The file that they were read from.
    #[serde(skip)]
    pub file: Option<PathBuf>,
}

impl Settings {
    /// Reads `path` or, without one, the nearest `ttlscope.toml`. With neither, the defaults.
    pub fn load(path: Option<&Path>) -> anyhow::Result<Self> {
        let Some(path) = path.map(Path::to_path_buf).or_else(find_upward) else {
            return Ok(Self::default());
        };
        let settings: Self = read_toml(&path)?;
        Ok(Self { file: Some(path), ..settings })
    }

    /// Where relative paths in the settings start.
    pub fn folder(&self) -> &Path {
        self.file.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    pub fn price_file(&self) -> Option<PathBuf> {
        self.prices.file.as_ref().map(|file| self.folder().join(file))
    }

    /// `inputs`, with the settings file and the price file that it names.
    pub fn with_own_files(&self, inputs: &[PathBuf]) -> Vec<PathBuf> {
        inputs.iter().cloned().chain(self.file.clone()).chain(self.price_file()).collect()
    }

    /// Every text in the settings that names keys.
    pub fn key_names(&self) -> impl Iterator<Item = String> {
        let tables = self.patterns.iter().map(|table| &table.pattern);
        let ignored = self.lint.ignore.iter().filter_map(|ignore| ignore.pattern.as_ref());
        let cached = self.categories.values().filter_map(|category| category.key_pattern.clone());
        let queues = self.lint.queues.keys().cloned();
        tables.chain(ignored).map(ToString::to_string).chain(cached).chain(queues)
    }
}

fn find_upward() -> Option<PathBuf> {
    let start = std::env::current_dir().ok()?;
    start.ancestors().map(|folder| folder.join(FILE_NAME)).find(|path| path.is_file())
}

/// Reads a small text file that a person may have edited.
pub fn read_text(path: &Path) -> anyhow::Result<String> {
    let text = std::fs::File::open(path).and_then(decode_text);
    text.with_context(|| format!("cannot read {}", path.display()))
}

/// All of `source`, which is in UTF-8 or has a byte-order mark.
pub fn decode_text(source: impl Read) -> std::io::Result<String> {
    let decoder = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(source);
    std::io::read_to_string(decoder)
}

/// Parses a TOML file. An error names the line without quoting it, since it may hold a password.
pub fn read_toml<T: DeserializeOwned>(path: &Path) -> anyhow::Result<T> {
    let text = read_text(path)?;
    toml::from_str(&text).map_err(|error| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        anyhow::anyhow!("{}, line {line}: {}", path.display(), error.message())
    })
}
