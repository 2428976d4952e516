//! A stand-in for a broken filter.
//!
//! It crashes on a request with `x-trap`, and gives any other the header `x-module: ran`.

#![no_std]

const REQUEST_HEADERS: u32 = 0;
const OK: u32 = 0;
const CONTINUE: u32 = 0;

#[link(wasm_import_module = "env")]
unsafe extern "C" {
    fn proxy_get_header_map_value(
        map: u32,
        name: *const u8,
        name_size: usize,
        value: *mut usize,
        value_size: *mut usize,
    ) -> u32;
    fn proxy_add_header_map_value(
        map: u32,
        name: *const u8,
        name_size: usize,
        value: *const u8,
        value_size: usize,
    ) -> u32;
}

#[panic_handler]
fn trap(_: &core::panic::PanicInfo) -> ! {
    core::arch::wasm32::unreachable()
}

#[unsafe(no_mangle)]
extern "C" fn proxy_abi_version_0_2_1() {}

#[unsafe(no_mangle)]
extern "C" fn proxy_on_memory_allocate(_size: usize) -> *mut u8 {
    static mut ROOM: [u8; 1024] = [0; 1024];
    (&raw mut ROOM).cast()
}

#[unsafe(no_mangle)]
extern "C" fn proxy_on_request_headers(_context: u32, _headers: usize, _end: u32) -> u32 {
    let (mut value, mut size) = (0, 0);
    unsafe {
        let found = proxy_get_header_map_value(
            REQUEST_HEADERS,
            "x-trap".as_ptr(),
            6,
            &mut value,
            &mut size,
        );
        assert!(found != OK || size == 0);
        proxy_add_header_map_value(REQUEST_HEADERS, "x-module".as_ptr(), 8, "ran".as_ptr(), 3);
    }
    CONTINUE
}

#[unsafe(no_mangle)]
extern "C" fn proxy_on_response_headers(_context: u32, _headers: usize, _end: u32) -> u32 {
    CONTINUE
}
