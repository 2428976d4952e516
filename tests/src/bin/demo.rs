//! `make demo`: a tour of bots and impostors through the real Envoy, filter and service.

use std::io::{self, IsTerminal};
use std::net::{IpAddr, SocketAddr};

use anstream::println;
use anstyle::{AnsiColor, Style};
use anyhow::{Result, ensure};
use botauth_tests::sample_log::{self, SampleLog};
use botauth_tests::{Envoy, Google, Internet, Listener, Origin, Request, Service, paths};
use tokio::signal::unix::{SignalKind, signal};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const GOOD: Style = AnsiColor::Green.on_default();
const BAD: Style = AnsiColor::Red.on_default();

const BROWSER: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";

/// Lets a busy laptop finish the first fetch; the default is for production.
const TIMEOUT_MS: u32 = 20_000;

const SAMPLE_LINES: u64 = 50_000;

const SIGNED_PATH: &str = "/shop";

type Header = (String, String);

/// One request of the tour.
struct Stop {
    title: &'static str,
    path: &'static str,
    from: IpAddr,
    user_agent: &'static str,
    /// Whether it carries Google's one signature, which is for [`SIGNED_PATH`].
    signed: bool,
    expected: [&'static str; 4],
}

const COLUMNS: [&str; 4] = ["HTTP", "Verdict", "Bot", "Proof or reason"];

const TOUR: [Stop; 6] = [
    Stop {
        title: "Signed Google-Agent",
        path: SIGNED_PATH,
        from: Google::STRANGER,
        user_agent: Google::AGENT,
        signed: true,
        expected: ["200", "verified", "google-agent", "signature"],
    },
    Stop {
        title: "Same signature, path changed",
        path: "/admin",
        from: Google::STRANGER,
        user_agent: Google::AGENT,
        signed: true,
        expected: ["403", "invalid", "google-agent?", "signature-mismatch"],
    },
    Stop {
        title: "Unsigned Google-Agent",
        path: "/basket",
        from: Google::AGENT_ADDRESS,
        user_agent: Google::AGENT,
        signed: false,
        expected: ["200", "verified", "google-agent", "ip-range"],
    },
    Stop {
        title: "Googlebot",
        path: "/news",
        from: Google::GOOGLEBOT_BY_DNS,
        user_agent: Google::GOOGLEBOT,
        signed: false,
        expected: ["200", "verified", "googlebot", "reverse-dns"],
    },
    Stop {
        title: "Fake Googlebot",
        path: "/prices",
        from: Google::STRANGER,
        user_agent: Google::GOOGLEBOT,
        signed: false,
        expected: ["403", "spoofed", "googlebot?", "address-not-in-ranges"],
    },
    Stop {
        title: "Browser",
        path: "/",
        from: Google::STRANGER,
        user_agent: BROWSER,
        signed: false,
        expected: ["200", "none", "-", "-"],
    },
];

fn main() -> Result<()> {
    println!(
        "\n{BOLD}botauth demo{BOLD:#}\n\n\
         Envoy, the filter and the service are real, and run envoy/envoy.yaml with dry_run off.\n\
         Google is not: a local stand-in plays it, with a throwaway key and made-up addresses.\n\
         Nothing leaves this machine.\n"
    );
    let internet = Internet::start()?;
    let signature = Google::play(&internet)?.signature("GET", SIGNED_PATH)?;
    let (service, origin) = (Service::start(&internet)?, Origin::start()?);
    let site = Listener::new(origin.addr()).service(service.addr());
    let site = site.set("dry_run", false).set("timeout_ms", TIMEOUT_MS);
    let envoy = Envoy::start(site.trusted_hops(1).set("client_address", "forwarded"))?;

    println!("{BOLD}    {}{BOLD:#}", row("Request", "From", COLUMNS, Style::new()));
    let mut wrong = 0;
    for stop in &TOUR {
        wrong += usize::from(!stop.visit(&signature, &envoy)?);
    }
    ensure!(wrong == 0, "{wrong} of {} verdicts were wrong", TOUR.len());
    println!(
        "\n{GOOD}All {} verdicts are right.{GOOD:#} A ? marks a bot that was named but not proven.\n\
         The service made {} HTTPS requests and {} DNS queries.\n",
        TOUR.len(),
        internet.web.requests().len(),
        internet.dns.queries().len(),
    );
    sample_audit(&internet)?;
    if io::stdin().is_terminal() && io::stdout().is_terminal() {
        stay_up(&signature, envoy.addr())?;
    }
    Ok(())
}

fn sample_audit(internet: &Internet) -> Result<()> {
    let folder = paths::repository("dist/sample-audit");
    sample_log::publish(internet)?;
    let sample = SampleLog::write(&folder, SAMPLE_LINES)?;
    let run =
        sample.audit(internet)?.args(["access.log", "--html", "report.html", "--json"]).output()?;
    ensure!(run.status.success(), "the audit failed: {}", String::from_utf8_lossy(&run.stderr));
    sample.check(&serde_json::from_slice(&run.stdout)?)?;
    println!(
        "{BOLD}A sample audit{BOLD:#} of a made-up week of logs found the impostors and offenders in it:\n  \
         file://{}\n\
         For your own logs, after `make build`:\n  \
         dist/botauth audit access.log --robots robots.txt --html report.html\n",
        folder.join("report.html").display(),
    );
    Ok(())
}

impl Stop {
    fn headers(&self, signature: &[Header]) -> Vec<Header> {
        let from = self.from.to_string();
        let plain =
            [("host", "example.com"), ("x-forwarded-for", &from), ("user-agent", self.user_agent)];
        let mut headers = plain.map(|(name, value)| (name.into(), value.into())).to_vec();
        if self.signed {
            headers.extend_from_slice(signature);
        }
        headers
    }

    /// Sends the request and prints its row. Returns whether all was as expected.
    fn visit(&self, signature: &[Header], envoy: &Envoy) -> Result<bool> {
        let response =
            Request::get(self.path).headers(self.headers(signature)).send(envoy.addr())?;
        // A refused request never reaches the origin, but every verdict reaches the access log.
        let verdict = envoy.logged_verdict(self.path)?;
        let label = |key: &str| verdict[key].as_str();
        let claim = label("claim").map(|claim| format!("{claim}?"));
        let first_reason = label("reason").and_then(|reasons| reasons.split(',').next());
        let actual = [
            &response.status.to_string(),
            label("status").unwrap_or("none"),
            label("bot").or(claim.as_deref()).unwrap_or("-"),
            label("proof").or(first_reason).unwrap_or("-"),
        ];

        let right = actual == self.expected;
        let (mark, mark_style) = if right { ('✓', GOOD) } else { ('✗', BAD) };
        let style = match actual[1] {
            "verified" => GOOD,
            "none" => DIM,
            _ => BAD,
        };
        let cells = row(self.title, &self.from.to_string(), actual, style);
        println!("  {mark_style}{mark}{mark_style:#} {cells}");
        if !right {
            println!("    {}", row("  expected", "", self.expected, Style::new()));
        }
        Ok(right)
    }

    fn curl(&self, signature: &[Header], envoy: SocketAddr) -> String {
        let start = format!("curl -i http://{envoy}{}", self.path);
        let add = |line, (name, value): &Header| format!("{line} \\\n  -H '{name}: {value}'");
        self.headers(signature).iter().fold(start, add)
    }
}

fn row(title: &str, from: &str, [http, verdict, bot, why]: [&str; 4], style: Style) -> String {
    format!("{title:<30}{from:<15}{http:<6}{style}{verdict:<12}{style:#}{bot:<15}{why}")
}

#[tokio::main(flavor = "current_thread")]
async fn stay_up(signature: &[Header], envoy: SocketAddr) -> Result<()> {
    // Caught, so that the children are stopped and their files removed.
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    println!(
        "{BOLD}Try it from another terminal.{BOLD:#} The origin echoes the headers that reach it.\n\
         This Envoy trusts X-Forwarded-For, as if behind a load balancer, so you can pick an address.\n"
    );
    let [signed, _, _, googlebot, impostor, _] = &TOUR;
    for stop in [signed, googlebot, impostor] {
        println!("{DIM}# {}{DIM:#}\n{}\n", stop.title, stop.curl(signature, envoy));
    }
    println!("Ctrl-C stops the demo.");
    tokio::select! {
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
    }
}
