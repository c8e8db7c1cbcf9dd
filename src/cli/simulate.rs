//! The `simulate` command.

use std::path::PathBuf;

use anyhow::ensure;
use jiff::Timestamp;

use super::Exit;
use super::cost_args::{CategoryTtl, CostArgs, warn_of_absent};
use super::log_args::LogArgs;
use super::output_args::OutputArgs;
use crate::config::Settings;
use crate::cost::{Policy, Scenario, Simulation, Tier};
use crate::logs::Input;
use crate::prompts::Level;
use crate::text;
use crate::traffic::Keying;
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

    /// Empty the cache at this time, as a flush or a restart does
    #[arg(long, alias = "restart-at", value_name = "TIME")]
    flush_at: Vec<String>,

    /// Decides the jitter
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
}

pub fn run(args: Args, mut settings: Settings) -> anyhow::Result<Exit> {
    let inputs = [&args.logs[..], &args.policies.policy].concat();
    let destination = args.output.open(&settings.with_own_files(&inputs))?;
    args.cost.apply(&mut settings);
    let policies = args.keyed_policies(&settings)?;
    policies.iter().for_each(|(policy, _)| declare_categories(policy, &mut settings));
    let flushes = args.policies.flush_at.iter().map(|text| args.input.time(text, &settings));
    let flushes = flushes.collect::<anyhow::Result<Vec<_>>>()?;

    let keyings = policies.iter().map(|(_, keying)| *keying);
    let loosest = keyings.reduce(|a, b| a.loosened(b)).expect("clap requires a policy");
    let traffic = args.input.read(&args.logs, loosest, &settings)?;
    ensure_within(&traffic.input, &flushes)?;
    let scenario = Scenario { flushes, seed: args.policies.seed };
    let simulation = Simulation::new(&traffic, &policies, scenario, &settings.cost)?;
    let present = simulation.first.categories.iter().map(|category| category.name.as_str());
    warn_of_absent(&args.policies.ttl, present);
    args.output.write(&destination, &simulation)?;
    Ok(Exit::Done)
}

/// A category is masked unless the settings name it, and would then miss its TTL in the policy.
fn declare_categories(policy: &Policy, settings: &mut Settings) {
    for name in policy.categories.keys().filter(|name| text::mask(name) != name.as_str()) {
        settings.categories.entry(name.clone()).or_default();
    }
}

fn ensure_within(input: &Input, flushes: &[Timestamp]) -> anyhow::Result<()> {
    let Some((first, last)) = input.first_time.zip(input.last_time) else { return Ok(()) };
    for flush in flushes {
        ensure!(
            (first..=last).contains(flush),
            "--flush-at {flush} is outside the logs, which run from {} to {}",
            units::time(first),
            units::time(last)
        );
    }
    Ok(())
}

impl Args {
    /// Every policy as the flags leave it, with its key.
    fn keyed_policies(&self, settings: &Settings) -> anyhow::Result<Vec<(Policy, Keying)>> {
        let files = self.policies.policy.iter().map(|path| Policy::read(path));
        let keyed = |policy: anyhow::Result<Policy>| {
            let mut policy = policy?;
            self.policies.adjust(&mut policy);
            policy.expiry = self.cost.expiry().unwrap_or(policy.expiry);
            // Flags win over a policy's own key, which wins over the settings.
            let mut own = Settings::default();
            own.matching.level = policy.level.or(settings.matching.level);
            own.matching.key_by = policy.key_by.clone().or(settings.matching.key_by.clone());
            Ok((policy, self.input.keying(&own, Level::Normalized)?))
        };
        self.policies.flat(settings).into_iter().map(Ok).chain(files).map(keyed).collect()
    }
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
        let kind = if is_tiered { "tiers over" } else { "a flat" };
        let flat = self.ttl.iter().filter(|given| given.category.is_none());
        let mut policies: Vec<_> =
            flat.map(|given| policy(format!("{kind} {}", given.ttl), given.ttl)).collect();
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
