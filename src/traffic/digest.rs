//! Reduces each request to a [`Row`], on the threads that read the log.

use super::names::Names;
use super::sample::Gate;
use super::texts::{self, Strings};
use super::volatile::{Finder, Mark, Marks, Place};
use super::{Keying, RowId, hash, mix};
use crate::logs::{Digest, Request};
use crate::prompts::{Categories, Level, Similar, SimilarWorker, TextVerdict, normalize};

/// How many prompts each thread remembers the work for.
const REMEMBERED: usize = 1 << 15;

const TURNS_RECALLED: usize = 4;

/// One request, without its text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Row {
    /// The prompt's hash at the exact, normalized and similar levels.
    pub text: [u64; 3],
    pub context: u64,
    pub params: u64,
    pub model: u32,
    pub user: u32,
    pub category: u32,
    /// `None` if the answer was not logged.
    pub answer_bytes: Option<u32>,
    pub has_prompt: bool,
    pub is_private: bool,
    /// It was kept by the luck of its hash, and so stands for others.
    pub is_sampled: bool,
}

impl Row {
    pub fn text_at(&self, level: Level) -> u64 {
        self.text[level.min(Level::Similar) as usize]
    }
}

/// The requests of one chunk. Ids and row numbers are the chunk's own.
#[derive(Default)]
pub struct Batch {
    pub rows: Vec<Row>,
    pub names: Names,
    pub prompts: Strings,
    pub answers: Strings,
    pub marks: Marks,
}

/// What a prompt's text alone decides.
#[derive(Clone, Copy, Default)]
struct Prompt {
    text: [u64; 3],
    verdict: TextVerdict,
    may_be_volatile: bool,
    /// Each use lets it keep its slot against one other prompt, so one-offs do not push it out.
    uses: u8,
}

pub struct Digester<'a> {
    keying: Keying,
    categories: &'a Categories,
    similar: SimilarWorker<'a>,
    gate: Gate<'a>,
    finder: Finder,
    /// Recent prompts, each in the slot that its hash picks.
    remembered: Vec<Prompt>,
    normalized: String,
    batch: Batch,
}

impl<'a> Digester<'a> {
    pub fn new(
        keying: Keying,
        categories: &'a Categories,
        similar: &'a Similar,
        gate: Gate<'a>,
    ) -> Self {
        Self {
            keying,
            categories,
            similar: similar.worker(),
            gate,
            finder: Finder::default(),
            remembered: vec![Prompt::default(); REMEMBERED],
            normalized: String::new(),
            batch: Batch::default(),
        }
    }

    fn prompt(&mut self, text: &str) -> Prompt {
        let exact = hash(text);
        let slot = &mut self.remembered[exact as usize % REMEMBERED];
        if slot.text[0] == exact {
            slot.uses = slot.uses.saturating_add(1);
            return *slot;
        }
        normalize(text, &mut self.normalized);
        let similar = (self.keying.level >= Level::Similar)
            .then(|| hash(self.similar.canonical(&self.normalized)));
        let prompt = Prompt {
            text: [exact, hash(&self.normalized), similar.unwrap_or(0)],
            verdict: self.categories.by_text(text, &self.normalized),
            may_be_volatile: Finder::has_candidates(text),
            uses: 0,
        };
        match slot.uses {
            0 => *slot = prompt,
            _ => slot.uses -= 1,
        }
        prompt
    }

    /// The hash of the context, with what is volatile in it noted in `mark`.
    fn context(&mut self, request: &Request<'_>, mark: &mut Mark) -> u64 {
        let mut context = 0;
        for message in request.context {
            let (role, text) = (hash(message.role), hash(&message.text));
            let steady = match message.role {
                "system" => {
                    self.finder.strip(Place::SystemPrompt, &message.text, text, request, mark)
                }
                "user" => self.finder.strip(Place::History, &message.text, text, request, mark),
                _ => None,
            };
            context = mix(context ^ role, text);
            mark.context = mix(mark.context ^ role, steady.map_or(text, hash));
        }
        context
    }

    fn row(&mut self, text: &str, request: &Request<'_>, mark: &mut Mark) -> Row {
        let mut prompt = self.prompt(text);
        // "Savings" is as private as the "What is my balance?" that led to it.
        for turn in request
            .context
            .iter()
            .rev()
            .filter(|message| message.role == "user")
            .take(TURNS_RECALLED)
        {
            if !prompt.verdict.is_private() {
                prompt.verdict = Some(self.prompt(&turn.text).verdict)
                    .filter(|earlier| earlier.is_private())
                    .unwrap_or(prompt.verdict);
            }
        }
        let row = Row {
            text: prompt.text,
            context: self.context(request, mark),
            params: hash(request.params),
            model: self.batch.names.id(request.model),
            user: self.batch.names.id(request.user.unwrap_or("")),
            category: self.batch.names.id(self.categories.resolve(
                prompt.verdict,
                request.category,
                request.fields,
            )),
            answer_bytes: request.answer.map(|answer| answer.trim_ascii().len() as u32),
            has_prompt: true,
            is_private: prompt.verdict.is_private(),
            is_sampled: false,
        };
        mark.params = self
            .finder
            .strip(Place::Params, request.params, row.params, request, mark)
            .map_or(row.params, hash);
        mark.text = row.text;
        if prompt.may_be_volatile
            && let Some(steady) = self
                .finder
                .strip(Place::Message, text, row.text[0], request, mark)
                .map(str::to_owned)
        {
            mark.text = self.prompt(&steady).text;
        }
        row
    }
}

impl Digest for Digester<'_> {
    type Batch = Batch;

    fn add(&mut self, request: &Request<'_>) -> bool {
        let mut mark = Mark { row: self.batch.rows.len() as RowId, ..Mark::default() };
        let mut row =
            request.prompt.map(|text| self.row(text, request, &mut mark)).unwrap_or_default();
        // By what is steady in a request, so that a sample can still show its key busters.
        let unit = mix(
            mark.text[self.keying.level.min(Level::Similar) as usize],
            if self.keying.key_by.context { mark.context } else { 0 },
        );
        let Some(is_sampled) = self.gate.admit(request.prompt.map(|_| unit)) else {
            return false;
        };
        row.is_sampled = is_sampled;
        self.batch.rows.push(row);
        self.batch
            .prompts
            .push(texts::cut(request.prompt.unwrap_or(""), texts::prompt_bytes(self.keying.level)));
        self.batch.answers.push(
            request
                .answer
                .filter(|answer| answer.len() <= texts::ANSWER_BYTES)
                .unwrap_or("")
                .trim_ascii(),
        );
        self.batch.marks.push(mark);
        true
    }

    fn take_batch(&mut self) -> Batch {
        self.batch.marks.examples = self.finder.take_examples();
        let next = Batch {
            rows: Vec::with_capacity(self.batch.rows.capacity()),
            prompts: self.batch.prompts.with_room_of(),
            answers: self.batch.answers.with_room_of(),
            ..Batch::default()
        };
        std::mem::replace(&mut self.batch, next)
    }
}
