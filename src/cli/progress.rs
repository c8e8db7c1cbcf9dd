//! Progress bars, drawn on stderr and only when that is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar that counts bytes. Give it a length once that is known.
pub fn bytes(message: &'static str) -> ProgressBar {
    bar(message, "{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left")
}

/// A bar that counts things. Give it a length once that is known.
pub fn items(message: &'static str) -> ProgressBar {
    bar(message, "{msg} {wide_bar} {human_pos}/{human_len}, {eta} left")
}

fn bar(message: &'static str, template: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates above are valid");
    ProgressBar::no_length()
        .with_style(style)
        .with_message(message)
        .with_finish(ProgressFinish::AndClear)
}
