use std::io;
use std::net::{Ipv4Addr, SocketAddr};

use tokio::net::TcpListener;
use tokio::runtime::{Builder, EnterGuard, Runtime};

/// Room for a flood test's connections all at once.
const BACKLOG: u32 = 4096;

/// A thread for one in-process server. It may be made and dropped in async code too.
pub(crate) struct Background(Option<Runtime>);

impl Background {
    pub(crate) fn new() -> io::Result<Self> {
        Ok(Self(Some(Builder::new_multi_thread().worker_threads(1).enable_all().build()?)))
    }

    /// Until the guard drops, new sockets and `tokio::spawn` belong to this thread.
    pub(crate) fn enter(&self) -> Option<EnterGuard<'_>> {
        self.0.as_ref().map(Runtime::enter)
    }

    pub(crate) fn spawn<F>(&self, task: F)
    where
        F: IntoFuture<Output: Send + 'static, IntoFuture: Send + 'static>,
    {
        let _entered = self.enter();
        tokio::spawn(task.into_future());
    }

    pub(crate) fn listen(&self) -> io::Result<(TcpListener, SocketAddr)> {
        let _entered = self.enter();
        let socket = tokio::net::TcpSocket::new_v4()?;
        socket.set_nodelay(true)?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let addr = socket.local_addr()?;
        Ok((socket.listen(BACKLOG)?, addr))
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
