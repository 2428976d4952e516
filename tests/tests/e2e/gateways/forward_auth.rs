//! What each forward-auth config promises.

use std::collections::BTreeSet;
use std::io::Read;
use std::net::{SocketAddr, TcpListener};
use std::sync::mpsc;
use std::time::SystemTime;
use std::{fs, thread};

use anyhow::Result;
use botauth_core::RequestBuf;
use botauth_core::verdict::Labels;
use botauth_signer::Profile;
use botauth_tests::{
    Connection, Echo, Google, Internet, Origin, Process, Reply, Request, Response, Service, paths,
    wait_for,
};
use tempfile::NamedTempFile;

use super::proxy::{Front, Kind, Proxy};
use crate::visitors::forged_names;
use crate::world::FORGED;

/// Makes a test of each function for each gateway.
macro_rules! for_each_gateway {
    ($($test:ident),* $(,)?) => {
        for_each_gateway!(nginx: Nginx, $($test),*);
        for_each_gateway!(caddy: Caddy, $($test),*);
        for_each_gateway!(traefik: Traefik, $($test),*);
    };
    ($module:ident: $kind:ident, $($test:ident),*) => {
        mod $module {
            $(#[test] fn $test() -> anyhow::Result<()> { super::$test(super::Kind::$kind) })*
        }
    };
}

for_each_gateway!(
    a_signed_request_arrives_whole_and_labelled,
    forged_headers_never_reach_the_origin,
    a_client_cannot_say_who_or_where_it_is,
    refusals_keep_their_status_and_headers,
    odd_but_honest_requests_pass,
    a_request_that_the_service_cannot_read_is_no_outage,
    visitors_pass_while_the_service_is_hung_or_down,
    the_connection_to_the_service_is_kept_alive,
    a_request_that_the_origin_drops_is_not_sent_again,
);

/// Added to the shipped rules.
const RULES: &str = "
  - {path: /private, action: deny}
  - {path: /once, bot: google-agent, action: limit, per_minute: 1}
  - {path: /search, bot: googlebot, action: allow}
  - {path: /search, action: deny}
";

struct Site {
    proxy: Proxy,
    service: Service,
    origin: Origin,
    google: Google,
    internet: Internet,
    _config: NamedTempFile,
}

impl Site {
    fn start(kind: Kind, front: Front) -> Result<Self> {
        let (internet, origin, config) =
            (Internet::start()?, Origin::start()?, NamedTempFile::new()?);
        let google = Google::play(&internet)?;
        let edits = [
            ("dry_run: true", "dry_run: false\ntimeout_ms: 60000"),
            ("\nrules:\n", &format!("\nrules:{RULES}")),
        ];
        fs::write(&config, paths::shipped("deploy/botauth.yaml", &edits)?)?;
        let service = Service::start_with(&internet, |it| it.arg("--config").arg(config.path()))?;
        let mut proxy = Proxy::spawn(kind, front, origin.addr(), service.addr())?;
        proxy.wait_until_ready()?;
        Ok(Self { proxy, service, origin, google, internet, _config: config })
    }

    fn send(&self, request: &Request) -> Result<Response> {
        request.send(self.proxy.addr())
    }

    fn signed(&self, method: &str, target: &str) -> Result<Request> {
        Ok(Request::new(method, target).headers(self.google.signature(method, target)?))
    }
}

fn has_forgery(echo: &Echo) -> bool {
    echo.headers.iter().any(|(name, value)| name.contains("botauth") && value == "forged")
}

fn a_signed_request_arrives_whole_and_labelled(kind: Kind) -> Result<()> {
    let site = Site::start(kind, Front::Nothing)?;
    let mut targets = vec!["/", "/cart?item=7&q=%20+", "//a//b", "/a/../b/./c", "/a%2Fb;x=1"];
    // Traefik rewrites these before any middleware runs.
    if kind != Kind::Traefik {
        targets.extend(["/%61%2f", "/a?b;c"]);
    }
    let body = "0123456789".repeat(10_000);
    for target in targets {
        let request = site.signed("POST", target)?.header("x-own", "kept").body(&*body);
        let echo = site.send(&request.header("host", "Example.com:443"))?.echo()?;
        assert_eq!((&*echo.method, &*echo.target), ("POST", target));
        assert_eq!((echo.header("x-own"), echo.body == body), (Some("kept"), true));
        assert_eq!(echo.verdict()["rule"], "signed-google", "{target}");
    }
    let other_port = site.signed("GET", "/")?.header("host", "example.com:8443");
    assert_eq!(site.send(&other_port)?.header("x-botauth-status"), Some("invalid"));
    Ok(())
}

fn forged_headers_never_reach_the_origin(kind: Kind) -> Result<()> {
    let site = Site::start(kind, Front::Nothing)?;
    let names = forged_names().into_iter().chain(Labels::HEADERS.map(Into::into));
    for name in names {
        let echo = site.send(&Request::get("/").headers([(&name, "forged"); 2]))?.echo()?;
        assert!(!has_forgery(&echo) && echo.verdict().is_empty(), "{echo:?}");
    }
    let bot = site.signed("POST", "/")?.body("text");
    let honest = site.send(&bot)?.echo()?.verdict();
    let echo = site.send(&bot.clone().headers(FORGED))?.echo()?;
    assert!(!has_forgery(&echo), "{echo:?}");
    assert_eq!((echo.verdict(), &*echo.body), (honest.clone(), "text"));

    let hop_by_hop = bot.header("connection", "X-Botauth-Status, x-botauth-rule");
    assert_eq!(site.send(&hop_by_hop)?.echo()?.verdict(), honest);
    assert_eq!(site.send(&Request::get("/private").headers(FORGED))?.status, 403);
    Ok(())
}

fn a_client_cannot_say_who_or_where_it_is(kind: Kind) -> Result<()> {
    let (real, stranger) = (Google::GOOGLEBOT_LISTED, Google::STRANGER);
    for front in [Front::Nothing, Front::ProxyProtocol, Front::ForwardedFor] {
        let site = Site::start(kind, front)?;
        let send = |request: Request, from| match front {
            Front::Nothing => site.send(&request),
            Front::ProxyProtocol => site.send(&request.client(from)),
            Front::ForwardedFor => site.send(&request.header("x-forwarded-for", from.to_string())),
        };
        let googlebot = Request::get("/search").header("user-agent", Google::GOOGLEBOT);
        let lies =
            ["x-forwarded-for", "x_forwarded_for", "x-real-ip"].map(|it| (it, real.to_string()));
        let refusal = send(googlebot.clone().headers(lies), stranger)?;
        let status = if front == Front::Nothing { "unavailable" } else { "spoofed" };
        assert_eq!(refusal.header("x-botauth-status"), Some(status), "{front:?}");
        if front != Front::Nothing {
            assert_eq!(send(googlebot, real)?.echo()?.verdict()["proof"], "ip-range", "{front:?}");
        }

        // Each is a signature for GET https://example.com/, on another request that claims to be it.
        for (request, lie) in [
            (Request::get("/other"), ("x-forwarded-uri", "/")),
            (Request::new("DELETE", "/"), ("x-forwarded-method", "GET")),
            (
                Request::get("/").header("host", "www.example.com"),
                ("x-forwarded-host", "example.com"),
            ),
        ] {
            let request = request.headers(site.google.signature("GET", "/")?).headers([lie]);
            let refusal = send(request, stranger)?;
            assert_eq!(refusal.header("x-botauth-status"), Some("invalid"), "{front:?} {lie:?}");
        }
    }
    Ok(())
}

fn refusals_keep_their_status_and_headers(kind: Kind) -> Result<()> {
    let site = Site::start(kind, Front::ProxyProtocol)?;
    let before = site.origin.count();
    let googlebot = Request::new("POST", "/search").header("user-agent", Google::GOOGLEBOT);
    let list = "https://developers.google.com/static/crawling/ipranges/common-crawlers.json";
    site.internet.web.set(list, Reply::status(500));
    let deferred = site.send(&googlebot.body("q=1").client(Google::STRANGER))?;
    let denied = site.send(&Request::get("/private").client(Google::STRANGER))?;
    assert_eq!(site.origin.count(), before);
    let limited = wait_for("the limit", || {
        Ok(Some(site.send(&site.google.signed("GET", "/once")?)?).filter(|it| it.status != 200))
    })?;

    for (refusal, status, header) in [
        (deferred, 503, "retry-after"),
        (denied, 403, "accept-signature"),
        (limited, 429, "retry-after"),
    ] {
        assert_eq!(refusal.status, status);
        assert!(refusal.header(header).is_some(), "{refusal:?}");
        assert_eq!(refusal.header("cache-control"), Some("no-store"));
    }
    Ok(())
}

fn odd_but_honest_requests_pass(kind: Kind) -> Result<()> {
    let site = Site::start(kind, Front::Nothing)?;
    let upload = Request::new("POST", "/").body("0".repeat(1_500_000));
    assert_eq!(site.send(&upload)?.echo()?.body.len(), 1_500_000);

    let mut connection = Connection::open(site.proxy.addr(), None)?;
    connection.write(b"GET / HTTP/1.0\r\n\r\n")?;
    assert_eq!(connection.read()?.status, 200);

    let mut head = RequestBuf::new("POST", "example.com", "/");
    head.push("content-length", "4");
    let mut profile = Profile::google();
    profile.components.push("content-length".into());
    profile.sign(site.google.key(), &mut head, SystemTime::now().into())?;
    let request = Request::new("POST", "/").headers(head.fields.drain(1..)).body("text");
    assert_eq!(site.send(&request)?.echo()?.verdict()["reason"], "component-unsupported");
    Ok(())
}

fn a_request_that_the_service_cannot_read_is_no_outage(kind: Kind) -> Result<()> {
    let site = Site::start(kind, Front::Nothing)?;
    let (before, private) = (site.origin.count(), || Request::get("/private"));
    // The service refuses these while the gateway is still writing them, at least now and then.
    let long_heads = (0..40).map(|_| private().headers(vec![("a", ""); 11_000]));
    for request in long_heads.chain([
        private().headers((0..900).map(|n| (format!("x-{n}"), "1"))),
        private().headers((0..30).map(|n| (format!("x-{n}"), "a".repeat(7000)))),
        private().header("x-odd", b"\x01"),
        private().header("x-odd", b"\xff"),
        private().header("connection", "upgrade").header("upgrade", "websocket"),
        private().header("connection", "upgrade").header("upgrade", b"\xff"),
        private().header("connection", "x-forwarded-uri, x-forwarded-for, x-forwarded-host"),
        private().header("expect", "odd"),
        Request::get(b"/private?\xff"),
    ]) {
        // A gateway may close on a request that it has not finished reading.
        let status = site.send(&request).map(|response| response.status);
        assert_eq!(
            site.origin.count(),
            before,
            "{status:?} for {:.200}",
            request.to_bytes().escape_ascii().to_string()
        );
    }
    assert_eq!(site.send(&private())?.status, 403);
    Ok(())
}

fn visitors_pass_while_the_service_is_hung_or_down(kind: Kind) -> Result<()> {
    let mut site = Site::start(kind, Front::Nothing)?;
    let request = site.signed("POST", "/a?b=c")?.header("cookie", "id=7").body("text");
    let request = request.headers(FORGED);
    for outage in [Process::pause, Process::kill] {
        outage(&mut site.service.process)?;
        let before = site.origin.count();
        let response = site.send(&request)?;
        let echo = response.echo()?;
        assert!(!has_forgery(&echo) && echo.verdict().is_empty(), "{echo:?}");
        assert_eq!((&*echo.method, &*echo.target, &*echo.body), ("POST", "/a?b=c", "text"));
        assert_eq!(
            (echo.header("cookie"), echo.header("host")),
            (Some("id=7"), Some("example.com"))
        );
        assert_eq!((response.status, site.origin.count()), (200, before + 1));
    }
    site.service.restart()?;
    assert_eq!(site.send(&request)?.echo()?.verdict()["status"], "verified");
    Ok(())
}

/// The client's end of each connection that was made to `server`, closed ones included.
fn connections_to(server: SocketAddr) -> Result<BTreeSet<String>> {
    let (table, port) = (fs::read_to_string("/proc/net/tcp")?, format!(":{:04X}", server.port()));
    let clients = table.lines().filter_map(|line| {
        let mut ends = line.split_whitespace().skip(1);
        let (local, remote) = (ends.next()?, ends.next()?);
        // Only the side that closed first stays in the table.
        let from_server = local.ends_with(&port).then_some(remote);
        from_server.or(remote.ends_with(&port).then_some(local)).map(str::to_owned)
    });
    Ok(clients.collect())
}

fn the_connection_to_the_service_is_kept_alive(kind: Kind) -> Result<()> {
    let site = Site::start(kind, Front::Nothing)?;
    let mut client = Connection::open(site.proxy.addr(), None)?;
    for (path, status) in [("/", 200), ("/private", 403)] {
        let (before, mut seen) = (connections_to(site.service.addr())?, BTreeSet::new());
        for _ in 0..20 {
            assert_eq!(client.send(&Request::get(path))?.status, status);
            seen.extend(connections_to(site.service.addr())?);
        }
        // A gateway may not have put one back in its pool by the time of the next request.
        assert!(!seen.is_empty() && seen.difference(&before).count() < 10, "{path}: {seen:?}");
    }
    Ok(())
}

fn a_request_that_the_origin_drops_is_not_sent_again(kind: Kind) -> Result<()> {
    let (service, origin) = (Origin::start()?, TcpListener::bind("127.0.0.1:0")?);
    let mut proxy = Proxy::spawn(kind, Front::Nothing, origin.local_addr()?, service.addr())?;
    let (send, methods) = mpsc::channel();
    thread::spawn(move || {
        for mut stream in origin.incoming().flatten() {
            let mut method = [0; 4];
            if stream.read_exact(&mut method).is_ok() && send.send(method).is_err() {
                return;
            }
        }
    });
    proxy.wait_until_ready()?;
    assert_eq!(Request::new("POST", "/").send(proxy.addr())?.status, 502);
    assert_eq!(methods.try_iter().filter(|method| method == b"POST").count(), 1);
    Ok(())
}
