//! Reduces each request to a [`Row`], on the threads that read the log.

use super::memo::Memo;
use super::names::Names;
use super::row::Row;
use super::sample::Gate;
use super::texts::{self, Strings};
use super::volatile::{Finder, Mark, Marks, Place};
use super::{Keying, RowId, hash, mix};
use crate::logs::{Digest, Request};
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

pub struct Digester<'a> {
    keying: Keying,
    categories: &'a Categories,
    /// `None` below the level that needs it.
    similar: Option<SimilarWorker<'a>>,
    gate: Gate<'a>,
    finder: Finder,
    prompts: Memo<Prompt>,
    /// The latest system prompt and its hash. Comparing is quicker than hashing.
    system: (String, u64),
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
            system: (String::new(), hash("")),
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
        let mut context = 0;
        for message in request.context {
            let (place, text) = match message.role {
                "system" => (Some(Place::SystemPrompt), self.system_hash(message.text)),
                role => ((role == "user").then_some(Place::History), hash(message.text)),
            };
            let steady =
                place.and_then(|place| self.finder.strip(place, message.text, text, request, mark));
            let role = hash(message.role);
            context = mix(context ^ role, text);
            mark.context = mix(mark.context ^ role, steady.map_or(text, hash));
        }
        context
    }

    fn system_hash(&mut self, text: &str) -> u64 {
        if self.system.0 != text {
            text.clone_into(&mut self.system.0);
            self.system.1 = hash(text);
        }
        self.system.1
    }

    fn row(&mut self, text: &str, request: &Request<'_>, mark: &mut Mark) -> Row {
        let (context, params) = (self.context(request, mark), hash(request.params));
        let steady_params = self.finder.strip(Place::Params, request.params, params, request, mark);
        mark.params = steady_params.map_or(params, hash) as u32;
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
            params: params as u32,
            model,
            user,
            category: self.batch.names.id(category),
            answer_bytes: request.answer.map_or(0, |answer| answer.trim_ascii().len() as u32),
            logs_answer: request.answer.is_some(),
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
