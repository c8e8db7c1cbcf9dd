//! Cache keys that an application in any language can rebuild.

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::{Categories, Level, Similar, SimilarWorker, normalize};
use crate::config::Settings;
use crate::text;

/// The version goes up if the `normalized` steps or the hashed parts ever change.
const PREFIX: &str = "llm:v1";

/// What a key has before its category.
pub fn key_prefix(settings: &Settings) -> &str {
    settings.matching.key_prefix.as_deref().unwrap_or(PREFIX)
}

/// The parts of a key beside the prompt. A part that the cache is not keyed by is empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scope<'a> {
    pub model: &'a str,
    pub context: &'a str,
    pub params: &'a str,
    pub user: &'a str,
}

/// `prefix:category:digest`. Each part is hashed after its length, so that no prompt can pass for
/// another user's.
pub fn cache_key(prefix: &str, category: &str, scope: Scope, text: &str) -> String {
    let mut hasher = Sha256::new();
    for part in [scope.model, scope.context, scope.params, scope.user, text] {
        hasher.update(format!("{}:{part},", part.len()));
    }
    let digest =
        hasher.finalize()[..16].iter().fold(0u128, |digest, &byte| digest << 8 | u128::from(byte));
    format!("{prefix}:{category}:{digest:032x}")
}

/// How to build the keys of a [`KeyReport`].
pub struct KeyRequest<'a> {
    pub level: Level,
    pub scope: Scope<'a>,
    pub unmask: bool,
}

/// The result of `key`.
#[derive(Debug, Serialize)]
pub struct KeyReport {
    pub level: Level,
    pub prompts: Vec<KeyedPrompt>,
}

#[derive(Debug, Serialize)]
pub struct KeyedPrompt {
    /// Counted from 1.
    pub line: usize,
    /// The text that is hashed. It is `None` if withheld.
    pub text: Option<String>,
    /// Whether secrets are hidden in `text`, which is then not quite what was hashed.
    pub masked: bool,
    pub category: String,
    /// Whether the answer may be cached under this key.
    pub cacheable: bool,
    pub key: String,
}

impl KeyReport {
    /// Blank prompts are left out.
    pub fn new(
        prompts: &[&str],
        request: &KeyRequest,
        settings: &Settings,
    ) -> anyhow::Result<Self> {
        let similar = Similar::new(&settings.matching);
        let mut keyer = Keyer {
            request,
            prefix: key_prefix(settings),
            categories: Categories::new(settings)?,
            similar: (request.level >= Level::Similar).then(|| similar.worker()),
        };
        let numbered = (1..).zip(prompts).filter(|(_, prompt)| !prompt.trim().is_empty());
        let prompts = numbered.map(|(line, prompt)| keyer.describe(line, prompt)).collect();
        Ok(Self { level: request.level, prompts })
    }
}

struct Keyer<'a> {
    request: &'a KeyRequest<'a>,
    prefix: &'a str,
    categories: Categories,
    /// `None` below the level that needs it.
    similar: Option<SimilarWorker<'a>>,
}

impl Keyer<'_> {
    fn describe(&mut self, line: usize, raw: &str) -> KeyedPrompt {
        let KeyRequest { scope, unmask, .. } = *self.request;
        let verdict = self.categories.by_text(raw, &normalized(raw));
        let hashed = self.at_level(raw);
        // Secrets are recognised by their case and punctuation, so they are masked first.
        let masked = Some(text::mask(raw)).filter(|masked| !unmask && masked != raw);
        let shown = masked.as_ref().map_or_else(|| hashed.clone(), |masked| self.at_level(masked));
        let category = self.categories.resolve(verdict, None, &[]);
        KeyedPrompt {
            line,
            text: (unmask || !verdict.is_private()).then_some(shown),
            masked: masked.is_some(),
            category: category.to_owned(),
            cacheable: self.categories.profile(category, !scope.user.is_empty()).starting_ttl > 0,
            key: cache_key(self.prefix, category, scope, &hashed),
        }
    }

    /// The text that stands for a prompt at the requested level.
    fn at_level(&mut self, raw: &str) -> String {
        match &mut self.similar {
            Some(similar) => similar.canonical(&normalized(raw)).to_owned(),
            None if self.request.level == Level::Exact => raw.to_owned(),
            None => normalized(raw),
        }
    }
}

fn normalized(raw: &str) -> String {
    let mut text = String::new();
    normalize(raw, &mut text);
    text
}
