//! One TLS server that plays every HTTPS host.

use std::collections::{BTreeSet, HashMap};
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use anyhow::Result;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::handler::Handler;
use axum::http::{StatusCode, Uri};
use axum::response::Response;
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use tempfile::NamedTempFile;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use super::authority::Authority;
use crate::Echo;
use crate::background::Background;

/// A URL that has not been set answers 404.
pub struct Web {
    addr: SocketAddr,
    ca_file: NamedTempFile,
    sites: Arc<Mutex<Sites>>,
    _background: Background,
}

type Page = Arc<dyn Fn(&Echo) -> Reply + Send + Sync>;

#[derive(Default)]
struct Sites {
    hosts: BTreeSet<String>,
    pages: HashMap<String, Page>,
    requests: Vec<Echo>,
}

impl Web {
    pub fn start() -> Result<Self> {
        let authority = Authority::new()?;
        let ca_file = NamedTempFile::new()?;
        fs::write(&ca_file, authority.pem())?;
        let background = Background::new()?;
        let (tcp, addr) = background.listen()?;
        let listener =
            TlsListener { tcp, tls: authority.into_acceptor()?, handshakes: JoinSet::new() };
        let sites = Arc::<Mutex<Sites>>::default();
        let service = answer.with_state(Arc::clone(&sites)).into_make_service();
        background.spawn(axum::serve(listener, service));
        Ok(Self { addr, ca_file, sites, _background: background })
    }

    pub fn addr(&self) -> SocketAddr {
        self.addr
    }

    /// The certificate of the authority that vouches for every host, as PEM.
    pub fn ca_file(&self) -> &Path {
        self.ca_file.path()
    }

    /// Sets or changes what a whole URL, such as `https://example.com/keys`, answers.
    pub fn set(&self, url: &str, reply: Reply) {
        self.set_with(url, move |_| reply.clone());
    }

    /// For a reply that depends on the request, such as a 304.
    pub fn set_with(&self, url: &str, page: impl Fn(&Echo) -> Reply + Send + Sync + 'static) {
        if let Some(host) = url.parse::<Uri>().ok().as_ref().and_then(Uri::host) {
            self.add_host(host);
        }
        self.sites.lock().pages.insert(url.to_owned(), Arc::new(page));
    }

    /// Names a host whose URLs will be set only after the service has started.
    pub fn add_host(&self, host: &str) {
        self.sites.lock().hosts.insert(host.to_owned());
    }

    pub fn hosts(&self) -> BTreeSet<String> {
        self.sites.lock().hosts.clone()
    }

    /// Every request so far, answered or not. Each `target` is the whole URL.
    pub fn requests(&self) -> Vec<Echo> {
        self.sites.lock().requests.clone()
    }

    pub(super) fn forget_requests(&self) {
        self.sites.lock().requests.clear();
    }

    /// How often a URL has been asked for.
    pub fn hits(&self, url: &str) -> usize {
        self.sites.lock().requests.iter().filter(|request| request.target == url).count()
    }
}

async fn answer(
    State(sites): State<Arc<Mutex<Sites>>>,
    request: Request,
) -> Result<Response, StatusCode> {
    let mut request = Echo::read(request).await?;
    request.target = format!("https://{}{}", request.header("host").unwrap_or(""), request.target);
    let page = {
        let mut sites = sites.lock();
        sites.requests.push(request.clone());
        sites.pages.get(&request.target).cloned().ok_or(StatusCode::NOT_FOUND)?
    };
    page(&request).deliver().await
}

#[derive(Clone, Debug)]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    body: Bytes,
    delay: Duration,
    stall: bool,
}

impl Reply {
    pub fn status(status: u16) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: Bytes::new(),
            delay: Duration::ZERO,
            stall: false,
        }
    }

    pub fn ok(body: impl Into<Vec<u8>>) -> Self {
        Self::status(200).body(body)
    }

    pub fn json(body: &serde_json::Value) -> Self {
        Self::ok(body.to_string()).header("content-type", "application/json")
    }

    /// Takes the request and never answers.
    pub fn hang() -> Self {
        Self::status(200).delay(Duration::MAX)
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into().into(), ..self }
    }

    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Sends the body, and then never ends it.
    pub fn stall(self) -> Self {
        Self { stall: true, ..self }
    }

    async fn deliver(self) -> Result<Response, StatusCode> {
        tokio::time::sleep(self.delay).await;
        let body = if self.stall {
            Body::from_stream(stream::iter([io::Result::Ok(self.body)]).chain(stream::pending()))
        } else {
            Body::from(self.body)
        };
        let head = Response::builder().status(self.status);
        let head = self.headers.iter().fold(head, |head, (name, value)| head.header(name, value));
        head.body(body).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
    }
}

/// Handshakes run side by side, so that a silent client holds up no other.
struct TlsListener {
    tcp: TcpListener,
    tls: TlsAcceptor,
    handshakes: JoinSet<io::Result<TlsStream<TcpStream>>>,
}

impl axum::serve::Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = ();

    async fn accept(&mut self) -> (Self::Io, ()) {
        loop {
            tokio::select! {
                (stream, _) = axum::serve::Listener::accept(&mut self.tcp) => {
                    self.handshakes.spawn(self.tls.accept(stream));
                }
                Some(handshake) = self.handshakes.join_next() => {
                    if let Ok(Ok(stream)) = handshake {
                        return (stream, ());
                    }
                }
            }
        }
    }

    fn local_addr(&self) -> io::Result<()> {
        Ok(())
    }
}
