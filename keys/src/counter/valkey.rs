//! Counters that replicas share, in Valkey or Redis.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use botauth_core::evidence::protocol::CountAnswer;
use redis::aio::MultiplexedConnection;
use redis::io::AsyncDNSResolver;
use redis::{
    AsyncConnectionConfig, Client, ConnectionAddr, RedisFuture, RedisResult, Script,
    TlsCertificates,
};
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use super::{Count, name_of};
use crate::Network;
use crate::log::{Throttle, describe, throttled};
use crate::service::{Fault, ServiceError, millis};

/// Half of the default `timeout_ms`. Once the store is known to be down, nothing waits at all.
const TIMEOUT: Duration = Duration::from_secs(1);
/// So that a probe finds a dead connection before a request does.
const PROBE_EVERY: Duration = Duration::from_secs(1);
/// A probe is a real count, since a store that is full or read-only still answers a ping.
const PROBE_KEY: &str = "botauth:probe";
/// A restarted store is in use again almost at once, at the cost of four connections a second.
const RECONNECT_AFTER: Duration = Duration::from_millis(250);

/// One script, so that no count is lost between replicas and no key is left without an expiry.
const COUNT: &str = "
local uses = redis.call('INCR', KEYS[1])
if redis.call('PTTL', KEYS[1]) < 0 then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end
return {uses, redis.call('PTTL', KEYS[1])}";

/// `None` until the first attempt to connect has ended.
type Link = Option<Result<MultiplexedConnection, String>>;

pub(crate) struct Valkey {
    link: watch::Receiver<Link>,
    keeper: Arc<Keeper>,
    failures: Throttle,
}

/// Keeps one connection open, so that no request waits for one.
struct Keeper {
    client: Client,
    config: AsyncConnectionConfig,
    script: Script,
    /// Without the password.
    address: String,
    count_failed: Notify,
}

impl Valkey {
    /// Connects in the background, so the store need not be up.
    pub fn open(url: &str, network: &Network) -> Result<Self, ServiceError> {
        // The client's own errors might quote the URL.
        let client = client(url.trim(), network).map_err(|_| ServiceError::RedisUrl)?;
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(TIMEOUT))
            .set_response_timeout(Some(TIMEOUT))
            .set_dns_resolver(network.clone());
        let address = client.get_connection_info().addr().to_string();
        let (script, count_failed) = (Script::new(COUNT), Notify::new());
        let keeper = Arc::new(Keeper { client, config, script, address, count_failed });
        let (publish, link) = watch::channel(None);
        tokio::spawn(keeper.clone().run(publish));
        Ok(Self { link, keeper, failures: Throttle::default() })
    }

    pub fn is_up(&self) -> bool {
        matches!(*self.link.borrow(), Some(Ok(_)))
    }

    pub(super) async fn count(&self, count: &Count) -> Result<CountAnswer, Fault> {
        let link = self.link.clone().wait_for(Option::is_some).await.ok().and_then(|it| it.clone());
        let mut connection = link.unwrap_or(Err(String::new())).map_err(Fault::source)?;
        let key =
            format!("botauth:{}:{:032x}", name_of(count.kind), u128::from_be_bytes(count.key));
        let counted = self.keeper.count(&mut connection, &key, count.window_ms).await;
        let (uses, retry_in_ms) = counted.map_err(|error| {
            let cause = describe(&error);
            // After a failover, a new connection may find the new primary.
            self.keeper.count_failed.notify_one();
            throttled!(self.failures, store = self.keeper.address, cause,
                "a count failed; check that the counter store has memory, is a primary, and allows scripts");
            Fault::source(cause)
        })?;
        Ok(count.answer(uses, retry_in_ms))
    }
}

fn client(url: &str, network: &Network) -> RedisResult<Client> {
    let client = Client::open(url)?;
    if !matches!(client.get_connection_info().addr(), ConnectionAddr::TcpTls { .. }) {
        return Ok(client);
    }
    let root_cert = Some(network.roots_as_pem().into_bytes());
    Client::build_with_tls(url, TlsCertificates { client_tls: None, root_cert })
}

impl Keeper {
    async fn run(self: Arc<Self>, link: watch::Sender<Link>) {
        let failures = Throttle::default();
        while !link.is_closed() {
            if let Err(error) = self.hold(&link).await {
                let cause = describe(&error);
                throttled!(
                    failures,
                    store = self.address,
                    cause,
                    "the counter store is down, so `limit` allows and `single_use` answers 503; check --redis"
                );
                link.send_replace(Some(Err(cause)));
            }
            sleep(RECONNECT_AFTER).await;
        }
    }

    /// The uses so far, and the milliseconds that the window has left.
    async fn count(
        &self,
        connection: &mut MultiplexedConnection,
        key: &str,
        window_ms: u64,
    ) -> RedisResult<(u64, u64)> {
        self.script.key(key).arg(window_ms).invoke_async(connection).await
    }

    /// Returns when a new connection is called for.
    async fn hold(&self, link: &watch::Sender<Link>) -> RedisResult<()> {
        let connecting = self.client.get_multiplexed_async_connection_with_config(&self.config);
        let (mut connection, window_ms) = (connecting.await?, millis(PROBE_EVERY));
        self.count(&mut connection, PROBE_KEY, window_ms).await?;
        if !matches!(link.send_replace(Some(Ok(connection.clone()))), Some(Ok(_))) {
            tracing::info!(store = self.address, "connected to the counter store");
        }
        while !link.is_closed() && timeout(PROBE_EVERY, self.count_failed.notified()).await.is_err()
        {
            self.count(&mut connection, PROBE_KEY, window_ms).await?;
        }
        Ok(())
    }
}

impl AsyncDNSResolver for Network {
    fn resolve<'a, 'b: 'a>(
        &'a self,
        host: &'b str,
        port: u16,
    ) -> RedisFuture<'a, Box<dyn Iterator<Item = SocketAddr> + Send + 'a>> {
        Box::pin(async move {
            let addresses = self.locate_own(host, port).await.map_err(io::Error::other)?;
            Ok(Box::new(addresses.into_iter()) as Box<dyn Iterator<Item = _> + Send>)
        })
    }
}
