//! Writes a week in the life of an online shop's assistant, with the truth that no real log holds.
//!
//! It writes `fixtures/week.jsonl.gz`, the logs that the TTL tests judge on, and the benchmarks'.

use std::collections::HashMap;

use fastrand::Rng;
use serde_json::{Value, json};

const HOUR: f64 = 3_600.0;
const DAY: f64 = 24.0 * HOUR;
/// Monday, 2026-11-30, at midnight UTC.
const FIRST_WEEK: f64 = 1_795_996_800.0;
const SYSTEM: &str = "You are the assistant of Fernhill Home, an online shop for household goods. Answer in the customer's language, in at most three sentences, and only from the catalogue.";

const BRANDS: [&str; 8] = ["Alder", "Brisk", "Corvo", "Dune", "Ember", "Fjord", "Gale", "Halo"];
const GOODS: [[&str; 3]; 10] = [
    ["kettle", "水壶", "чайник"],
    ["air fryer", "空气炸锅", "аэрогриль"],
    ["vacuum", "吸尘器", "пылесос"],
    ["coffee grinder", "磨豆机", "кофемолка"],
    ["desk lamp", "台灯", "светильник"],
    ["humidifier", "加湿器", "увлажнитель"],
    ["toaster", "烤面包机", "тостер"],
    ["rice cooker", "电饭煲", "рисоварка"],
    ["steam iron", "熨斗", "утюг"],
    ["tower fan", "风扇", "вентилятор"],
];
const SETTINGS: [&str; 12] = [
    "rinse", "eco", "boost", "gentle", "steam", "quiet", "turbo", "manual", "night", "purge",
    "soak", "pulse",
];
const PLACES: [&str; 9] = [
    "on a boat",
    "in a camper van",
    "at high altitude",
    "in a shared flat",
    "abroad",
    "outdoors",
    "in a small office",
    "on solar power",
    "in a damp cellar",
];
const REMARKS: [&str; 9] = [
    "",
    "",
    " I hope that helps!",
    " Let me know if anything is unclear.",
    " You will find more details on the product page.",
    " Our team is glad to help with anything else.",
    " Support usually replies within 2 hours.",
    " Most customers are happy with it.",
    " It is rated 4.6 by our customers.",
];

#[derive(Clone, Copy)]
enum Fact {
    Number,
    Setting,
    /// Flips between two states, each of which has several wordings.
    Stock,
}

struct Topic {
    category: &'static str,
    share: f64,
    /// The mean seconds between changes of an answer.
    life: f64,
    fact: Fact,
    /// An index into the names in [`GOODS`].
    language: usize,
    questions: &'static [&'static str],
    answers: &'static [&'static str],
}

#[rustfmt::skip]
const TOPICS: [Topic; 7] = [
    Topic { category: "factual", share: 0.26, life: 60.0 * DAY, fact: Fact::Number, language: 0,
        questions: &["What is the warranty on the @?", "what is the warranty on the @", "Hi, what's the warranty on the @?"],
        answers: &["The @ comes with a #-month warranty.", "We cover the @ for # months from delivery.", "You get # months of cover with the @, parts and labour included."] },
    Topic { category: "factual", share: 0.08, life: 60.0 * DAY, fact: Fact::Number, language: 1,
        questions: &["@的退货政策是什么？", "@的退货政策是什么", "请问@的退货政策是什么"],
        answers: &["@支持#天内无理由退货。", "收货后#天内都可以退回@。", "您好，@的退货期限是#天。"] },
    Topic { category: "guide", share: 0.24, life: 3.0 * DAY, fact: Fact::Setting, language: 0,
        questions: &["How do I clean the @?", "how do i clean the @", "How can I clean the @, please?"],
        answers: &["Unplug the @, wipe it down and run the # programme.", "Choose the # programme on the @ and let it finish, then dry it.", "The easiest way is the # programme; afterwards leave the @ open to air."] },
    Topic { category: "guide", share: 0.04, life: 3.0 * DAY, fact: Fact::Number, language: 2,
        questions: &["Как настроить @?", "как настроить @", "Подскажите, как настроить @"],
        answers: &["Удерживайте кнопку # секунд, и @ войдёт в режим настройки.", "Чтобы настроить @, нажмите кнопку на # секунд."] },
    Topic { category: "realtime", share: 0.18, life: 5.0 * HOUR, fact: Fact::Stock, language: 0,
        questions: &["Is the @ in stock today?", "is the @ in stock today", "Hello, is the @ in stock today?"],
        answers: &["The @ is #.", "I checked the warehouse, and the @ is #.", "At the moment the @ is #."] },
    Topic { category: "realtime", share: 0.08, life: 5.0 * HOUR, fact: Fact::Number, language: 0,
        questions: &["What is the current price of the @?", "what's the current price of the @"],
        answers: &["The @ is $# at the moment.", "Right now you would pay $# for the @."] },
    Topic { category: "personal", share: 0.12, life: DAY, fact: Fact::Number, language: 0,
        questions: &["Where is my order?", "where is my order", "Where's my order?"],
        answers: &["Your parcel is # km away.", "It is on its way, about # km from you."] },
];

#[derive(Clone, Copy)]
pub struct Shop {
    pub requests: usize,
    /// Weeks share their questions and rates of change.
    pub week: u32,
    /// Multiplies how often answers change.
    pub pace: f64,
    /// A tenth of the factual answers change every ten minutes.
    pub mixed: bool,
    /// The share of requests whose system prompt holds the time.
    pub stamped: f64,
    pub logs_category: bool,
}

impl Default for Shop {
    fn default() -> Self {
        Self {
            requests: 12_000,
            week: 0,
            pace: 1.0,
            mixed: false,
            stamped: 0.0,
            logs_category: true,
        }
    }
}

/// One call: what was logged, and what was really asked.
pub struct Visit {
    pub record: Value,
    pub category: &'static str,
    /// `None` for a question that nobody asks again.
    pub question: Option<u64>,
    pub time_ms: i64,
    life: f64,
    flips: bool,
}

impl Visit {
    /// The chance that the answer to this question has changed after `seconds`.
    pub fn chance_of_change(&self, seconds: f64) -> f64 {
        let plateau = if self.flips { 0.5 } else { 1.0 };
        -plateau * (-seconds / self.life / plateau).exp_m1()
    }
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

fn product(rank: u64, language: usize) -> String {
    let (goods, brands) = (GOODS.len() as u64, BRANDS.len() as u64);
    let name = format!(
        "{} {}",
        BRANDS[((rank / goods + rank) % brands) as usize],
        GOODS[(rank % goods) as usize][language]
    );
    if rank < goods * brands { name } else { format!("{name} {}", 100 + rank / (goods * brands)) }
}

impl Shop {
    /// The week's calls, in time order. They come faster in the evening, and sometimes in flurries.
    pub fn visits(self) -> impl Iterator<Item = Visit> {
        let mut rng = Rng::with_seed(u64::from(self.week) + 1);
        let mut now = FIRST_WEEK + f64::from(self.week) * 7.0 * DAY;
        let mut versions = HashMap::new();
        (0..self.requests).map(move |n| {
            let demand = 1.0 + 0.6 * (std::f64::consts::TAU * (now / DAY - 0.54)).sin();
            let flurry = if rng.f64() < 0.2 { 0.04 } else { 1.24 };
            now += -(1.0 - rng.f64()).ln() * flurry / demand * 6.9 * DAY / self.requests as f64;
            self.visit(&mut rng, n, now, &mut versions)
        })
    }

    fn visit(
        self,
        rng: &mut Rng,
        n: usize,
        now: f64,
        versions: &mut HashMap<u64, (u64, f64)>,
    ) -> Visit {
        let skewed = |rng: &mut Rng, count: usize| (count as f64 + 1.0).powf(rng.f64()) as u64 - 1;
        let (rank, user) =
            (skewed(rng, (self.requests / 60).max(20)), rng.usize(..self.requests / 8 + 1) as u64);
        let mut draw = rng.f64() / 0.78;
        let topic = TOPICS.iter().enumerate().find(|(_, topic)| {
            draw -= topic.share;
            draw < 0.0
        });
        let mut visit = Visit {
            record: Value::Null,
            category: "default",
            question: None,
            time_ms: (now * 1000.0) as i64,
            life: DAY,
            flips: false,
        };
        let (prompt, answer) = match topic {
            None => (
                format!(
                    "Could {} people share one {} {}, or would a {} suit them better?",
                    2 + n % 997,
                    product(rng.u64(..80), 0),
                    pick(rng, &PLACES),
                    product(rng.u64(..80), 0)
                ),
                "Either would do, though the first is easier to carry.".to_owned(),
            ),
            Some((index, topic)) => {
                let is_personal = topic.category == "personal";
                let question = (if is_personal { user } else { rank }) * 8 + index as u64;
                let is_fast = self.mixed && topic.category == "factual" && rank % 10 == 4;
                (visit.category, visit.question) = (topic.category, Some(question));
                (visit.life, visit.flips) = (
                    if is_fast { 600.0 } else { topic.life / self.pace },
                    matches!(topic.fact, Fact::Stock),
                );
                let (version, next_change) = versions.entry(question).or_insert((question, now));
                while *next_change <= now {
                    *version += 1;
                    *next_change -= (1.0 - rng.f64()).ln() * visit.life;
                }
                let mut facts = Rng::with_seed(question << 24 ^ *version);
                let fact = match topic.fact {
                    Fact::Number => facts.u32(12..120).to_string(),
                    Fact::Setting => pick(&mut facts, &SETTINGS).to_owned(),
                    Fact::Stock if version.is_multiple_of(2) => {
                        pick(rng, &["in stock", "available", "back in stock"]).to_owned()
                    }
                    Fact::Stock => {
                        pick(rng, &["sold out", "out of stock", "not available"]).to_owned()
                    }
                };
                let name = product(rank, topic.language);
                let remark = if topic.language == 0 { pick(rng, &REMARKS) } else { "" };
                (
                    pick(rng, topic.questions).replace('@', &name),
                    pick(rng, topic.answers).replace('@', &name).replace('#', &fact) + remark,
                )
            }
        };

        let time = jiff::Timestamp::from_millisecond(visit.time_ms).expect("the week is in range");
        let system = if rng.f64() < self.stamped {
            format!("{SYSTEM} Current time: {time:.0}")
        } else {
            SYSTEM.to_owned()
        };
        // The catalogue pages that the assistant is given make up most of the input.
        let (input, output) = (5_200 + prompt.len() / 4, 60 + answer.len() / 4);
        visit.record = json!({
            "timestamp": format!("{time:.3}"),
            "model": "shop-assistant-large",
            "user": format!("c{user:05}"),
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": prompt}],
            "response": answer,
            "usage": {"prompt_tokens": input, "completion_tokens": output},
            "cost": (input * 3 + output * 15) as f64 / 1e6,
            "latency_ms": rng.u32(900..3_500),
        });
        if self.logs_category {
            visit.record["category"] = json!(visit.category);
        }
        visit
    }
}
