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

/// What a member of a provider's or a tracer's object of counts holds.
#[derive(Clone, Copy)]
pub enum Counted {
    /// With the cached tokens.
    WholeInput,
    Input,
    Output,
    Total,
    /// Gemini's, which its output never includes.
    Thoughts,
    Reasoning,
    CachedInInput,
    InputDetails,
    CacheRead,
    CacheWrite,
}

impl Counted {
    /// The members of `usage` that count tokens.
    #[inline]
    pub fn members<'a>(usage: Value<'a>, arena: &'a Arena) -> &'a mut [(Self, Value<'a>)] {
        let known = |&(key, value)| Some((Self::named(names::snake(key, arena))?, value));
        arena.collect(usage.members().iter().filter_map(known))
    }

    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "prompt_tokens" | "prompt_token" | "prompt_token_count" | "prompt" => Self::WholeInput,
            "input_tokens" | "input_token_count" | "input" | "in" => Self::Input,
            "completion_tokens"
            | "completion_token"
            | "completion"
            | "candidates_token_count"
            | "output_tokens"
            | "output_token_count"
            | "output"
            | "out" => Self::Output,
            "total_tokens" | "total" => Self::Total,
            "thoughts_token_count" => Self::Thoughts,
            "output_reasoning_tokens" | "output_reasoning" => Self::Reasoning,
            "cached_content_token_count" | "cached_tokens" => Self::CachedInInput,
            "prompt_tokens_details" | "input_tokens_details" | "input_token_details" => {
                Self::InputDetails
            }
            "cache_read_input_tokens"
            | "cache_read_input_token_count"
            | "input_cached_tokens"
            | "input_cache_read" => Self::CacheRead,
            "cache_creation_input_tokens"
            | "cache_write_input_tokens"
            | "cache_write_input_token_count"
            | "input_cache_creation" => Self::CacheWrite,
            _ => return None,
        })
    }
}

impl Tokens {
    #[inline]
    pub fn read(usage: &[(Counted, Value<'_>)]) -> Self {
        let mut tokens = Self::default();
        let (mut total, mut reasoning, mut thoughts) = (None, 0, 0);
        let (mut cache_is_apart, mut input_is_whole) = (false, false);
        for &(counted, value) in usage {
            let count = number::count(value).ok().flatten();
            match counted {
                Counted::WholeInput => (tokens.input, input_is_whole) = (count, true),
                Counted::Input => tokens.input = tokens.input.or(count),
                Counted::Output => tokens.output = count,
                Counted::Total => total = count,
                Counted::Thoughts => thoughts = count.unwrap_or(0),
                Counted::Reasoning => reasoning = count.unwrap_or(0),
                Counted::CachedInInput => tokens.cache_read = count.unwrap_or(0),
                Counted::InputDetails => {
                    let cached = number::count(value.first_of(&["cached_tokens", "cache_read"]));
                    tokens.cache_read = tokens.cache_read.max(cached.ok().flatten().unwrap_or(0));
                }
                Counted::CacheRead => {
                    (tokens.cache_read, cache_is_apart) =
                        (tokens.cache_read.max(count.unwrap_or(0)), true);
                }
                Counted::CacheWrite => {
                    (tokens.cache_write, cache_is_apart) = (count.unwrap_or(0), true);
                }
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
