//! An HTTP/1.1 client that sends exactly the bytes it is given, as no library's will.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{IpAddr, SocketAddr, TcpStream};

use anyhow::{Context, Result, anyhow, ensure};

use crate::Echo;
use crate::origin::verdict;
use crate::wait::PATIENCE;

/// Envoy's own limit.
const MAX_RESPONSE_HEADERS: usize = 100;

/// `Host: example.com` and a `Content-Length` are added unless the request has its own.
#[derive(Clone, Debug)]
pub struct Request {
    method: String,
    target: Vec<u8>,
    headers: Vec<(Vec<u8>, Vec<u8>)>,
    body: Vec<u8>,
    client: Option<IpAddr>,
}

impl Request {
    pub fn new(method: &str, target: impl Into<Vec<u8>>) -> Self {
        let (method, target) = (method.to_owned(), target.into());
        Self { method, target, headers: Vec::new(), body: Vec::new(), client: None }
    }

    pub fn get(target: impl Into<Vec<u8>>) -> Self {
        Self::new("GET", target)
    }

    /// Adds a line, also when one of that name is there.
    pub fn header(mut self, name: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Self {
        self.headers.push((name.as_ref().to_vec(), value.as_ref().to_vec()));
        self
    }

    pub fn headers(
        self,
        headers: impl IntoIterator<Item = (impl AsRef<[u8]>, impl AsRef<[u8]>)>,
    ) -> Self {
        headers.into_iter().fold(self, |request, (name, value)| request.header(name, value))
    }

    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self }
    }

    /// The address that [`Request::send`] connects from, as the PROXY protocol tells it.
    pub fn client(self, address: IpAddr) -> Self {
        Self { client: Some(address), ..self }
    }

    /// Sends it on a connection of its own.
    pub fn send(&self, server: SocketAddr) -> Result<Response> {
        Connection::open(server, self.client)?.send(self)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let has = |name: &[u8]| self.headers.iter().any(|(key, _)| key.eq_ignore_ascii_case(name));
        let mut bytes = [self.method.as_bytes(), b" ", &self.target, b" HTTP/1.1\r\n"].concat();
        let mut line = |name: &[u8], value: &[u8]| {
            bytes.extend([name, b": ", value, b"\r\n"].concat());
        };
        if !has(b"host") {
            line(b"host", b"example.com");
        }
        if !self.body.is_empty() && !has(b"content-length") && !has(b"transfer-encoding") {
            line(b"content-length", self.body.len().to_string().as_bytes());
        }
        self.headers.iter().for_each(|(name, value)| line(name, value));
        [&bytes, &b"\r\n"[..], &self.body].concat()
    }
}

/// A connection that is kept alive, and so stays with one of Envoy's workers.
pub struct Connection(BufReader<TcpStream>);

impl Connection {
    /// With a `client`, it opens with a PROXY protocol line that names that address.
    pub fn open(server: SocketAddr, client: Option<IpAddr>) -> Result<Self> {
        let stream = TcpStream::connect(server).with_context(|| format!("connect to {server}"))?;
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        let mut connection = Self(BufReader::new(stream));
        if let Some(client) = client {
            let (family, local) =
                if client.is_ipv4() { ("TCP4", "127.0.0.1") } else { ("TCP6", "::1") };
            connection
                .write(format!("PROXY {family} {client} {local} 50000 443\r\n").as_bytes())?;
        }
        Ok(connection)
    }

    pub fn send(&mut self, request: &Request) -> Result<Response> {
        // A server may refuse, and close, before it has read the whole body.
        let written = self.write(&request.to_bytes());
        let response = if request.method == "HEAD" { self.read_head() } else { self.read() };
        response.or_else(|error| written.and(Err(error)))
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        Ok(self.0.get_mut().write_all(bytes)?)
    }

    /// Reads one response.
    pub fn read(&mut self) -> Result<Response> {
        let mut response = self.read_head()?;
        if matches!(response.status, 100..200 | 204 | 304) {
            return Ok(response);
        }
        if response.header("transfer-encoding") == Some("chunked") {
            response.body = self.read_chunks()?;
        } else if let Some(length) = response.header("content-length") {
            response.body = self.read_exactly(length.parse()?)?;
        } else {
            self.0.read_to_end(&mut response.body)?;
        }
        Ok(response)
    }

    fn read_head(&mut self) -> Result<Response> {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            head.extend(self.read_line()?);
        }
        let mut headers = [httparse::EMPTY_HEADER; MAX_RESPONSE_HEADERS];
        let mut parsed = httparse::Response::new(&mut headers);
        parsed.parse(&head)?;
        let headers = parsed.headers.iter().map(|header| {
            (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into_owned())
        });
        let status = parsed.code.context("no status")?;
        Ok(Response { status, headers: headers.collect(), body: Vec::new() })
    }

    fn read_chunks(&mut self) -> Result<Vec<u8>> {
        let mut body = Vec::new();
        loop {
            let line = self.read_line()?;
            let Ok(httparse::Status::Complete((_, size))) = httparse::parse_chunk_size(&line)
            else {
                return Err(anyhow!("bad chunk size"));
            };
            body.extend(self.read_exactly(size.try_into()?)?);
            self.read_line()?;
            if size == 0 {
                return Ok(body);
            }
        }
    }

    fn read_line(&mut self) -> Result<Vec<u8>> {
        let mut line = Vec::new();
        ensure!(self.0.read_until(b'\n', &mut line)? > 0, "the server closed the connection");
        Ok(line)
    }

    fn read_exactly(&mut self, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    /// The first line of a header.
    pub fn header(&self, name: &str) -> Option<&str> {
        crate::origin::first(&self.headers, name)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// The verdict's headers without their prefix: as the origin got them, or else the refusal's own.
    pub fn labels(&self) -> Result<BTreeMap<String, String>> {
        Ok(if self.status == 200 { self.echo()?.verdict() } else { verdict(&self.headers) })
    }

    /// The HTTP status, and then whichever there are of these labels, as in `403 spoofed`.
    pub fn outcome(&self, names: &[&str]) -> Result<String> {
        let labels = self.labels()?;
        let values = names.iter().filter_map(|&name| labels.get(name));
        Ok(values.fold(self.status.to_string(), |all, value| format!("{all} {value}")))
    }

    /// The request as the origin received it. An error if something else answered.
    pub fn echo(&self) -> Result<Echo> {
        serde_json::from_slice(&self.body).with_context(|| {
            format!("the origin did not answer: {} {:?} {}", self.status, self.headers, self.text())
        })
    }
}
