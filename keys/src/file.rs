use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub(crate) fn read_bounded(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match File::open(path)?.take(max_bytes + 1).read_to_end(&mut bytes)? as u64 > max_bytes {
        true => Err(io::Error::other(format!("the file is over {max_bytes} bytes"))),
        false => Ok(bytes),
    }
}
