//! Turns the fields of one record into a request and the numbers of its call.

use jiff::tz::TimeZone;

use super::body::{Asked, Conversation, Counted, Reply, Tokens, outcome};
use super::formats::{Calls, Field, Fields, Inputs, Plan};
use super::syntax::number::{self, Marks, Unreadable};
use super::syntax::time::{self, Time};
use super::syntax::{Arena, Value, names};
use super::{Message, Outcome, Request};

/// The last steps of the URLs under which providers answer prompts.
const ENDPOINTS: [&str; 5] =
    ["/completions", "/v1/messages", "/v1/responses", "enerateContent", "/converse"];
const HITS: [&str; 6] = ["hit", "semantic_hit", "cached", "stale", "updating", "revalidated"];

/// What a record turned out to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Call,
    /// It has no prompt, so it is a call only if no record inside it is one.
    CallOrEnvelope,
    /// Its format is known, and says that it is something else.
    Other,
    Unknown,
}

/// A record whose request has been read.
pub struct Draft<'a> {
    conversation: Conversation<'a>,
    pub verdict: Verdict,
}

/// What lay inside the fields that have a structure of their own.
pub struct Bodies<'a> {
    pub asked: Asked<'a>,
    pub reply: Reply<'a>,
    pub usage: &'a mut [(Counted, Value<'a>)],
}

/// How a file spells its values.
#[derive(Clone, Copy)]
pub struct Locale<'o> {
    pub zone: &'o TimeZone,
    pub decimal_mark: char,
}

pub struct Record<'a> {
    pub request: Request<'a>,
    pub time: Option<Time>,
    pub latency_ms: Option<u32>,
    pub tokens: Tokens,
    /// What it cost or, for a hit, what it saved. Loggers write zero for a price that they do not
    /// know, so zero is `None`.
    pub cost: Option<f64>,
    pub outcome: Outcome,
    pub cache_hit: Option<bool>,
    pub id: Option<&'a str>,
    pub parent_id: Option<&'a str>,
    pub response_id: Option<&'a str>,
    pub billed_model: &'a str,
    pub served_as: Option<&'a str>,
    /// Its messages were logged without the rest of the body.
    pub lacks_params: bool,
    /// A value that could not be read.
    pub flaw: Option<&'static str>,
}

impl<'a> Draft<'a> {
    #[inline]
    pub fn new(plan: &Plan<'_>, fields: &Fields<'a>, arena: &'a Arena) -> Self {
        let mut conversation = Conversation::new(arena);
        let verdict = match (plan.format.calls, fields[Field::Kind].label()) {
            (Calls::None, _) => Verdict::Other,
            (Calls::OfKind(kinds), Some(kind)) if !names::is_among(kind, kinds) => Verdict::Other,
            (calls, kind) => match (read_request(&mut conversation, plan, fields), calls) {
                (true, _) => Verdict::Call,
                _ if plan.format.is_plain() => without_prompt(plan, fields),
                (_, Calls::OfKind(_)) if kind.is_none() && fields[Field::Model].is_null() => {
                    let url = fields[Field::Url].scalar().unwrap_or("");
                    match ENDPOINTS.iter().any(|endpoint| url.contains(endpoint)) {
                        true => Verdict::Call,
                        false if plan.format.traces => Verdict::Other,
                        false => Verdict::Unknown,
                    }
                }
                _ => Verdict::Call,
            },
        };
        Self { conversation, verdict }
    }

    #[inline]
    pub fn finish(self, fields: &Fields<'a>, arena: &'a Arena) -> Bodies<'a> {
        let params = [fields[Field::Params].opened(arena), fields[Field::Param]];
        Bodies {
            asked: self.conversation.finish(params),
            reply: Reply::read(fields[Field::Response], arena),
            usage: Counted::members(fields[Field::Usage].opened(arena), arena),
        }
    }
}

impl<'a> Record<'a> {
    pub fn new(
        fields: &Fields<'a>,
        Bodies { asked, reply, usage }: &'a Bodies<'_>,
        extras: &'a [Option<&'a str>],
        locale: Locale<'_>,
        arena: &'a Arena,
    ) -> Self {
        let mut values = Values { fields, locale, arena, flaw: None };
        let time = values.start(reply.created);
        let tokens = values.tokens().max(Tokens::read(usage)).max(reply.tokens);
        let model = first_label([&fields[Field::Model], &asked.model, &reply.model]).unwrap_or("");
        let user = first_label([&fields[Field::User], &asked.user]);
        let response_id = first_label([&fields[Field::ResponseId], &reply.id]);
        let outcome = outcome::of(fields, reply.error, arena);
        Self {
            request: Request {
                prompt: asked.prompt,
                context: context(asked, tokens, arena),
                params: asked.params,
                model,
                answer: reply.answer.filter(|_| outcome == Outcome::Answered),
                user: user.filter(|user| !matches!(*user, "-" | "default_user_id")),
                category: fields[Field::Category].label(),
                time_ms: time.map(|time| time.readings()[0]),
                lossy: asked.lossy,
                fields: extras,
            },
            time,
            latency_ms: values.latency_ms(time, reply.latency_ms),
            tokens,
            cost: values.cost(),
            outcome,
            cache_hit: cache_hit(fields),
            id: fields[Field::Id].label(),
            parent_id: fields[Field::Parent].label(),
            // LiteLLM adds this to the id of the answer that it reuses.
            response_id: response_id.map(|id| {
                id.rsplit_once('_')
                    .and_then(|(start, _)| start.strip_suffix("_cache"))
                    .unwrap_or(id)
            }),
            billed_model: fields[Field::BilledModel].label().unwrap_or(model),
            served_as: reply.model.label(),
            lacks_params: asked.lacks_params,
            flaw: values.flaw,
        }
    }
}

#[inline(always)]
fn first_label<'a, const N: usize>(values: [&Value<'a>; N]) -> Option<&'a str> {
    // Most are null, which is quicker to tell than blank.
    values.iter().find(|value| !value.is_null() && !value.is_blank())?.label()
}

/// Where the log lost something, the number of input tokens is all that can tell two requests
/// apart, so it joins the context.
#[inline]
fn context<'a>(asked: &'a Asked<'_>, tokens: Tokens, arena: &'a Arena) -> &'a [Message<'a>] {
    let Some(input) = tokens.input.filter(|&input| asked.lossy && input > 0) else {
        return asked.context;
    };
    let text = arena.text(|out| out.extend(format!("{input} input tokens").bytes()));
    arena.collect(asked.context.iter().copied().chain([Message { role: "attachment", text }]))
}

/// Returns whether the record holds a request.
#[inline]
fn read_request<'a>(
    conversation: &mut Conversation<'a>,
    plan: &Plan<'_>,
    fields: &Fields<'a>,
) -> bool {
    let prompt = fields[Field::Prompt].or(fields[Field::MaybePrompt]);
    conversation.context(fields[Field::System], "system");
    conversation.context(fields[Field::History], "assistant");
    if prompt.is_null() {
        let is_read = conversation.request(fields[Field::Request], plan.format.inputs)
            || conversation.request(fields[Field::Url], Inputs::Bodies);
        // Or the system prompt or an earlier turn would pass for the question.
        if !is_read {
            conversation.forget_turns();
        }
        return is_read;
    }
    // Beside a prompt, messages either end with it or are what came before it.
    let is_read =
        !plan.prompt_is_mapped && conversation.request(fields[Field::Request], Inputs::Bodies);
    is_read && conversation.ends_with_user() || conversation.prompt(prompt)
}

fn without_prompt(plan: &Plan<'_>, fields: &Fields<'_>) -> Verdict {
    let has = |field: Field| !fields[field].is_null();
    let is_left_empty = plan.has(Field::Prompt) || plan.has(Field::Request) && !has(Field::Request);
    let signs = [
        Field::Model,
        Field::Response,
        Field::Usage,
        Field::InputTokens,
        Field::Cost,
        Field::Error,
    ];
    let is_answered = has(Field::Time) && matches!(fields[Field::Response], Value::Text(_));
    match is_left_empty
        || is_answered
        || has(Field::Model) && signs.into_iter().filter(|&field| has(field)).count() > 1
    {
        true => Verdict::CallOrEnvelope,
        false => Verdict::Unknown,
    }
}

#[inline]
fn cache_hit(fields: &Fields<'_>) -> Option<bool> {
    if let Some(origin) = fields[Field::HitOrigin].scalar() {
        return Some(origin.contains(|digit| !matches!(digit, '0' | '-')));
    }
    let hit = fields[Field::Hit];
    let word = hit.scalar()?;
    Some(names::is_among(word, &HITS) || number::flag(hit) == Some(true))
}

/// Reads typed values, and remembers the first that could not be read.
struct Values<'r, 'a> {
    fields: &'r Fields<'a>,
    locale: Locale<'r>,
    arena: &'a Arena,
    flaw: Option<&'static str>,
}

impl<'a> Values<'_, 'a> {
    #[inline]
    fn check<T>(&mut self, value: Result<Option<T>, Unreadable>, flaw: &'static str) -> Option<T> {
        value.unwrap_or_else(|Unreadable| {
            self.flaw = self.flaw.or(Some(flaw));
            None
        })
    }

    #[inline]
    fn time(&self, value: Value<'a>) -> Result<Option<Time>, Unreadable> {
        // MongoDB exports wrap a time in an object.
        let Some(text) = value.scalar().or_else(|| value.get("date").scalar()) else {
            return Ok(None);
        };
        let on_date = || {
            let date = self.fields[Field::Date].scalar()?;
            time::parse(self.arena.join(&[date, text], " "), self.locale.zone)
        };
        match time::parse(text, self.locale.zone).or_else(on_date) {
            None if !number::is_missing(text) => Err(Unreadable),
            time => Ok(time),
        }
    }

    #[inline]
    fn start(&mut self, created: Value<'a>) -> Option<Time> {
        // A provider's own time is stale on a hit, so it is only the last resort.
        self.check(
            self.time(self.fields[Field::Time].or(created)),
            "the time is in no known spelling",
        )
    }

    #[inline]
    fn latency_ms(&mut self, start: Option<Time>, from_reply: Value<'a>) -> Option<u32> {
        let fields = self.fields;
        let given =
            |field: Field, scale| (!fields[field].is_null()).then(|| (fields[field], scale));
        let duration = given(Field::LatencyMs, Some(1.0))
            .or_else(|| given(Field::LatencySeconds, Some(1e3)))
            .or_else(|| given(Field::Latency, None))
            .or_else(|| (!from_reply.is_null()).then_some((from_reply, Some(1.0))));
        let Some((value, scale)) = duration else {
            let end = self.time(fields[Field::End]).ok()??;
            return u32::try_from(end.readings()[0] - start?.readings()[0]).ok();
        };
        let marks = if scale == Some(1e3) {
            Marks::Decimal
        } else {
            Marks::DecimalIs(self.locale.decimal_mark)
        };
        let (number, unit) =
            self.check(number::quantity(value, marks), "the latency is not a number")?;
        let scale = match unit {
            "ms" => 1.0,
            "s" | "sec" | "seconds" => 1e3,
            // Nobody logs a whole call in a fraction of a few milliseconds.
            _ => scale.unwrap_or(if number < 100.0 && number.fract() != 0.0 { 1e3 } else { 1.0 }),
        };
        Some((number * scale + 0.5) as u32)
    }

    #[inline]
    fn tokens(&mut self) -> Tokens {
        use Field::{CacheReadTokens, CacheWriteTokens, CachedTokens, InputTokens, OutputTokens};
        let fields = self.fields;
        if !fields.has_any([
            InputTokens,
            OutputTokens,
            CachedTokens,
            CacheReadTokens,
            CacheWriteTokens,
        ]) {
            return Tokens::default();
        }
        let mut count =
            |field| self.check(number::count(fields[field]), "a token count is not a number");
        let mut tokens = Tokens {
            input: count(InputTokens),
            output: count(OutputTokens),
            cache_read: count(CacheReadTokens).unwrap_or(0),
            cache_write: count(CacheWriteTokens).unwrap_or(0),
        };
        tokens.add_cached_to_input();
        if let Some(cached) = count(CachedTokens) {
            tokens.cache_read = tokens.cache_read.max(cached);
            // An input smaller than its cached part cannot include it.
            tokens.input = tokens
                .input
                .map(|input| if input < cached { input.saturating_add(cached) } else { input });
        }
        tokens
    }

    #[inline]
    fn cost(&mut self) -> Option<f64> {
        let fields = self.fields;
        let units = [(Field::SavedCost, 1.0), (Field::Cost, 1.0), (Field::CostCents, 0.01)];
        units.iter().filter(|(field, _)| !fields[*field].is_null()).find_map(|&(field, usd)| {
            let amount =
                self.check(number::dollars(fields[field]), "the cost is not an amount in USD")?;
            (amount > 0.0).then_some(amount * usd)
        })
    }
}
