//! Cache keys that an application in any language can rebuild.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Categories, Level, Similar, normalize};
use crate::config::Settings;
use crate::text;

/// The version goes up if the `normalized` steps or the hashed parts ever change.
const PREFIX: &str = "llm:v1";

/// Something beside the prompt on which two requests must agree.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum KeyPart {
    /// The model's name
    Model,
    /// The system prompt, history and attachments
    Context,
    /// Sampling parameters and tools
    Params,
    /// Who asks
    User,
    /// Nothing but the prompt
    #[value(alias = "prompt")]
    None,
}

/// What two requests must agree on, beside the prompt, to share an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct KeyBy {
    pub model: bool,
    pub context: bool,
    pub params: bool,
    pub user: bool,
}

impl KeyBy {
    pub fn new(parts: &[KeyPart]) -> Self {
        Self {
            model: parts.contains(&KeyPart::Model),
            context: parts.contains(&KeyPart::Context),
            params: parts.contains(&KeyPart::Params),
            user: parts.contains(&KeyPart::User),
        }
    }

    pub fn parts(self) -> Vec<KeyPart> {
        let parts = [
            self.model.then_some(KeyPart::Model),
            self.context.then_some(KeyPart::Context),
            self.params.then_some(KeyPart::Params),
            self.user.then_some(KeyPart::User),
        ];
        parts.into_iter().flatten().collect()
    }
}

impl Default for KeyBy {
    fn default() -> Self {
        Self::new(&[KeyPart::Model, KeyPart::Context, KeyPart::Params])
    }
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
        let categories = Categories::new(settings)?;
        let similar = Similar::new(&settings.matching);
        let mut worker = (request.level >= Level::Similar).then(|| similar.worker());
        let prefix = settings.matching.key_prefix.as_deref().unwrap_or(PREFIX);
        let mut normalized = String::new();
        let describe = |(&raw, line): (&&str, usize)| {
            normalize(raw, &mut normalized);
            let verdict = categories.by_text(raw, &normalized);
            let category = categories.resolve(verdict, None, &[]);
            let profile = categories.profile(category, !request.scope.user.is_empty());
            let hashed = match &mut worker {
                Some(worker) => worker.canonical(&normalized),
                None if request.level == Level::Exact => raw,
                None => &normalized,
            };
            let key = cache_key(prefix, category, request.scope, hashed);
            // Secrets are recognised by their case and punctuation, so they are masked first.
            let safe = Some(text::mask(raw)).filter(|safe| !request.unmask && safe != raw);
            let shown = match &safe {
                None => hashed.to_owned(),
                Some(safe) if request.level == Level::Exact => safe.to_string(),
                Some(safe) => {
                    normalize(safe, &mut normalized);
                    normalized.clone()
                }
            };
            KeyedPrompt {
                line,
                text: (request.unmask || !verdict.is_private()).then_some(shown),
                masked: safe.is_some(),
                category: category.to_owned(),
                cacheable: profile.starting_ttl > 0,
                key,
            }
        };
        let numbered = prompts.iter().zip(1..);
        Ok(Self {
            level: request.level,
            prompts: numbered
                .filter(|(prompt, _)| !prompt.trim().is_empty())
                .map(describe)
                .collect(),
        })
    }
}
