//! A generated week of a site's access log, in the combined format, and what is planted in it.

mod cast;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use fastrand::Rng;
use jiff::Timestamp;
use serde_json::{Value, json};

pub use cast::{ROBOTS_TXT, own_bots, publish};

use crate::{Internet, Process, paths};
use cast::{Actor, CAST, Habit};

const MINUTES: u64 = 7 * 24 * 60;
/// A bursty bot has a burst every 40 hours. The first 429 comes halfway through it.
const BURST_EVERY: u64 = 40 * 60;
const BURST_MINUTES: u64 = 20;
const SECTIONS: [&str; 8] =
    ["products", "products", "products", "blog", "blog", "docs", "assets", "help"];
const VISITORS: u32 = 120_000;

/// The bands that the cast earns. Any other bot's is `unknown`.
const BANDS: [(&str, &str); 7] = [
    ("bingbot", "high"),
    ("claudebot", "high"),
    ("googlebot", "high"),
    ("gptbot", "high"),
    ("greedybot", "low"),
    ("petalbot", "high"),
    ("pushybot", "low"),
];

/// A folder with `access.log`, `robots.txt` and `botauth.json`.
pub struct SampleLog {
    folder: PathBuf,
    planted: Planted,
}

#[derive(Debug, Default, PartialEq)]
struct Planted {
    lines: u64,
    /// By bot and status.
    requests: BTreeMap<(String, String), u64>,
    /// Requests by address.
    impostors: BTreeMap<String, u64>,
}

impl SampleLog {
    /// The same but for its dates on every run. It needs 20,000 lines or more to hold all its cast.
    pub fn write(folder: &Path, lines: u64) -> Result<Self> {
        fs::create_dir_all(folder)?;
        let config =
            json!({"hosts": "example.com", "client_address": "connection", "bots": own_bots()});
        fs::write(folder.join("botauth.json"), format!("{config:#}\n"))?;
        fs::write(folder.join("robots.txt"), ROBOTS_TXT)?;
        let mut writer = Writer {
            out: BufWriter::new(File::create(folder.join("access.log"))?),
            rng: Rng::with_seed(1),
            browsers: (0..5000).map(cast::browser).collect(),
            planted: Planted::default(),
            sent: [0; _],
            minute: String::new(),
        };
        writer.week(lines)?;
        writer.out.flush()?;
        Ok(Self { folder: folder.into(), planted: writer.planted })
    }

    pub fn log(&self) -> PathBuf {
        self.folder.join("access.log")
    }

    /// `botauth audit` in the folder, with its config and robots.txt, and no log named yet.
    pub fn audit(&self, internet: &Internet) -> Result<Command> {
        let mut command = Process::command(paths::binary()?);
        command.current_dir(&self.folder).arg("audit").args(internet.flags());
        command.args(["--config", "botauth.json", "--robots", "robots.txt"]);
        Ok(command)
    }

    /// An error unless a JSON report finds what was planted, and nothing else.
    pub fn check(&self, report: &Value) -> Result<()> {
        let rows = |key: &str| report[key].as_array().into_iter().flatten();
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let number = |value: &Value| value.as_u64().unwrap_or_default();
        let mut found =
            Planted { lines: number(&report["totals"]["requests"]), ..Planted::default() };
        found
            .impostors
            .extend(rows("impostors").map(|it| (text(&it["address"]), number(&it["requests"]))));
        for bot in rows("bots") {
            for status in ["verified", "spoofed", "unverified", "unavailable", "invalid"] {
                let requests = Some(number(&bot[status])).filter(|&requests| requests > 0);
                found.requests.extend(requests.map(|it| ((text(&bot["bot"]), status.into()), it)));
            }
            let band = BANDS.iter().find(|(id, _)| bot["bot"] == *id).map_or("unknown", |it| it.1);
            ensure!(bot["trust"] == band, "expected the band {band} in {bot:#}");
        }
        ensure!(found == self.planted, "planted {:#?}, and found {found:#?}", self.planted);

        let graded = |check: &str, grade: &str| -> Vec<_> {
            let has_it = |bot: &&Value| bot["conduct"][check]["grade"] == grade;
            rows("bots").filter(has_it).map(|bot| text(&bot["bot"])).collect()
        };
        for (check, grade, bot) in [
            ("robots", "poor", "greedybot"),
            ("robots", "exempt", "chatgpt-user"),
            ("throttling", "poor", "pushybot"),
            ("throttling", "good", "bingbot"),
        ] {
            let graded = graded(check, grade);
            ensure!(graded == [bot], "{check} is {grade} for {graded:?}, and not for {bot} alone");
        }
        Ok(())
    }
}

struct Writer {
    out: BufWriter<File>,
    rng: Rng,
    browsers: Vec<String>,
    planted: Planted,
    /// By each of the cast.
    sent: [u64; CAST.len()],
    /// The current time, up to its seconds.
    minute: String,
}

/// One of the cast, or else a visitor; and whether it is answered 429.
type Turn = (Option<usize>, bool);

impl Writer {
    fn week(&mut self, lines: u64) -> Result<()> {
        let start = (Timestamp::now().as_second() / 86_400 - 7) * 86_400;
        let wave =
            |minute: u64, period: f64| (minute as f64 / period * std::f64::consts::TAU).cos();
        let load = |minute| 1.0 - 0.45 * wave(minute, 1440.0) + 0.12 * wave(minute, 530.0);
        let (whole, mut so_far) = ((0..MINUTES).map(load).sum::<f64>(), 0.0);
        let mut bursts = 0;
        let burst_rate = (lines / 20_000).max(8);
        let in_bursts: u64 =
            (0..MINUTES).map(|minute| burst(minute, burst_rate).len() as u64).sum();
        for minute in 0..MINUTES {
            let time = Timestamp::from_second(start + minute as i64 * 60)?;
            self.minute = time.strftime("%d/%b/%Y:%H:%M").to_string();
            so_far += load(minute);
            let due = ((lines - in_bursts) as f64 * so_far / whole).round() as u64;
            let mut turns: Vec<Turn> =
                (self.planted.lines - bursts..due).map(|_| (self.pick(minute), false)).collect();
            let extra = burst(minute, burst_rate);
            bursts += extra.len() as u64;
            turns.extend(extra);
            self.rng.shuffle(&mut turns);
            for (index, &turn) in turns.iter().enumerate() {
                // Servers log a request when it ends, so times are a little out of order.
                let second = (index * 57 / turns.len()) + self.rng.usize(..4);
                self.line(turn, second)?;
            }
        }
        Ok(())
    }

    /// Each of the cast has its own busy days.
    fn pick(&mut self, minute: u64) -> Option<usize> {
        let mut lot = self.rng.f64() * 1000.0;
        CAST.iter().enumerate().position(|(index, actor)| {
            let phase = (minute as usize / 360 + index * 5) % (9 + index);
            lot -= f64::from(actor.share) * if phase < 2 { 2.0 } else { 0.8 };
            lot < 0.0
        })
    }

    fn line(&mut self, (actor, refused): Turn, second: usize) -> Result<()> {
        let rng = &mut self.rng;
        let (address, user_agent, path, referer) = match actor {
            None => {
                let visitor = rng.u32(..VISITORS);
                let address = std::net::Ipv4Addr::from_bits(0xc612_0000 + visitor).to_string();
                let browser = &self.browsers[visitor as usize % self.browsers.len()];
                (address, browser.as_str(), page(rng), format!("https://example.com{}", page(rng)))
            }
            Some(index) => {
                let Actor { bot, user_agent, network, ref hosts, status, habit, .. } = CAST[index];
                let address = format!("{network}{}", rng.u32(hosts.clone()));
                self.sent[index] += 1;
                let path = match (habit, self.sent[index]) {
                    (Habit::Slips, 7) => "/cart".into(),
                    (Habit::Trespasses, n) if n % 9 == 0 => {
                        format!("/cart/add/{}", rng.u32(..9000))
                    }
                    (Habit::Trespasses, n) if n % 3 == 0 => format!("{}?sort=price", page(rng)),
                    (Habit::Trespasses, _) => page(rng),
                    (_, n) if n % 200 == 1 => "/robots.txt".into(),
                    _ => page(rng),
                };
                if !bot.is_empty() {
                    *self.planted.requests.entry((bot.into(), status.into())).or_default() += 1;
                }
                if status == "spoofed" {
                    *self.planted.impostors.entry(address.clone()).or_default() += 1;
                }
                (address, user_agent, path, "-".into())
            }
        };
        let (status, bytes) = match rng.u32(..100) {
            _ if refused => (429, 18),
            0..4 => (404, 1200),
            4..9 => (301, 170),
            9..20 => (304, 0),
            _ => (200, rng.u32(2_000..90_000)),
        };
        self.planted.lines += 1;
        Ok(writeln!(
            self.out,
            "{address} - - [{}:{second:02} +0000] \"GET {path} HTTP/1.1\" {status} {bytes} \
             \"{referer}\" \"{user_agent}\"",
            self.minute
        )?)
    }
}

/// The requests that the bursty bots add to a minute.
fn burst(minute: u64, rate: u64) -> Vec<Turn> {
    const FIRST_429: u64 = BURST_MINUTES / 2;
    let mut turns = Vec::new();
    for (index, actor) in CAST.iter().enumerate() {
        let (requests, refused) = match (actor.habit, (minute + index as u64 * 97) % BURST_EVERY) {
            (_, BURST_MINUTES..) => continue,
            (Habit::Pushes | Habit::BacksOff, ..FIRST_429) => (rate, 0),
            (Habit::Pushes, _) => (rate, rate / 2),
            (Habit::BacksOff, FIRST_429) => (1, 1),
            (Habit::BacksOff, _) => (rate / 10, 0),
            _ => continue,
        };
        turns.extend((0..requests).map(|request| (Some(index), request < refused)));
    }
    turns
}

fn page(rng: &mut Rng) -> String {
    format!("/{}/item-{}", SECTIONS[rng.usize(..SECTIONS.len())], rng.u32(..20_000))
}
