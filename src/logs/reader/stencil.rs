//! Most records of a log are the one before with other values. A stencil is a record's JSON with
//! holes where those values stand, and what was made of the record. A record that fits it needs no
//! parsing, no search for its fields and no walk through its messages: only its values are read.
//!
//! A value becomes a hole if the record gave it one use, as it stands, or none. Every other value
//! is part of the text that must be equal, so whatever followed from it still holds.

use foldhash::HashMap;
use strum::VariantArray;

use super::intake::Intake;
use crate::logs::Digest;
use crate::logs::body;
use crate::logs::formats::{Field, Fields, Format, Plans, spans};
use crate::logs::record::{Bodies, Draft, Record, Verdict};
use crate::logs::syntax::{Arena, Value, json, scan};

/// How many records of a chunk may be made into stencils.
const MOST_TRIES: usize = 8;
/// Stencils are given up once this many more records have fitted none than have fitted one.
const PATIENCE: isize = 4;
/// A record this long has too few like it in its chunk to repay a stencil.
const LONGEST_RECORD: usize = 16 << 10;

/// The stencils of one chunk.
pub struct Stencils<'r> {
    arena: &'r Arena,
    known: Vec<Stencil<'r>>,
    /// The one that fitted last, which is tried first.
    latest: usize,
    tries: usize,
    credit: isize,
}

impl<'r> Stencils<'r> {
    pub fn new(arena: &'r Arena, are_wanted: bool) -> Self {
        Self {
            arena,
            known: Vec::new(),
            latest: 0,
            tries: 0,
            credit: if are_wanted { PATIENCE } else { 0 },
        }
    }

    /// Takes in the call that `text` holds, if it fits a stencil.
    #[inline]
    pub fn read<D: Digest>(
        &mut self,
        text: &'r str,
        intake: &mut Intake<'_, '_, D>,
        line: u32,
    ) -> bool {
        if self.are_given_up() {
            return false;
        }
        let arena = self.arena;
        let mut in_turn = (self.latest..self.known.len()).chain(0..self.latest);
        let Some(index) = in_turn.find(|&index| self.known[index].fill(text, arena).is_some())
        else {
            self.credit -= 1;
            return false;
        };
        self.credit += 1;
        self.latest = index;
        let Stencil { format, fields, bodies, .. } = &self.known[index];
        intake.call(&Record::new(fields, bodies, &[], intake.locale(format), arena), format, line);
        true
    }

    /// Makes a stencil of a record that fitted none.
    pub fn learn<'o: 'r>(&mut self, text: &'r str, plans: &mut Plans<'o>) {
        if !self.are_given_up() && self.tries < MOST_TRIES && text.len() <= LONGEST_RECORD {
            self.tries += 1;
            self.known.extend(Stencil::new(text, plans, self.arena));
        }
    }

    pub fn are_given_up(&self) -> bool {
        self.credit <= 0
    }
}

/// Where the value in a hole goes.
#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Nowhere,
    Field(Field),
    /// An index into [`Bodies::usage`].
    Usage(usize),
    Prompt,
    Context(usize),
    Answer,
}

impl Slot {
    /// Whether the value would be used just as any other that this holds of.
    #[inline(always)]
    fn takes<'a>(self, value: Value<'a>, arena: &'a Arena) -> bool {
        match (self, value) {
            (Self::Prompt | Self::Context(_) | Self::Answer, Value::Number(_)) => false,
            (_, Value::Number(_)) => true,
            _ if value.is_blank() || !matches!(value.opened(arena), Value::Text(_)) => false,
            (Self::Prompt | Self::Context(_), Value::Text(text)) => body::is_plain_message(text),
            (Self::Answer, Value::Text(text)) => body::is_plain_answer(text),
            _ => true,
        }
    }
}

struct Hole<'r> {
    slot: Slot,
    /// The JSON from its end up to the next hole.
    after: &'r [u8],
    /// Its JSON in the first record, with `after`, as long as no record has had another value.
    /// Comparing a system prompt or a model's name is much quicker than reading it.
    unchanged: Option<&'r [u8]>,
}

struct Stencil<'r> {
    /// The JSON up to the first hole.
    start: &'r [u8],
    holes: Vec<Hole<'r>>,
    format: &'static Format,
    fields: Fields<'r>,
    bodies: Bodies<'r>,
}

impl<'r> Stencil<'r> {
    /// `None` unless the whole of `text` is one call, with nothing wrapped around it.
    fn new<'o: 'r>(text: &'r str, plans: &mut Plans<'o>, arena: &'r Arena) -> Option<Self> {
        let (record @ Value::Object(members), rest) = json::parse(text, arena).ok()? else {
            return None;
        };
        let (plan, mut fields) = (plans.of(members), Fields::default());
        plan.fill(&mut fields, arena.copy(members), arena);
        let draft = Draft::new(&plan, &fields, arena);
        if draft.verdict != Verdict::Call
            || !json::begins_as_json(text)
            || !rest.trim_ascii().is_empty()
            || spans::flatten(members, arena).is_some()
        {
            return None;
        }
        let bodies = draft.finish(&fields, arena);
        let mut cutter =
            Cutter { text, at: 0, uses: uses(&fields, &bodies), spans: Vec::new(), arena };
        cutter.cut(record)?;

        let (bytes, spans) = (text.as_bytes(), &cutter.spans);
        let ends = spans.iter().skip(1).map(|(_, span)| span.start).chain([bytes.len()]);
        let holes = spans.iter().zip(ends).map(|((slot, span), end)| Hole {
            slot: *slot,
            after: &bytes[span.end..end],
            unchanged: Some(&bytes[span.start..end]),
        });
        Some(Self {
            start: &bytes[..spans.first()?.1.start],
            holes: holes.collect(),
            format: plan.format,
            fields,
            bodies,
        })
    }

    /// Reads the values of `text` into their slots. `None` if it does not fit.
    fn fill(&mut self, text: &'r str, arena: &'r Arena) -> Option<()> {
        let bytes = text.as_bytes();
        let mut at = scan::pass(bytes, 0, self.start)?;
        for hole in &mut self.holes {
            if let Some(next) = hole.unchanged.and_then(|json| scan::pass(bytes, at, json)) {
                at = next;
                continue;
            }
            let (value, end) = json::scalar(text, at, arena).ok()?;
            at = scan::pass(bytes, end, hole.after).filter(|_| hole.slot.takes(value, arena))?;
            hole.unchanged = None;
            match hole.slot {
                Slot::Nowhere => {}
                Slot::Field(field) => self.fields[field] = value,
                Slot::Usage(index) => self.bodies.usage[index].1 = value,
                Slot::Prompt => self.bodies.asked.prompt = value.scalar(),
                Slot::Context(index) => self.bodies.asked.context[index].text = value.scalar()?,
                Slot::Answer => self.bodies.reply.answer = value.scalar(),
            }
        }
        (at == bytes.len()).then_some(())
    }
}

/// Tells equal values in different places apart: the address and length of a value's text.
type Identity = (usize, usize);

fn identity(text: &str) -> Identity {
    (text.as_ptr().addr(), text.len())
}

/// The slot of each value that lies in a field, or `None` if it has no single one.
fn uses(fields: &Fields<'_>, bodies: &Bodies<'_>) -> HashMap<Identity, Option<Slot>> {
    let mut inner = HashMap::default();
    let mut note = |text: Option<&str>, slot| inner.extend(text.map(|text| (identity(text), slot)));
    // What the log cut makes the whole request lossy, so its messages must stay as they are.
    if !bodies.asked.lossy {
        note(bodies.asked.prompt, Slot::Prompt);
        for (index, message) in bodies.asked.context.iter().enumerate() {
            note(Some(message.text), Slot::Context(index));
        }
    }
    note(bodies.reply.answer, Slot::Answer);
    for (index, (_, count)) in bodies.usage.iter().enumerate() {
        note(count.scalar(), Slot::Usage(index));
    }

    let mut uses = HashMap::default();
    for &field in Field::VARIANTS {
        let whole = fields[field].scalar().filter(|_| field.is_single_value());
        for_each_text(fields[field], &mut |text| {
            let slot = whole.map(|_| Slot::Field(field)).or(inner.get(&identity(text)).copied());
            uses.entry(identity(text)).and_modify(|slot| *slot = None).or_insert(slot);
        });
    }
    uses
}

fn for_each_text<'a>(value: Value<'a>, visit: &mut impl FnMut(&'a str)) {
    value.scalar().into_iter().for_each(&mut *visit);
    let inside = value.items().iter().chain(value.members().iter().map(|member| &member.1));
    inside.for_each(|&value| for_each_text(value, visit));
}

/// Walks a record's text in step with its tree, and notes where the holes are.
struct Cutter<'r> {
    text: &'r str,
    at: usize,
    uses: HashMap<Identity, Option<Slot>>,
    spans: Vec<(Slot, std::ops::Range<usize>)>,
    arena: &'r Arena,
}

impl<'r> Cutter<'r> {
    fn cut(&mut self, value: Value<'r>) -> Option<()> {
        match value {
            Value::List(items) => items.iter().try_for_each(|&item| self.cut(item)),
            Value::Object(members) => members.iter().try_for_each(|&(_, value)| {
                self.next_scalar()?;
                self.cut(value)
            }),
            _ => {
                let (span, known) = (self.next_scalar()?, value.scalar().map(identity));
                let slot = known.and_then(|known| self.uses.get(&known).copied());
                let slot = slot.unwrap_or(Some(Slot::Nowhere));
                self.spans.extend(
                    slot.filter(|slot| slot.takes(value, self.arena)).map(|slot| (slot, span)),
                );
                Some(())
            }
        }
    }

    /// Where the next key or value lies that is no container.
    fn next_scalar(&mut self) -> Option<std::ops::Range<usize>> {
        let start = self.at + self.text[self.at..].find(|c| c > ' ' && !"{}[]:,".contains(c))?;
        self.at = json::scalar(self.text, start, self.arena).ok()?.1;
        Some(start..self.at)
    }
}
