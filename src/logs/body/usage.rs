//! Token counts. Providers disagree on whether the input includes what their cache held.

use crate::logs::syntax::{Arena, Value, names, number};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tokens {
    /// Includes the two kinds of cached tokens.
    pub input: Option<u32>,
    /// Includes reasoning.
    pub output: Option<u32>,
    pub cache_read: u32,
    pub cache_write: u32,
}

impl Tokens {
    /// Reads a provider's or a tracer's object of counts.
    #[inline]
    pub fn read(usage: Value<'_>, arena: &Arena) -> Self {
        let mut tokens = Self::default();
        let (mut total, mut reasoning, mut thoughts) = (None, 0, 0);
        let (mut cache_is_apart, mut input_is_whole) = (false, false);
        for &(key, value) in usage.members() {
            let count = number::count(value).ok().flatten();
            match names::snake(key, arena) {
                "prompt_tokens" | "prompt_token" | "prompt_token_count" | "prompt" => {
                    (tokens.input, input_is_whole) = (count, true);
                }
                "input_tokens" | "input_token_count" | "input" | "in" => {
                    tokens.input = tokens.input.or(count)
                }
                "completion_tokens"
                | "completion_token"
                | "completion"
                | "candidates_token_count"
                | "output_tokens"
                | "output_token_count"
                | "output"
                | "out" => tokens.output = count,
                "total_tokens" | "total" => total = count,
                "thoughts_token_count" => thoughts = count.unwrap_or(0),
                "output_reasoning_tokens" | "output_reasoning" => reasoning = count.unwrap_or(0),
                "cached_content_token_count" | "cached_tokens" => {
                    tokens.cache_read = count.unwrap_or(0)
                }
                "prompt_tokens_details" | "input_tokens_details" | "input_token_details" => {
                    let cached = number::count(value.first_of(&["cached_tokens", "cache_read"]));
                    tokens.cache_read = tokens.cache_read.max(cached.ok().flatten().unwrap_or(0));
                }
                "cache_read_input_tokens"
                | "cache_read_input_token_count"
                | "input_cached_tokens"
                | "input_cache_read" => {
                    (tokens.cache_read, cache_is_apart) =
                        (tokens.cache_read.max(count.unwrap_or(0)), true);
                }
                "cache_creation_input_tokens"
                | "cache_write_input_tokens"
                | "cache_write_input_token_count"
                | "input_cache_creation" => {
                    (tokens.cache_write, cache_is_apart) = (count.unwrap_or(0), true);
                }
                _ => {}
            }
        }
        // A total that the input and output add up to shows that nothing was taken out of them.
        if total.is_none()
            || total != tokens.input.unwrap_or(0).checked_add(tokens.output.unwrap_or(0))
        {
            tokens.output = tokens.output.map(|output| output.saturating_add(reasoning));
            if cache_is_apart && !input_is_whole {
                tokens.add_cached_to_input();
            }
        }
        if thoughts > 0 {
            tokens.output = Some(thoughts.saturating_add(tokens.output.unwrap_or(0)));
        }
        tokens
    }

    pub fn cached(self) -> u32 {
        self.cache_read.saturating_add(self.cache_write)
    }

    pub fn add_cached_to_input(&mut self) {
        self.input = self.input.map(|input| input.saturating_add(self.cached()));
    }

    /// The larger of each count, since a stream's events and a gateway's columns each tell a part.
    pub fn max(self, other: Self) -> Self {
        Self {
            input: self.input.max(other.input),
            output: self.output.max(other.output),
            cache_read: self.cache_read.max(other.cache_read),
            cache_write: self.cache_write.max(other.cache_write),
        }
    }

    pub fn any(self) -> bool {
        self.input.max(self.output) > Some(0)
    }
}
