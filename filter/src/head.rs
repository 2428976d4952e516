//! The current request's header lines, borrowed from the one buffer in which the host hands them over.
//!
//! The SDK's reader copies every name and value, which is a third of an ordinary visitor's cost in
//! the module, and panics on a name that is not UTF-8. Its single-header getter gives only a field's
//! first line.

use botauth_core::Request;
use botauth_core::request::Field;
use proxy_wasm::types::{MapType, Status};

/// A map as the proxy-wasm ABI serializes it: the count, each pair's two lengths, and then each name
/// and value with a NUL after it. Numbers are 32 bits, little-endian.
pub struct Head(Vec<u8>);

impl Head {
    /// Empty if the request has gone.
    #[expect(unsafe_code, reason = "the SDK has no call that returns the host's buffer as it is")]
    pub fn read() -> Self {
        #[link(wasm_import_module = "env")]
        unsafe extern "C" {
            fn proxy_get_header_map_pairs(
                map: MapType,
                data: *mut *mut u8,
                size: *mut usize,
            ) -> u32;
        }
        let (mut data, mut size) = (std::ptr::null_mut(), 0);
        // SAFETY: both pointers are to live locals.
        let status = unsafe {
            proxy_get_header_map_pairs(MapType::HttpRequestHeaders, &mut data, &mut size)
        };
        if status != Status::Ok as u32 || data.is_null() {
            return Self(Vec::new());
        }
        // SAFETY: the host got exactly `size` bytes from the SDK's allocator, filled them, and gave them up.
        Self(unsafe { Vec::from_raw_parts(data, size, size) })
    }

    pub fn request(&self) -> Request<'_> {
        let (lengths, text) = self.split().unwrap_or_default();
        let mut request =
            Request { fields: Vec::with_capacity(lengths.len() / 2), ..Request::default() };
        for (name, value) in fields(lengths, text) {
            match name {
                b":method" => request.method = value,
                b":authority" => request.authority = value,
                b":path" => request.target = value,
                _ => request.fields.push((name, value)),
            }
        }
        request
    }

    fn split(&self) -> Option<(&[[u8; 4]], &[u8])> {
        let (count, rest) = self.0.split_first_chunk()?;
        let (lengths, text) = rest.split_at_checked(number(count).checked_mul(8)?)?;
        Some((lengths.as_chunks().0, text))
    }
}

fn fields<'a>(lengths: &'a [[u8; 4]], mut text: &'a [u8]) -> impl Iterator<Item = Field<'a>> {
    let mut take = move |length| {
        let (taken, rest) = text.split_at_checked(number(length))?;
        text = rest.get(1..)?;
        Some(taken)
    };
    lengths.as_chunks().0.iter().map_while(move |[name, value]| Some((take(name)?, take(value)?)))
}

fn number(bytes: &[u8; 4]) -> usize {
    u32::from_le_bytes(*bytes) as usize
}
