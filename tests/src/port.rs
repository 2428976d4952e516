use std::net::{Ipv4Addr, SocketAddr};

use anyhow::Result;
use tokio::net::TcpSocket;

/// A loopback port that is ours until this is dropped.
///
/// It is bound but not listening. Linux then gives it to nobody who asks for a free port, yet lets
/// a server that sets `SO_REUSEADDR` listen on it. With no such server it refuses connections.
pub struct Port {
    addr: SocketAddr,
    _hold: TcpSocket,
}

impl Port {
    pub fn reserve() -> Result<Self> {
        let socket = TcpSocket::new_v4()?;
        socket.set_reuseaddr(true)?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        Ok(Self { addr: socket.local_addr()?, _hold: socket })
    }

    pub fn addr(&self) -> SocketAddr {
        self.addr
    }
}
