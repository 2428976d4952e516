//! The request that `botauth verify` reads.

#![no_main]

// The command has no library, and this module of it stands alone.
#[path = "../../cli/src/request.rs"]
#[expect(dead_code)]
mod request;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(parsed) = request::parse(input) else { return };
    if !input.contains(&b'\r') {
        let lines: Vec<_> = input.split(|&byte| byte == b'\n').collect();
        assert_eq!(request::parse(&lines.join(&b"\r\n"[..])), Ok(parsed), "CRLF reads otherwise");
    }
});
