//! Prices the calls that logged no cost, and cache hits as if they had missed.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use foldhash::HashMap;
use jiff::Timestamp;

use crate::logs::findings::{Entries, Facts};
use crate::logs::{Call, Outcome, Prices};

const NO_MODEL: &str = "(no model)";

/// Returns the models of the answered calls that remain without a price.
pub fn fill(
    entries: &mut Entries,
    origins: &HashMap<u32, u32>,
    prices: &Prices,
    time: Option<Timestamp>,
) -> Vec<String> {
    let Entries { calls, facts, models, .. } = entries;
    // Looked up only when needed, since the published table takes a while to load.
    let listed = vec![OnceCell::new(); models.list.len()];
    let by_list = |facts: &Facts| {
        let model = &models.list[facts.model as usize];
        let names: Vec<_> =
            [&model.name].into_iter().chain(&model.served_as).map(String::as_str).collect();
        prices.rates(&names, time.and_then(|time| time.try_into().ok()))
    };
    let by_list = |facts: &Facts| {
        let rates = facts
            .tokens
            .any()
            .then(|| *listed[facts.model as usize].get_or_init(|| by_list(facts)))??;
        Some(rates.price(facts.tokens))
    };
    let costs = |facts: &Facts| &models.list[facts.model as usize].costs;
    let by_log = |facts: &Facts| {
        Some(costs(facts).rates().filter(|_| facts.tokens.any())?.price(facts.tokens))
    };

    // For each model, the sum and the number of the prices that were worked out.
    let mut estimates = vec![(0.0, 0.0); models.list.len()];
    for facts in facts.iter() {
        let call = &mut calls[facts.call as usize];
        if call.price().is_none()
            && call.cache_hit != Some(true)
            && let Some(usd) = by_list(facts).or_else(|| by_log(facts))
        {
            call.price = usd as f32;
            let (sum, count) = estimates[facts.model as usize];
            estimates[facts.model as usize] = (sum + usd, count + 1.0);
        }
    }
    let mut unpriced = BTreeSet::new();
    for facts in facts.iter() {
        let call = calls[facts.call as usize];
        let mut price = call.price();
        if call.cache_hit == Some(true) {
            let (sum, count) = estimates[facts.model as usize];
            let by_model = || {
                by_log(facts)
                    .or_else(|| by_list(facts))
                    .or(costs(facts).mean())
                    .or(crate::units::ratio(sum, count))
            };
            let as_miss =
                origins.get(&facts.call).and_then(|&origin| calls[origin as usize].price());
            let as_miss = as_miss.or_else(|| by_model().map(|usd| usd as f32));
            // Some logs give a hit its full price, and others the small one of the look-up.
            price = price.filter(|&own| own >= as_miss.unwrap_or(0.0) / 2.0).or(as_miss);
            calls[facts.call as usize].price = price.unwrap_or(Call::NO_PRICE);
        }
        if price.is_none() && call.outcome == Outcome::Answered && !call.duplicate {
            unpriced.insert(models.list[facts.model as usize].name.as_str());
        }
    }
    // A log without any price gets no money figures, and so leaves nothing out of them.
    let has_prices = || calls.iter().any(|call| call.price().is_some());
    let named = |name: &str| match name {
        "" => has_prices().then(|| NO_MODEL.to_owned()),
        name => Some(name.to_owned()),
    };
    unpriced.into_iter().filter_map(named).collect()
}
