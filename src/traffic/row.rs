//! One request, without its text.

use crate::prompts::Level;

#[derive(Clone, Copy, Debug, Default)]
pub struct Row {
    /// The prompt's hash at the exact, normalized and similar levels.
    pub text: [u64; 3],
    pub context: u64,
    /// Half a hash is enough: it only has to tell apart requests that agree in all else.
    pub params: u32,
    pub model: u32,
    pub user: u32,
    pub category: u32,
    pub is_private: bool,
    /// It was kept by the luck of its hash, and so stands for others.
    pub is_sampled: bool,
}

impl Row {
    pub fn text_at(&self, level: Level) -> u64 {
        self.text[level.min(Level::Similar) as usize]
    }
}
