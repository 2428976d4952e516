//! A DNS server on UDP and TCP that answers as a recursive resolver would.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use hickory_proto::op::{Message, ResponseCode};
use hickory_proto::rr::rdata::{PTR, SOA};
use hickory_proto::rr::{Name, RData, Record, RecordType};
use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream, UdpSocket};

use crate::background::Background;

const DEFAULT_TTL_SECONDS: u32 = 300;

/// A name with no records is NXDOMAIN. Names may be in any case, with or without the last dot.
pub struct Dns {
    addr: SocketAddr,
    zone: Arc<Mutex<Zone>>,
    _background: Background,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DnsFault {
    NxDomain,
    ServFail,
    Refused,
    Silence,
    /// The right answer, late.
    Slow(Duration),
    /// The right answer, but only over TCP.
    Truncated,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DnsQuery {
    /// In lower case, without the last dot.
    pub name: String,
    pub kind: RecordType,
    pub over_tcp: bool,
}

#[derive(Default)]
struct Zone {
    records: HashMap<String, Vec<RData>>,
    faults: HashMap<String, DnsFault>,
    fault_of_all: Option<DnsFault>,
    ttl: u32,
    queries: Vec<DnsQuery>,
}

impl Dns {
    pub fn start() -> Result<Self> {
        let background = Background::new()?;
        let (tcp, udp, addr) = loop {
            let (tcp, addr) = background.listen()?;
            match std::net::UdpSocket::bind(addr) {
                Err(error) if error.kind() == io::ErrorKind::AddrInUse => {}
                udp => break (tcp, udp?, addr),
            }
        };
        udp.set_nonblocking(true)?;
        let zone = Arc::new(Mutex::new(Zone { ttl: DEFAULT_TTL_SECONDS, ..Zone::default() }));
        background.spawn(serve_udp(udp, Arc::clone(&zone)));
        background.spawn(serve_tcp(tcp, Arc::clone(&zone)));
        Ok(Self { addr, zone, _background: background })
    }

    pub fn addr(&self) -> SocketAddr {
        self.addr
    }

    /// The name under which an address's PTR records stand.
    pub fn reverse_name(address: IpAddr) -> String {
        key(&Name::from(address).to_ascii())
    }

    /// Replaces an address's PTR records. They are served in this order and this case.
    pub fn set_ptr(&self, address: IpAddr, names: &[impl AsRef<str>]) -> Result<()> {
        let records = names.iter().map(|name| {
            Ok(RData::PTR(PTR(Name::from_ascii(name.as_ref())?.append_domain(&Name::root())?)))
        });
        let records = records.collect::<Result<_>>()?;
        self.zone.lock().records.insert(Self::reverse_name(address), records);
        Ok(())
    }

    /// Replaces a name's A and AAAA records.
    pub fn set_addresses(&self, name: &str, addresses: &[IpAddr]) {
        let records = addresses.iter().copied().map(RData::from).collect();
        self.zone.lock().records.insert(key(name), records);
    }

    /// Gives an address a PTR name that resolves back to it.
    pub fn confirm(&self, address: IpAddr, name: &str) -> Result<()> {
        self.set_addresses(name, &[address]);
        self.set_ptr(address, &[name])
    }

    /// The lifetime of every answer from now on, negative ones included.
    pub fn set_ttl(&self, seconds: u32) {
        self.zone.lock().ttl = seconds;
    }

    /// Spoils the answers for one name. For a PTR query, that is [`Dns::reverse_name`].
    pub fn fail(&self, name: &str, fault: DnsFault) {
        self.zone.lock().faults.insert(key(name), fault);
    }

    pub fn fail_all(&self, fault: DnsFault) {
        self.zone.lock().fault_of_all = Some(fault);
    }

    /// Ends every fault.
    pub fn heal(&self) {
        let mut zone = self.zone.lock();
        zone.faults.clear();
        zone.fault_of_all = None;
    }

    pub(super) fn forget_queries(&self) {
        self.zone.lock().queries.clear();
    }

    /// Every query so far, answered or not.
    pub fn queries(&self) -> Vec<DnsQuery> {
        self.zone.lock().queries.clone()
    }
}

fn key(name: &str) -> String {
    name.trim_end_matches('.').to_ascii_lowercase()
}

impl Zone {
    fn answer(&mut self, request: &Message, over_tcp: bool) -> Option<(Message, Option<DnsFault>)> {
        let query = request.queries.first()?;
        let (name, kind) = (key(&query.name.to_ascii()), query.query_type);
        let fault = self.faults.get(&name).copied().or(self.fault_of_all);
        let records = self.records.get(&name).filter(|records| !records.is_empty());
        self.queries.push(DnsQuery { name, kind, over_tcp });

        let mut response = Message::response(request.metadata.id, request.metadata.op_code);
        response.metadata.recursion_desired = request.metadata.recursion_desired;
        response.metadata.recursion_available = true;
        response.add_query(query.clone());
        response.metadata.response_code = match (fault, records) {
            (Some(DnsFault::Silence), _) => return None,
            (Some(DnsFault::ServFail), _) => ResponseCode::ServFail,
            (Some(DnsFault::Refused), _) => ResponseCode::Refused,
            (Some(DnsFault::NxDomain), _) | (_, None) => ResponseCode::NXDomain,
            (_, Some(records)) => {
                for data in records.iter().filter(|data| data.record_type() == kind) {
                    let record = Record::from_rdata(query.name.clone(), self.ttl, data.clone());
                    response.add_answer(record);
                }
                ResponseCode::NoError
            }
        };
        let code = response.metadata.response_code;
        if response.answers.is_empty()
            && matches!(code, ResponseCode::NoError | ResponseCode::NXDomain)
        {
            // A resolver takes the lifetime of a negative answer from this record.
            let soa = SOA::new(Name::root(), Name::root(), 1, 0, 0, 0, self.ttl);
            response.add_authority(Record::from_rdata(Name::root(), self.ttl, RData::SOA(soa)));
        }
        Some((response, fault))
    }
}

async fn respond(zone: &Mutex<Zone>, request: &[u8], over_tcp: bool) -> Option<Vec<u8>> {
    let request = Message::from_vec(request).ok()?;
    let (response, fault) = zone.lock().answer(&request, over_tcp)?;
    if let Some(DnsFault::Slow(delay)) = fault {
        tokio::time::sleep(delay).await;
    }
    let bytes = response.to_vec().ok()?;
    let fits = fault != Some(DnsFault::Truncated) && bytes.len() <= request.max_payload().into();
    if over_tcp || fits { Some(bytes) } else { response.truncate().to_vec().ok() }
}

async fn serve_udp(socket: std::net::UdpSocket, zone: Arc<Mutex<Zone>>) -> io::Result<()> {
    let socket = Arc::new(UdpSocket::from_std(socket)?);
    let mut buffer = vec![0; u16::MAX.into()];
    loop {
        let (length, peer) = socket.recv_from(&mut buffer).await?;
        let (request, socket, zone) = (buffer[..length].to_vec(), socket.clone(), zone.clone());
        tokio::spawn(async move {
            socket.send_to(&respond(&zone, &request, false).await?, peer).await.ok()
        });
    }
}

async fn serve_tcp(listener: TcpListener, zone: Arc<Mutex<Zone>>) -> io::Result<()> {
    loop {
        tokio::spawn(converse(listener.accept().await?.0, Arc::clone(&zone)));
    }
}

async fn converse(mut stream: TcpStream, zone: Arc<Mutex<Zone>>) -> Result<()> {
    loop {
        let mut request = vec![0; stream.read_u16().await?.into()];
        stream.read_exact(&mut request).await?;
        if let Some(response) = respond(&zone, &request, true).await {
            stream.write_u16(response.len().try_into()?).await?;
            stream.write_all(&response).await?;
        }
    }
}
