use anyhow::Result;

use crate::desk::{CONFIG_HEAD, Desk};

#[test]
fn filters_narrow_the_catalog() -> Result<()> {
    let desk = Desk::new()?;
    desk.run("bots")?.shows(0, &["googlebot Google search ip-range, reverse-dns"]);
    let found = desk.run("bots --operator openai --category AI-Training --json")?.json()?;
    assert_eq!(
        found.as_array().unwrap().iter().map(|bot| &bot["id"]).collect::<Vec<_>>(),
        ["gptbot"]
    );
    desk.run("bots agent.bot.goog --proof signature")?
        .shows(0, &["google-agent", "Signer https://"]);
    desk.run("bots gptbot --proof reverse-dns")?.shows(1, &["no bot matches"]);
    Ok(())
}

#[test]
fn a_config_adds_its_bots() -> Result<()> {
    let desk = Desk::new()?;
    let bots = "bots: [{id: my-own, user_agents: MyOwnBot, ranges: 192.0.2.0/24}]";
    desk.write("site.yaml", format!("{CONFIG_HEAD}{bots}"))?;
    desk.run("bots my-own --config site.yaml")?.shows(0, &["Ranges 192.0.2.0/24"]);
    Ok(())
}
