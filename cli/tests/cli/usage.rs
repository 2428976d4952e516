//! What all the commands share.

use anyhow::Result;

use crate::desk::Desk;

#[test]
fn each_command_has_examples_and_completions() -> Result<()> {
    let desk = Desk::new()?;
    for name in ["verify", "test", "keygen", "sign", "directory", "ip", "bots", "schema"] {
        desk.run(&format!("help {name}"))?.shows(0, &["Example", &format!("botauth {name}")]);
    }
    for shell in ["bash", "zsh", "fish"] {
        desk.run(&format!("completions {shell}"))?.shows(0, &["keygen", "ai-training"]);
    }
    desk.run("")?.shows(2, &["Usage"]);
    Ok(())
}

#[test]
fn a_pipe_gets_no_colour_unless_it_is_forced() -> Result<()> {
    let desk = Desk::new()?;
    let is_coloured = |variables: &[&str]| {
        let mut command = desk.command("bots")?;
        anyhow::Ok(
            command.envs(variables.iter().map(|it| (it, "1"))).output()?.stdout.contains(&0x1b),
        )
    };
    assert!(!is_coloured(&[])?);
    assert!(is_coloured(&["CLICOLOR_FORCE"])?);
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"])?);
    Ok(())
}

#[test]
fn a_closed_pipe_is_quiet() -> Result<()> {
    let (reader, writer) = std::io::pipe()?;
    drop(reader);
    let output = Desk::new()?.command("bots --json")?.stdout(writer).output()?;
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    Ok(())
}
