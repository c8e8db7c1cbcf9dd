//! A report for people, before any format. Every string is plain text: renderers escape it.

/// Blocks in reading order.
#[derive(Clone, Debug, Default)]
pub struct Document {
    pub blocks: Vec<Block>,
}

/// In prose, `backticks` mark code. In cells and labels they are text like any other.
#[derive(Clone, Debug)]
pub enum Block {
    /// The conclusion, in a sentence or two.
    Verdict(String),
    /// The title of a group of headings.
    Part(String),
    Heading(String),
    Text(String),
    /// Method, provenance or a caveat: quieter than the text around it.
    Note(String),
    List(Vec<String>),
    /// Numbered things to do, each with its reason.
    Steps(Vec<[String; 2]>),
    /// Lines to be copied as they are.
    Code(String),
    Table(Table),
    Bars(Bars),
    /// Line charts, and what stands for them where only text can be shown.
    Plots {
        plots: Vec<super::Plot>,
        as_text: Box<Block>,
    },
    /// What to do next.
    Next(Vec<String>),
}

impl Document {
    pub fn new(verdict: impl Into<String>) -> Self {
        Self { blocks: vec![Block::Verdict(verdict.into())] }
    }

    /// Adds the block, unless it has nothing in it.
    pub fn push(&mut self, block: Block) {
        let empty = match &block {
            Block::List(items) | Block::Next(items) => items.is_empty(),
            Block::Table(table) => table.rows.is_empty(),
            Block::Bars(bars) => bars.bars.is_empty(),
            _ => false,
        };
        if !empty {
            self.blocks.push(block);
        }
    }

    pub fn heading(&mut self, text: impl Into<String>) {
        self.push(Block::Heading(text.into()));
    }

    pub fn text(&mut self, text: impl Into<String>) {
        self.push(Block::Text(text.into()));
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.push(Block::Note(text.into()));
    }

    /// Adds what to do next: each step whose condition holds.
    pub fn next_if<'a>(&mut self, steps: impl IntoIterator<Item = (bool, &'a str)>) {
        let apt = steps.into_iter().filter(|&(applies, _)| applies);
        self.push(Block::Next(apt.map(|(_, step)| step.to_owned()).collect()));
    }

    pub fn table(
        &mut self,
        columns: impl Into<Vec<Column>>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) {
        self.push(Block::Table(Table {
            columns: columns.into(),
            rows: rows.into_iter().collect(),
        }));
    }
}

#[derive(Clone, Debug)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<String>>,
}

/// A column's title and what its cells hold.
#[derive(Clone, Copy, Debug)]
pub enum Column {
    Text(&'static str),
    /// Figures: aligned right, never wrapped.
    Number(&'static str),
    /// The user's own text, such as a prompt or a key pattern.
    Literal(&'static str),
}

impl Column {
    pub fn title(self) -> &'static str {
        let (Self::Text(title) | Self::Number(title) | Self::Literal(title)) = self;
        title
    }
}

/// A horizontal bar chart.
#[derive(Clone, Debug)]
pub struct Bars {
    /// What the labels are, such as "TTL".
    pub label_title: String,
    /// What the bars measure, with its unit.
    pub value_title: String,
    pub bars: Vec<Bar>,
}

#[derive(Clone, Debug, Default)]
pub struct Bar {
    pub label: String,
    pub value: f64,
    /// The value as people read it.
    pub figure: String,
    /// A word or two that singles this bar out.
    pub mark: Option<String>,
}

impl Bars {
    /// Each bar's length as a share of the longest.
    pub fn lengths(&self) -> impl Iterator<Item = f64> {
        let longest = self.bars.iter().map(|bar| bar.value).fold(f64::MIN_POSITIVE, f64::max);
        self.bars.iter().map(move |bar| bar.value / longest)
    }
}

/// Splits prose into its pieces, each with whether it is code.
pub fn spans(prose: &str) -> impl Iterator<Item = (&str, bool)> {
    let balanced = prose.matches('`').count().is_multiple_of(2);
    prose
        .split(move |c| balanced && c == '`')
        .zip([false, true].into_iter().cycle())
        .filter(|(piece, _)| !piece.is_empty())
}
