//! Splits a plain or gzipped stream into lines of bounded length.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use flate2::read::MultiGzDecoder;

use super::Flaw;

/// Servers take some 60 KiB of headers, and an escape makes four bytes of one.
pub(super) const MAX_LINE_BYTES: usize = 1 << 20;
/// Few enough reads, and small enough to stay in the processor's cache.
const BUFFER_BYTES: usize = 128 << 10;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

pub(crate) struct Lines<'a> {
    input: BufReader<Box<dyn Read + 'a>>,
    /// How much of the buffer the last line was borrowed from.
    lent: usize,
    /// For a line that the buffer holds only a part of.
    joined: Vec<u8>,
}

impl<'a> Lines<'a> {
    pub fn new(mut input: impl Read + 'a) -> io::Result<Self> {
        let mut start = Vec::new();
        input.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut start)?;
        let is_gzip = start == GZIP_MAGIC;
        let input = Cursor::new(start).chain(input);
        let input: Box<dyn Read> =
            if is_gzip { Box::new(MultiGzDecoder::new(input)) } else { Box::new(input) };
        Ok(Self { input: BufReader::with_capacity(BUFFER_BYTES, input), lent: 0, joined: vec![] })
    }

    pub fn next(&mut self) -> io::Result<Option<Result<&[u8], Flaw>>> {
        self.input.consume(std::mem::take(&mut self.lent));
        if let Some(end) = memchr::memchr(b'\n', self.input.buffer()) {
            self.lent = end + 1;
            return Ok(Some(Ok(&self.input.buffer()[..end])));
        }
        self.joined.clear();
        let mut bounded = self.input.by_ref().take(MAX_LINE_BYTES as u64 + 1);
        if bounded.read_until(b'\n', &mut self.joined)? == 0 {
            return Ok(None);
        }
        if self.joined.len() > MAX_LINE_BYTES && !self.joined.ends_with(b"\n") {
            self.input.skip_until(b'\n')?;
            return Ok(Some(Err(Flaw::TooLong)));
        }
        Ok(Some(Ok(&self.joined)))
    }
}
