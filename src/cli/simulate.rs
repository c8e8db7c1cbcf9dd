//! The `simulate` command.

use std::path::PathBuf;

use anyhow::ensure;
use jiff::Timestamp;

use super::Exit;
use super::log_args::{CategoryTtl, CostArgs, LogArgs, warn_of_absent};
use super::output_args::OutputArgs;
use crate::config::Settings;
use crate::cost::{Policy, Scenario, Simulation, Tier};
use crate::prompts::Level;
use crate::units::{self, Seconds, Share};

/// What a given policy would have done, hour by hour
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("what").args(["ttl", "policy"]).multiple(true).required(true),
    after_help = "\
Examples:
  ttlscope simulate logs/ --ttl 30m --jitter 5m
  ttlscope simulate logs/ --ttl 30m --ttl 2h --policy policy.toml      Three policies side by side
  ttlscope simulate logs/ --ttl 30m,factual=6h,personal=0              One tiered policy
  ttlscope simulate logs/ --ttl 1h --single-flight --flush-at 2026-12-09T20:00Z"
)]
pub struct Args {
    /// Files or folders of logs; `-` reads stdin
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    policies: PolicyArgs,

    #[command(flatten)]
    input: LogArgs,

    #[command(flatten)]
    cost: CostArgs,
}

/// The options change every policy given, files too.
#[derive(clap::Args)]
#[command(next_help_heading = "Policy")]
struct PolicyArgs {
    /// A flat TTL, each of which is a policy; or CATEGORY=TTL, an exception to them all
    #[arg(long, value_name = "[CATEGORY=]TTL", value_delimiter = ',')]
    ttl: Vec<CategoryTtl>,

    /// A policy in TOML or JSON, as `recommend --export` writes it
    #[arg(long, value_name = "FILE")]
    policy: Vec<PathBuf>,

    /// Add a random time up to this to every TTL
    #[arg(long, value_name = "DURATION")]
    jitter: Option<Seconds>,

    /// Double a key's TTL while its answer holds, up to the ceiling; halve it on a change
    #[arg(long)]
    adaptive: bool,

    /// Store empty answers and permanent errors for this long
    #[arg(long, value_name = "DURATION")]
    negative_ttl: Option<Seconds>,

    /// Let a request wait for a call that is under way, not make its own
    #[arg(long)]
    single_flight: bool,

    /// Refresh an entry in the background when it is hit in this last share of its life
    #[arg(long, value_name = "SHARE", num_args = 0..=1, require_equals = true, default_missing_value = "10%")]
    refresh_ahead: Option<Share>,

    /// Empty the cache at this time, as a flush or a restart does; UTC if it has no zone
    #[arg(long, alias = "restart-at", value_name = "TIME", value_parser = time)]
    flush_at: Vec<Timestamp>,

    /// Decides the jitter
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
}

fn time(text: &str) -> Result<Timestamp, String> {
    let ms = crate::logs::parse_time(text, &jiff::tz::TimeZone::UTC);
    ms.and_then(|ms| Timestamp::from_millisecond(ms).ok())
        .ok_or_else(|| "write it as 2026-12-09T20:00Z".to_owned())
}

pub fn run(args: Args, mut settings: Settings) -> anyhow::Result<Exit> {
    let destination = args.output.open(&[&args.logs[..], &args.policies.policy].concat())?;
    args.cost.apply(&mut settings);
    let mut policies = args.policies.flat(&settings);
    for path in &args.policies.policy {
        policies.push(Policy::read(path)?);
    }
    for policy in &mut policies {
        args.policies.adjust(policy);
        policy.expiry = args.cost.expiry().unwrap_or(policy.expiry);
    }
    // Flags win over a policy's own key, which wins over the settings.
    let mut keyings = Vec::new();
    for policy in &policies {
        let mut own = Settings::default();
        own.matching.level = policy.level.or(settings.matching.level);
        own.matching.key_by = policy.key_by.clone().or_else(|| settings.matching.key_by.clone());
        keyings.push(args.input.keying(&own, Level::Normalized)?);
    }
    let loosest =
        keyings.iter().copied().reduce(|a, b| a.loosened(b)).expect("clap requires a policy");

    let traffic = args.input.read(&args.logs, loosest, &settings)?;
    if let Some((first, last)) = traffic.input.first_time.zip(traffic.input.last_time) {
        for flush in &args.policies.flush_at {
            ensure!(
                (first..=last).contains(flush),
                "--flush-at {flush} is outside the logs, which run from {} to {}",
                units::time(first),
                units::time(last)
            );
        }
    }
    let scenario = Scenario { flushes: args.policies.flush_at.clone(), seed: args.policies.seed };
    let simulation = Simulation::new(
        &traffic,
        &policies.into_iter().zip(keyings).collect::<Vec<_>>(),
        scenario,
        &settings.cost,
    )?;
    let present: Vec<_> =
        simulation.first.categories.iter().map(|category| category.name.as_str()).collect();
    warn_of_absent(
        args.policies.ttl.iter().filter_map(|given| given.category.as_deref()),
        &present,
    );
    args.output.write(&destination, &simulation)?;
    Ok(Exit::Done)
}

impl PolicyArgs {
    /// The policies that `--ttl` gives.
    fn flat(&self, settings: &Settings) -> Vec<Policy> {
        let is_tiered = self.ttl.iter().any(|given| given.category.is_some());
        let policy = |name: String, ttl: Seconds| Policy {
            name,
            ttl,
            expiry: settings.cost.expiry,
            ..Policy::default()
        };
        let flat = self.ttl.iter().filter(|given| given.category.is_none());
        let mut policies: Vec<_> = flat
            .map(|given| {
                policy(
                    format!("{} {}", if is_tiered { "tiers over" } else { "a flat" }, given.ttl),
                    given.ttl,
                )
            })
            .collect();
        if policies.is_empty() && self.policy.is_empty() {
            policies.push(policy("these tiers".to_owned(), Seconds(0)));
        }
        policies
    }

    fn adjust(&self, policy: &mut Policy) {
        for (category, ttl) in self.ttl.iter().filter_map(CategoryTtl::named) {
            policy.categories.insert(category.to_owned(), Tier { ttl, ..Tier::default() });
        }
        if let Some(jitter) = self.jitter {
            policy.jitter = jitter;
            policy.categories.values_mut().for_each(|tier| tier.jitter = jitter);
        }
        policy.adaptive |= self.adaptive;
        policy.single_flight |= self.single_flight;
        policy.negative_ttl = self.negative_ttl.unwrap_or(policy.negative_ttl);
        policy.refresh_ahead = self.refresh_ahead.unwrap_or(policy.refresh_ahead);
    }
}
