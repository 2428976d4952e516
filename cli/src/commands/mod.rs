//! One file a command. Each has an `Args`, whose doc comment is its help, and
//! `async fn run(Args, &mut Output) -> anyhow::Result<Outcome>`.

use crate::Outcome;
use crate::output::Output;

mod audit;
mod bots;
mod completions;
mod directory;
mod ip;
mod keygen;
mod robots;
mod schema;
mod serve;
mod sign;
mod test;
mod verify;

macro_rules! commands {
    ($($variant:ident => $module:ident,)*) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($variant(Box<$module::Args>),)*
        }

        impl Command {
            pub async fn run(self, out: &mut Output) -> anyhow::Result<Outcome> {
                match self {
                    $(Self::$variant(args) => $module::run(*args, out).await,)*
                }
            }
        }
    };
}

// In the order of the help.
commands! {
    Serve => serve,
    Verify => verify,
    Test => test,
    Keygen => keygen,
    Sign => sign,
    Directory => directory,
    Ip => ip,
    Bots => bots,
    Audit => audit,
    Robots => robots,
    Schema => schema,
    Completions => completions,
}
