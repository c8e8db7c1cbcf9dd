//! The commands that describe ttlscope to other programs: `completions`, `man` and `schema`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Exit};
use crate::config::Settings;
use crate::output::{Destination, json};

/// Print the completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ttlscope completions bash > ~/.local/share/bash-completion/completions/ttlscope
  ttlscope completions fish > ~/.config/fish/completions/ttlscope.fish")]
pub struct CompletionArgs {
    shell: Shell,
}

pub fn completions(args: CompletionArgs) -> anyhow::Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "ttlscope", &mut script);
    print(&script)
}

/// One page: the overview, then each command's options and examples.
pub fn man() -> anyhow::Result<Exit> {
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    let mut page = Vec::new();
    let overview = clap_mangen::Man::new(cli.clone());
    overview.render_title(&mut page)?;
    overview.render_name_section(&mut page)?;
    overview.render_synopsis_section(&mut page)?;
    overview.render_description_section(&mut page)?;
    let mut roff = clap_mangen::roff::Roff::new();
    let commands = cli.get_subcommands().map(|it| (format!("ttlscope {}", it.get_name()), it));
    for (title, command) in [("commands".to_owned(), &cli)].into_iter().chain(commands) {
        roff.control("SH", [title.to_uppercase().as_str()]).control("nf", []);
        for line in command.clone().term_width(72).render_help().to_string().lines() {
            roff.text([clap_mangen::roff::roman(line)]);
        }
        roff.control("fi", []);
    }
    roff.to_writer(&mut page)?;
    print(&page)
}

pub fn schema() -> anyhow::Result<Exit> {
    print(json::pretty(&schemars::schema_for!(Settings))?.as_bytes())
}

fn print(text: &[u8]) -> anyhow::Result<Exit> {
    Destination::open(None)?.write_with(|out| out.write_all(text))?;
    Ok(Exit::Done)
}
