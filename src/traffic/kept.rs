//! What remains of the batches.

use super::RowId;
use super::digest::Batch;
use super::names::Names;
use super::row::Row;
use super::texts::{AnswerSample, Wordings};
use super::volatile::Marks;
use crate::prompts::Level;

pub struct Kept {
    level: Level,
    pub rows: Vec<Row>,
    /// Models, users and categories.
    pub names: Names,
    pub answers: AnswerSample,
    pub wordings: Wordings,
    pub marks: Marks,
    /// Whether any row names a user.
    pub has_users: bool,
}

impl Kept {
    pub fn new(level: Level) -> Self {
        Self {
            level,
            rows: Vec::new(),
            names: Names::default(),
            answers: AnswerSample::default(),
            wordings: Wordings::new(level),
            marks: Marks::default(),
            has_users: false,
        }
    }

    /// Each table is served in a loop of its own, in which the processor can wait for several
    /// cache misses at once.
    pub fn absorb(&mut self, batch: Batch) {
        let Batch { rows, names, prompts, answers, marks } = batch;
        let mut wanted = Vec::with_capacity(rows.len());
        wanted.extend(rows.iter().map(|row| self.wordings.wants(row.text_at(self.level))));
        for n in (0..rows.len()).filter(|&n| wanted[n] && !prompts.get(n).is_empty()) {
            self.wordings.keep(rows[n].text[0], prompts.get(n));
        }
        (0..rows.len()).for_each(|n| self.answers.push(answers.get(n)));
        self.marks.append(marks, self.rows.len() as RowId);

        self.has_users |= rows.iter().any(|row| row.user != Names::NONE);
        let ids: Vec<_> = names.iter().map(|name| self.names.id(name)).collect();
        self.rows.extend(rows.into_iter().map(|row| Row {
            model: ids[row.model as usize],
            user: ids[row.user as usize],
            category: ids[row.category as usize],
            ..row
        }));
    }
}
