//! What a call costs when its log does not say.

use std::collections::HashMap;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, ensure};
use genai_prices::{PriceRequest, Usage, UsageKey};

use super::body::Tokens;
use super::syntax::{Arena, Value, json};
use crate::config::prices::ModelPrice;

const MILLION: f64 = 1e6;

/// USD per token.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rates {
    input: f64,
    output: f64,
    cache_read: f64,
    cache_write: f64,
}

impl Rates {
    fn new(input: f64, output: f64, cache_read: Option<f64>, cache_write: Option<f64>) -> Self {
        Self {
            input,
            output,
            cache_read: cache_read.unwrap_or(input),
            cache_write: cache_write.unwrap_or(input),
        }
    }

    pub fn price(self, tokens: Tokens) -> f64 {
        f64::from(tokens.input.unwrap_or(0).saturating_sub(tokens.cached())) * self.input
            + f64::from(tokens.cache_read) * self.cache_read
            + f64::from(tokens.cache_write) * self.cache_write
            + f64::from(tokens.output.unwrap_or(0)) * self.output
    }
}

/// The prices that the user gave, by model name in lower case.
#[derive(Debug, Default)]
pub struct Prices {
    stated: HashMap<String, Rates>,
    from_file: HashMap<String, Rates>,
}

impl Prices {
    /// The name under which a price applies to every model that has none of its own.
    pub const ANY_MODEL: &str = "*";

    pub fn set(&mut self, model: &str, price: ModelPrice) {
        let per_token = |usd: f64| usd / MILLION;
        let (read, write) = (price.cache_read.map(per_token), price.cache_write.map(per_token));
        self.stated.insert(
            model.to_lowercase(),
            Rates::new(per_token(price.input), per_token(price.output), read, write),
        );
    }

    /// Reads LiteLLM's `model_prices_and_context_window.json`.
    pub fn load(&mut self, path: &Path) -> anyhow::Result<()> {
        let (text, arena) = (crate::config::read_text(path)?, Arena::default());
        let expected = || {
            format!(
                "{} is not a price file like LiteLLM's model_prices_and_context_window.json",
                path.display()
            )
        };
        let models = json::parse(&text, &arena).ok().with_context(expected)?.0.members();
        let by_name: HashMap<_, _> = models.iter().copied().collect();
        let rates = |entry: Value<'_>| {
            let rate = |key| {
                entry
                    .get(key)
                    .scalar()?
                    .parse::<f64>()
                    .ok()
                    .filter(|usd| usd.is_finite() && *usd >= 0.0)
            };
            let (input, output) =
                (rate("input_cost_per_token")?, rate("output_cost_per_token").unwrap_or(0.0));
            let cached =
                (rate("cache_read_input_token_cost"), rate("cache_creation_input_token_cost"));
            (input + output > 0.0).then(|| Rates::new(input, output, cached.0, cached.1))
        };
        for &(name, entry) in models {
            let original =
                |entry: &Value<'_>| by_name.get(entry.get("alias_of").scalar()?).copied();
            let found = std::iter::successors(Some(entry), original).take(8).find_map(rates);
            self.from_file.extend(
                found.filter(|_| name != "sample_spec").map(|rates| (name.to_lowercase(), rates)),
            );
        }
        ensure!(!self.from_file.is_empty(), expected());
        Ok(())
    }

    /// The rates of a model that goes by any of `names`, as they were at `time`.
    pub fn rates(&self, names: &[&str], time: Option<SystemTime>) -> Option<Rates> {
        let spellings: Vec<_> = names.iter().flat_map(|name| spellings(name)).collect();
        let find = |table: &HashMap<String, Rates>| {
            spellings.iter().find_map(|name| table.get(name).copied())
        };
        find(&self.stated)
            .or_else(|| find(&self.from_file))
            .or_else(|| self.stated.get(Self::ANY_MODEL).copied())
            .or_else(|| spellings.iter().find_map(|name| published(name, time)))
    }
}

/// The name, then the name without a provider's path or ARN, then that without a date.
fn spellings(name: &str) -> Vec<String> {
    let name = name.to_lowercase();
    let bare = name.rsplit('/').next().unwrap_or(&name);
    let undated = [9, 11].into_iter().find_map(|length| {
        let (start, date) = bare.split_at_checked(bare.len().checked_sub(length)?)?;
        (date.starts_with("-20") && date.bytes().all(|byte| byte == b'-' || byte.is_ascii_digit()))
            .then_some(start)
    });
    let mut all: Vec<_> = [Some(name.as_str()), Some(bare), undated]
        .into_iter()
        .flatten()
        .map(str::to_owned)
        .collect();
    all.dedup();
    all
}

/// The list price in the table that `genai-prices` ships. Its calculator is too slow to ask for
/// every call, so it is asked for a short one of each kind of token.
fn published(model: &str, time: Option<SystemTime>) -> Option<Rates> {
    const PROBE: f64 = 1000.0;
    let is_bedrock = ["amazon.", "anthropic.", "meta.", "mistral.", "cohere.", "deepseek."]
        .iter()
        .any(|maker| model.contains(maker));
    let (provider, model) = match model.split_once('/') {
        _ if is_bedrock => (Some("aws"), model),
        Some((provider, model)) => (Some(provider), model),
        None => (None, model),
    };
    let rate = |keys: &[UsageKey]| {
        let mut usage = Usage::new();
        for key in keys {
            usage.insert(key.clone(), PROBE);
        }
        let mut request = PriceRequest::new(model, &usage);
        (request.provider_id, request.timestamp) = (provider, time);
        genai_prices::calculate(&request).ok().map(|price| price.total_price / PROBE)
    };
    let (input, output) = (rate(&[UsageKey::INPUT_TOKENS])?, rate(&[UsageKey::OUTPUT_TOKENS])?);
    let cached = |key| rate(&[UsageKey::INPUT_TOKENS, key]);
    (input + output > 0.0).then(|| {
        Rates::new(
            input,
            output,
            cached(UsageKey::CACHE_READ_TOKENS),
            cached(UsageKey::CACHE_WRITE_TOKENS),
        )
    })
}

/// Sums over a model's calls that logged a cost, from which its rates can be recovered.
#[derive(Clone, Copy, Debug, Default)]
pub struct LoggedCosts([f64; 7]);

impl LoggedCosts {
    #[inline]
    pub fn add(&mut self, tokens: Tokens, usd: f64) {
        let [input, output] =
            [tokens.input, tokens.output].map(|count| f64::from(count.unwrap_or(0)));
        self.merge(&Self([
            1.0,
            usd,
            input * input,
            input * output,
            output * output,
            input * usd,
            output * usd,
        ]));
    }

    #[inline]
    pub fn merge(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own += other);
    }

    pub fn mean(&self) -> Option<f64> {
        crate::units::ratio(self.0[1], self.0[0])
    }

    /// The least-squares rates or, where the calls cannot tell input from output, one for both.
    pub fn rates(&self) -> Option<Rates> {
        let [_, _, in_in, in_out, out_out, in_usd, out_usd] = self.0;
        let determinant = in_in * out_out - in_out * in_out;
        let input = (in_usd * out_out - out_usd * in_out) / determinant;
        let output = (out_usd * in_in - in_usd * in_out) / determinant;
        if determinant > 1e-9 * in_in * out_out && input >= 0.0 && output >= 0.0 {
            return Some(Rates::new(input, output, None, None));
        }
        let both = crate::units::ratio(in_usd + out_usd, in_in + 2.0 * in_out + out_out)?;
        Some(Rates::new(both, both, None, None))
    }
}
