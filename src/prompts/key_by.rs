//! What two requests must agree on beside their prompts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Something beside the prompt on which two requests must agree.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    clap::ValueEnum,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
)]
#[strum(serialize_all = "lowercase")]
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
