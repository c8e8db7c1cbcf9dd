//! The `[prices]` table.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PriceSettings {
    /// Prices by model name. `"*"` stands for every model that has no other price from you.
    pub models: BTreeMap<String, ModelPrice>,
    /// A copy of LiteLLM's `model_prices_and_context_window.json`.
    pub file: Option<PathBuf>,
}

/// USD per million tokens.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelPrice {
    pub input: f64,
    pub output: f64,
    /// For input that the provider's prompt cache held. The default is `input`.
    pub cache_read: Option<f64>,
    /// For input that was written to that cache. The default is `input`.
    pub cache_write: Option<f64>,
}

impl ModelPrice {
    pub fn is_valid(self) -> bool {
        let mut rates =
            [self.input, self.output].into_iter().chain(self.cache_read).chain(self.cache_write);
        rates.all(|usd| (0.0..1e9).contains(&usd))
    }
}
