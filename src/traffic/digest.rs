//! Reduces each request to a [`Row`], on the threads that read the log.

use std::cell::OnceCell;

use super::memo::Memo;
use super::names::Names;
use super::row::Row;
use super::sample::Gate;
use super::texts::{self, Strings};
use super::volatile::{Finder, Mark, Marks, Place};
use super::{Keying, RowId, hash, mix};
use crate::logs::{Digest, Message, Request};
use crate::prompts::{Categories, Level, Similar, SimilarWorker, TextVerdict, normalize};

const TURNS_RECALLED: usize = 4;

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
}

/// Most requests have the system prompt of the one before, and comparing is quicker than hashing.
#[derive(Default)]
struct LatestSystem {
    text: String,
    steady: OnceCell<Option<u64>>,
}

pub struct Digester<'a> {
    keying: Keying,
    categories: &'a Categories,
    /// `None` below the level that needs it.
    similar: Option<SimilarWorker<'a>>,
    gate: Gate<'a>,
    finder: Finder,
    prompts: Memo<Prompt>,
    system: LatestSystem,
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
            similar: (keying.level >= Level::Similar).then(|| similar.worker()),
            gate,
            finder: Finder::default(),
            prompts: Memo::default(),
            system: LatestSystem::default(),
            normalized: String::new(),
            batch: Batch::default(),
        }
    }

    fn prompt(&mut self, text: &str) -> Prompt {
        let exact = hash(text);
        self.prompts.get_or(exact, || {
            normalize(text, &mut self.normalized);
            let similar =
                self.similar.as_mut().map(|similar| hash(similar.canonical(&self.normalized)));
            Prompt {
                text: [exact, hash(&self.normalized), similar.unwrap_or(0)],
                verdict: self.categories.by_text(text, &self.normalized),
                may_be_volatile: Finder::has_candidates(text),
            }
        })
    }

    /// The hash of the context, with what is volatile in it noted in `mark`.
    fn context(&mut self, request: &Request<'_>, mark: &mut Mark) -> u64 {
        let (mut context, mut messages) = (0, request.context);
        if let [Message { role: "system", text }, rest @ ..] = messages
            && let Some(steady) = self.steady_system(text)
        {
            (context, mark.context, messages) = (steady, steady, rest);
        }
        for &Message { role, text } in messages {
            let place = match role {
                "system" => Some(Place::SystemPrompt),
                "user" => Some(Place::History),
                _ => None,
            };
            let whole = hash(text);
            let steady =
                place.and_then(|place| self.finder.strip(place, text, whole, request, mark));
            context = mix(context ^ hash(role), whole);
            mark.context = mix(mark.context ^ hash(role), steady.map_or(whole, hash));
        }
        context
    }

    /// The hash of a context that is only this system prompt, if the request before had it too and
    /// nothing in it can be volatile.
    fn steady_system(&mut self, text: &str) -> Option<u64> {
        if self.system.text != text {
            text.clone_into(&mut self.system.text);
            self.system.steady = OnceCell::new();
            return None;
        }
        *self.system.steady.get_or_init(|| {
            let is_steady = !self.finder.has_spans(Place::SystemPrompt, text, hash(text));
            is_steady.then(|| mix(hash("system"), hash(text)))
        })
    }

    fn params(&mut self, request: &Request<'_>, mark: &mut Mark) -> u32 {
        if request.params.is_empty() {
            return 0;
        }
        let whole = hash(request.params);
        let steady = self.finder.strip(Place::Params, request.params, whole, request, mark);
        mark.params = steady.map_or(whole, hash) as u32;
        whole as u32
    }

    fn row(&mut self, text: &str, request: &Request<'_>, mark: &mut Mark) -> Row {
        let (context, params) = (self.context(request, mark), self.params(request, mark));
        let (model, user) =
            (self.batch.names.id(request.model), self.batch.names.id(request.user.unwrap_or("")));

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
                prompt.verdict = Some(self.prompt(turn.text).verdict)
                    .filter(|earlier| earlier.is_private())
                    .unwrap_or(prompt.verdict);
            }
        }
        let category = self.categories.resolve(prompt.verdict, request.category, request.fields);
        let row = Row {
            text: prompt.text,
            context,
            params,
            model,
            user,
            category: self.batch.names.id(category),
            is_private: prompt.verdict.is_private(),
            is_sampled: false,
        };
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
        let unit = || {
            let context = if self.keying.key_by.context { mark.context } else { 0 };
            request
                .prompt
                .map(|_| mix(mark.text[self.keying.level.min(Level::Similar) as usize], context))
        };
        let Some(is_sampled) = self.gate.admit(unit) else {
            return false;
        };
        row.is_sampled = is_sampled;
        self.batch.rows.push(row);
        self.batch
            .prompts
            .push(texts::cut(request.prompt.unwrap_or(""), texts::prompt_bytes(self.keying.level)));
        let answer = request.answer.unwrap_or("").trim_ascii();
        self.batch.answers.push(if answer.len() <= texts::ANSWER_BYTES { answer } else { "" });
        self.batch.marks.push(mark);
        true
    }

    fn take_batch(&mut self) -> Batch {
        self.batch.marks.examples = self.finder.take_examples();
        let next = Batch {
            rows: Vec::with_capacity(self.batch.rows.capacity()),
            prompts: self.batch.prompts.with_room_of(),
            answers: self.batch.answers.with_room_of(),
            names: self.batch.names.with_room_of(),
            marks: Marks::default(),
        };
        std::mem::replace(&mut self.batch, next)
    }
}
