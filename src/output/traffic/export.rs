//! The advised policy as settings to ship.

use std::collections::BTreeSet;

use super::{key, outcome, provenance};
use crate::config::cost::Expiry;
use crate::cost::Recommendation;
use crate::cost::export::LiteLlm;
use crate::output::{escape, json};

const COMMENT_WIDTH: usize = 96;

fn comment(text: &str) -> String {
    let options =
        textwrap::Options::new(COMMENT_WIDTH).initial_indent("# ").subsequent_indent("# ");
    textwrap::fill(&escape::controls(text), options) + "\n"
}

fn header(advice: &Recommendation) -> String {
    comment(&format!(
        "TTLs in seconds, from ttlscope. Write entries with TTL + random(0, jitter); a TTL of 0 means do not cache. Keyed by {}, a cache {}.",
        key(advice.matching),
        outcome(&advice.total)
    )) + &advice
        .sampling
        .map_or_else(String::new, |sampling| comment(&provenance::sample(sampling)))
}

pub fn json(advice: &Recommendation) -> anyhow::Result<String> {
    json::pretty(&advice.policy)
}

pub fn toml(advice: &Recommendation) -> anyhow::Result<String> {
    Ok(header(advice) + "\n" + &::toml::to_string(&advice.policy)?)
}

pub fn env(advice: &Recommendation) -> anyhow::Result<String> {
    let (mut text, mut rollback, mut used) = (header(advice), String::new(), BTreeSet::new());
    text += &comment(
        "Variables cannot hold the rules that sort prompts into categories or the key itself; `ttlscope key` shows both.",
    );
    if advice.policy.expiry == Expiry::Sliding {
        text += &comment("Expiry is sliding: each hit starts the TTL again.");
    }
    for (name, tier) in &advice.policy.categories {
        let variable = variable(name);
        anyhow::ensure!(
            used.insert(variable.clone()),
            "two categories would both be CACHE_TTL_{variable}; rename `{name}`, or export as toml or json"
        );
        text += &format!(
            "CACHE_TTL_{variable}={}\nCACHE_JITTER_{variable}={}\n",
            tier.ttl.0, tier.jitter.0
        );
        rollback.extend(
            tier.previous_ttl.map(|previous| format!("# CACHE_TTL_{variable}={}\n", previous.0)),
        );
    }
    if !rollback.is_empty() {
        text += &format!("\n# To roll back:\n{rollback}");
    }
    Ok(text)
}

/// A name that every shell takes.
fn variable(category: &str) -> String {
    let spell = |c: char| match c {
        _ if c.is_ascii_alphanumeric() => c.to_ascii_uppercase().to_string(),
        _ if c.is_ascii() => "_".to_owned(),
        _ => format!("U{:04X}", c as u32),
    };
    category.chars().map(spell).collect()
}

pub fn litellm(export: &LiteLlm) -> String {
    let user = if export.keyed_by_user {
        ", its `user` included (so every request must carry one, or users share entries)"
    } else {
        ""
    };
    let mut text = comment(&format!(
        "LiteLLM keys on the exact request{user}, and expires entries a fixed time after the write. It cannot express normalised or similar keys, jitter, or a TTL by category."
    ));
    text += &comment(&format!("With the one TTL below it {}.", outcome(&export.flat)));
    text += &comment(&format!("With each request's own TTL it {}.", outcome(&export.tiered)));
    text +=
        &comment(&format!("A cache of your own, keyed as advised, {}.", outcome(&export.advised)));
    text += &format!(
        "litellm_settings:\n  cache: true\n  cache_params:\n    type: redis\n    ttl: {}\n",
        export.ttl_seconds
    );
    if export.opt_in {
        text += "    # Some of this traffic must not be cached, so a request is cached only if it asks to be.\n    mode: default_off\n";
    }
    text += "\n# For a TTL by category, add to the body of each request:\n";
    for (name, tier) in &export.policy.categories {
        let cache = match tier.ttl.0 {
            0 => r#"{"no-cache": true, "no-store": true}"#.to_owned(),
            ttl if export.opt_in => format!(r#"{{"use-cache": true, "ttl": {ttl}}}"#),
            ttl => format!(r#"{{"ttl": {ttl}}}"#),
        };
        let previous = tier
            .previous_ttl
            .map(|previous| format!("  (to roll back: {})", previous.0))
            .unwrap_or_default();
        text += &format!("#   {}: \"cache\": {cache}{previous}\n", escape::controls(name));
    }
    escape::ci_commands(&text)
}
