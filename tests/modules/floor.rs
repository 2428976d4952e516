//! The calls to Envoy that the filter cannot do without, and no work between them.
//!
//! It reads the headers, as for a visitor. With `--cfg labels` it goes on as for a crawler.

#![no_std]

const REQUEST_HEADERS: u32 = 0;
const CONTINUE: u32 = 0;

const VERDICT: &str = r#"{"status":"verified","proof":"ip-range","bot":"googlebot","category":"search","address":"66.249.66.1"}"#;
const LABELS: [(&str, &str); 4] = [
    ("x-botauth-status", "verified"),
    ("x-botauth-proof", "ip-range"),
    ("x-botauth-bot", "googlebot"),
    ("x-botauth-category", "search"),
];

type Text = *const u8;

#[link(wasm_import_module = "env")]
unsafe extern "C" {
    safe fn proxy_get_header_map_pairs(map: u32, data: &mut usize, size: &mut usize) -> u32;
    safe fn proxy_get_current_time_nanoseconds(time: &mut u64) -> u32;
    safe fn proxy_get_property(path: Text, _: usize, data: &mut usize, size: &mut usize) -> u32;
    safe fn proxy_set_property(path: Text, _: usize, value: Text, _: usize) -> u32;
    safe fn proxy_add_header_map_value(map: u32, name: Text, _: usize, text: Text, _: usize)
    -> u32;
}

#[panic_handler]
fn trap(_: &core::panic::PanicInfo) -> ! {
    core::arch::wasm32::unreachable()
}

#[unsafe(no_mangle)]
extern "C" fn proxy_abi_version_0_2_1() {}

#[unsafe(no_mangle)]
extern "C" fn proxy_on_memory_allocate(_size: usize) -> *mut u8 {
    static mut ROOM: [u8; 1 << 16] = [0; _];
    (&raw mut ROOM).cast()
}

/// The SDK needs this and the next.
#[unsafe(no_mangle)]
extern "C" fn proxy_on_context_create(_context: u32, _root: u32) {}

#[unsafe(no_mangle)]
extern "C" fn proxy_on_delete(_context: u32) {}

#[unsafe(no_mangle)]
extern "C" fn proxy_on_request_headers(_context: u32, _headers: usize, _end: u32) -> u32 {
    let mut status = proxy_get_header_map_pairs(REQUEST_HEADERS, &mut 0, &mut 0);
    if cfg!(labels) {
        let (address, state) = ("source\0address", "botauth");
        status |= proxy_get_current_time_nanoseconds(&mut 0)
            | proxy_get_property(address.as_ptr(), address.len(), &mut 0, &mut 0)
            | proxy_set_property(state.as_ptr(), state.len(), VERDICT.as_ptr(), VERDICT.len());
        for (name, value) in LABELS {
            let (name, size) = (name.as_ptr(), name.len());
            status |= proxy_add_header_map_value(
                REQUEST_HEADERS,
                name,
                size,
                value.as_ptr(),
                value.len(),
            );
        }
    }
    assert!(status == 0);
    CONTINUE
}
