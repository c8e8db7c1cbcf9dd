//! The flags of the cost model, and TTLs by category.

use super::warn;
use crate::config::Settings;
use crate::config::cost::{Expiry, stale_budget};
use crate::cost::Recommendation;
use crate::units::{Seconds, Share, Usd};

const CATEGORIES_NAMED: usize = 10;

/// Flags that override the `[cost]` table.
#[derive(clap::Args)]
#[command(next_help_heading = "Cost model")]
pub struct CostArgs {
    /// When a TTL starts [default: fixed]
    #[arg(long, value_name = "KIND")]
    expiry: Option<Expiry>,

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
    #[arg(long, value_name = "SHARE", value_parser = stale_budget)]
    stale_budget: Option<Share>,

    /// The TTLs in production today, to compare with: 30m, or factual=6h,realtime=5m
    #[arg(long, value_name = "[CATEGORY=]TTL", value_delimiter = ',')]
    current_ttl: Vec<CategoryTtl>,

    #[command(flatten)]
    cost: CostArgs,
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

    pub fn warn_of_absent(&self, advice: &Recommendation) {
        let present = advice.categories.iter().map(|category| category.outcome.name.as_str());
        warn_of_absent(&self.current_ttl, present);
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
pub fn warn_of_absent<'a>(given: &[CategoryTtl], present: impl Iterator<Item = &'a str> + Clone) {
    for (name, _) in given.iter().filter_map(CategoryTtl::named) {
        if !present.clone().any(|known| known.eq_ignore_ascii_case(name)) {
            let some = Vec::from_iter(present.clone().take(CATEGORIES_NAMED)).join(", ");
            warn(&format!("no request is in category `{name}`; these logs have {some}"));
        }
    }
}
