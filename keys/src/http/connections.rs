//! Accepts connections, and sees that slow or idle ones never keep a gateway out.

use std::collections::HashMap;
use std::os::fd::{AsFd, OwnedFd};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto::Builder;
use hyper_util::service::TowerToHyperService;
use parking_lot::Mutex;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::io::{self, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::log::{Throttle, describe, throttled};
use crate::metrics::Metrics;

/// A gateway keeps a few for each worker. Past this, the one that has been quiet longest is closed.
const MAX_CONNECTIONS: u64 = 8192;
/// On one HTTP/2 connection. Envoy opens another when it needs more.
const MAX_STREAMS: u32 = 1024;
/// Above the 60 KiB and 100 lines that Envoy admits, and the 32 KiB of nginx.
const MAX_HEAD_BYTES: u32 = 128 << 10;
const MAX_HEADERS: usize = 256;
/// A gateway connects because it has a request to send.
const FIRST_REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// From a request's start to the next one's. It is over the longest `timeout_ms`, and over the two
/// minutes for which gateways keep idle connections, so that they close first.
const IDLE_TIMEOUT: Duration = Duration::from_secs(150);
/// For requests under way when a connection must close. Docker kills a process after ten seconds.
const GRACE: Duration = Duration::from_secs(5);
/// For the rest of a request that could not be read.
const LINGER: Duration = Duration::from_secs(2);
/// `accept` fails when descriptors run out, and would spin.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// When a connection closes, unless another request starts.
type Deadline = Arc<Mutex<Instant>>;

pub(super) async fn serve(
    listener: TcpListener,
    router: Router,
    metrics: &Metrics,
    stop: impl Future<Output = ()>,
) {
    let (room, failures) = (room_for_connections(), Throttle::default());
    let (mut stop, stopping) = (pin!(stop), watch::Sender::new(()));
    let mut tasks = JoinSet::new();
    let mut open = HashMap::<_, (Instant, Deadline, AbortHandle)>::new();
    loop {
        metrics.connections.set(open.len() as i64);
        let accepted = tokio::select! {
            biased;
            () = &mut stop => break,
            Some(ended) = tasks.join_next_with_id() => {
                open.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
                continue;
            }
            // One over, until the connection that makes way has given up its descriptor.
            accepted = listener.accept(), if open.len() <= room => accepted,
        };
        let stream = match accepted {
            Ok((stream, _)) => stream,
            Err(error) => {
                throttled!(
                    failures,
                    cause = describe(&error),
                    "cannot accept a connection; raise the limit on open files"
                );
                sleep(ACCEPT_PAUSE).await;
                continue;
            }
        };
        if open.len() >= room
            && let Some((.., quietest)) = open.values().min_by_key(|it| last_heard(it.0, &it.1))
        {
            quietest.abort();
            throttled!(
                failures,
                room,
                "closed the quietest connection to make room; see who else can reach this port"
            );
        }
        let opened = Instant::now();
        let deadline = Deadline::new((opened + FIRST_REQUEST_TIMEOUT).into());
        let task =
            tasks.spawn(converse(stream, router.clone(), deadline.clone(), stopping.subscribe()));
        open.insert(task.id(), (opened, deadline, task));
    }
    drop((listener, stopping));
    while tasks.join_next().await.is_some() {}
}

fn last_heard(opened: Instant, deadline: &Deadline) -> Instant {
    deadline.lock().checked_sub(IDLE_TIMEOUT).map_or(opened, |asked| asked.max(opened))
}

async fn converse(
    stream: TcpStream,
    router: Router,
    deadline: Deadline,
    mut stopping: watch::Receiver<()>,
) {
    let _ = stream.set_nodelay(true);
    let spare = stream.as_fd().try_clone_to_owned();
    let mut builder = Builder::new(TokioExecutor::new());
    builder.http1().max_buf_size(MAX_HEAD_BYTES as usize).max_headers(MAX_HEADERS);
    builder.http2().max_header_list_size(MAX_HEAD_BYTES).max_concurrent_streams(MAX_STREAMS);
    let router = TowerToHyperService::new(router);
    let service = service_fn(|request| {
        *deadline.lock() = Instant::now() + IDLE_TIMEOUT;
        router.call(request)
    });
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
    let gone_quiet = async {
        let current = || *deadline.lock();
        while Instant::now() < current() {
            sleep_until(current()).await;
        }
    };
    tokio::select! {
        ended = &mut connection => {
            if let (Err(_), Ok(socket)) = (ended, spare) {
                let _ = timeout(LINGER, discard_input(socket)).await;
            }
            return;
        }
        () = gone_quiet => {}
        _ = stopping.changed() => {}
    }
    connection.as_mut().graceful_shutdown();
    let _ = timeout(GRACE, connection).await;
}

/// Closing on a gateway that is still writing a refused request resets the connection. The gateway
/// would take that for an outage, and let the request pass unjudged.
async fn discard_input(socket: OwnedFd) -> io::Result<u64> {
    let mut stream = TcpStream::from_std(socket.into())?;
    let _ = stream.shutdown().await;
    io::copy(&mut stream, &mut io::sink()).await
}

/// Takes all the descriptors that the system allows, and leaves half for fetches and DNS. A connection
/// holds two.
fn room_for_connections() -> usize {
    let limit = getrlimit(Resource::Nofile);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
    let room = getrlimit(Resource::Nofile).current.map_or(u64::MAX, |files| files / 4);
    room.min(MAX_CONNECTIONS) as usize
}
