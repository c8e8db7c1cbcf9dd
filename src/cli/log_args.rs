//! What the commands that read logs have in common.

use std::path::PathBuf;

use super::match_args::MatchArgs;
use super::read_args::ReadArgs;
use super::{progress, warn};
use crate::config::Settings;
use crate::config::cost::Expiry;
use crate::prompts::Level;
use crate::traffic::{Keying, Options, Traffic};
use crate::units::{Seconds, Share, Usd};

#[derive(clap::Args)]
pub struct LogArgs {
    /// Show prompts and names as they are, secrets and personal questions included
    #[arg(long)]
    pub unmask: bool,

    /// For logs that memory cannot hold: keep the hottest clusters and this share of the others
    #[arg(long, value_name = "RATE")]
    sample: Option<Share>,

    #[command(flatten)]
    matching: MatchArgs,

    #[command(flatten)]
    read: ReadArgs,
}

impl LogArgs {
    pub fn keying(&self, settings: &Settings, default: Level) -> anyhow::Result<Keying> {
        Ok(Keying {
            level: self.matching.level(settings, default)?,
            key_by: self.matching.key_by(settings),
        })
    }

    pub fn read(
        &self,
        logs: &[PathBuf],
        keying: Keying,
        settings: &Settings,
    ) -> anyhow::Result<Traffic> {
        let options = Options {
            read: self.read.options(settings)?,
            keying,
            sample: self.sample.map(|rate| rate.0),
            unmask: self.unmask,
        };
        let semantic = (keying.level == Level::Semantic)
            .then(|| self.matching.semantic(settings))
            .transpose()?;
        let mut traffic = Traffic::read(logs, options, settings, &progress::bytes("Reading"))?;
        if let Some(semantic) = semantic {
            traffic.find_paraphrases(
                &semantic,
                &settings.matching,
                &progress::items("Embedding"),
            )?;
        }
        traffic.input.warnings.iter().for_each(|warning| warn(warning));
        Ok(traffic)
    }
}

/// Flags that override the `[cost]` table.
#[derive(clap::Args)]
#[command(next_help_heading = "Cost model")]
pub struct CostArgs {
    /// When a TTL starts [default: fixed]
    #[arg(long, value_name = "KIND")]
    pub expiry: Option<Expiry>,

    /// The same as --expiry sliding
    #[arg(long, conflicts_with = "expiry")]
    sliding: bool,

    /// What cache memory costs, in USD per GiB and month [default: 15]
    #[arg(long, value_name = "USD")]
    memory_price: Option<Usd>,
}

impl CostArgs {
    pub fn expiry(&self) -> Option<Expiry> {
        self.expiry.or(self.sliding.then_some(Expiry::Sliding))
    }

    pub fn apply(&self, settings: &mut Settings) {
        settings.cost.expiry = self.expiry().unwrap_or(settings.cost.expiry);
        settings.cost.memory_price = self.memory_price.unwrap_or(settings.cost.memory_price);
    }
}

/// Flags that steer the advice.
#[derive(clap::Args)]
#[command(next_help_heading = "Cost model")]
pub struct AdviceArgs {
    /// The share of hits that may serve an outdated answer, in every category [default: 1%]
    #[arg(long, value_name = "SHARE", value_parser = budget)]
    stale_budget: Option<Share>,

    /// The TTLs in production today, to compare with: 30m, or factual=6h,realtime=5m
    #[arg(long, value_name = "[CATEGORY=]TTL", value_delimiter = ',')]
    current_ttl: Vec<CategoryTtl>,

    #[command(flatten)]
    cost: CostArgs,
}

fn budget(text: &str) -> Result<Share, String> {
    match text.parse()? {
        Share(0.5..) if !text.contains('%') => {
            Err(format!("that allows most hits to be stale; write {text}% if you mean per cent"))
        }
        share => Ok(share),
    }
}

impl AdviceArgs {
    pub fn apply(&self, settings: &mut Settings) {
        self.cost.apply(settings);
        if let Some(budget) = self.stale_budget {
            settings.cost.stale_budget = budget;
            settings.categories.values_mut().for_each(|category| category.stale_budget = None);
        }
        if let Some(flat) = self.current_ttl.iter().rfind(|given| given.category.is_none()) {
            settings.cost.current_ttl = Some(flat.ttl);
            settings.categories.values_mut().for_each(|category| category.current_ttl = None);
        }
        for (category, ttl) in self.current_ttl.iter().filter_map(CategoryTtl::named) {
            settings.categories.entry(category.to_owned()).or_default().current_ttl = Some(ttl);
        }
    }

    pub fn categories(&self) -> impl Iterator<Item = &str> {
        self.current_ttl.iter().filter_map(|given| given.category.as_deref())
    }
}

/// `30m` or `factual=6h`.
#[derive(Clone, Debug)]
pub struct CategoryTtl {
    pub category: Option<String>,
    pub ttl: Seconds,
}

impl CategoryTtl {
    pub fn named(&self) -> Option<(&str, Seconds)> {
        Some((self.category.as_deref()?, self.ttl))
    }
}

impl std::str::FromStr for CategoryTtl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (category, ttl) = text.rsplit_once('=').unwrap_or(("", text));
        Ok(Self {
            category: Some(category.trim().to_owned()).filter(|name| !name.is_empty()),
            ttl: ttl.parse()?,
        })
    }
}

/// Warns of each name that no request's category has: it is likely a typo.
pub fn warn_of_absent<'a>(given: impl Iterator<Item = &'a str>, present: &[&str]) {
    for name in given.filter(|name| !present.iter().any(|known| known.eq_ignore_ascii_case(name))) {
        warn(&format!(
            "no request is in category `{name}`; these logs have {}",
            present[..present.len().min(10)].join(", ")
        ));
    }
}
